local status = require("stoker.status")
local windows = require("stoker.windows")

---@type vim.lsp.Config
return {
  cmd = { "stoker", "lsp" },
  root_markers = { { ".git", ".stoker" } },
  init_options = { extras = { "status", "answer", "input" } },
  handlers = {
    ["stoker/status"] = function(_, params)
      status.set(params)
    end,
    ["stoker/answer"] = function(_, params)
      windows.show_answer(params.text)
    end,
    ["stoker/input"] = function(_, params)
      return windows.ask(params.prompt)
    end,
    ["stoker/confirm"] = function(_, params)
      return windows.confirm(params.diff, params.warnings)
    end,
  },
}
