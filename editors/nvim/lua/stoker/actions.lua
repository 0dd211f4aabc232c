-- The :Stoker command.
local M = {}

local WHOLE_FILE = { check = true, review = true, commit = true }
local running = {}

M.names = { "explain", "document", "fix", "optimize", "tests", "edit", "check", "review", "commit", "cancel", "status" }

local function range_of(name, given, client)
  if given.range > 0 then
    return { start = { line = given.line1 - 1, character = 0 }, ["end"] = { line = given.line2, character = 0 } }
  elseif not WHOLE_FILE[name] then
    local cursor = vim.lsp.util.make_position_params(0, client.offset_encoding).position
    return { start = cursor, ["end"] = cursor }
  end
end

local function send(name, given, client)
  local buffer, row = vim.api.nvim_get_current_buf(), vim.fn.line(".") - 1
  local argument = {
    uri = vim.uri_from_bufnr(buffer),
    range = range_of(name, given, client),
    instruction = given.args:match("^%s*%S+%s*(.*)"),
  }
  local params = { command = "stoker." .. (name == "commit" and "commitMessage" or name), arguments = { argument } }
  local request = { client = client }
  running[request] = true
  local _, id = client:request("workspace/executeCommand", params, function(failure, result)
    running[request] = nil
    if failure then
      vim.notify("Stoker: " .. failure.message, vim.log.levels.ERROR)
    elseif name == "commit" and result and vim.api.nvim_buf_is_loaded(buffer) then
      vim.api.nvim_buf_set_lines(buffer, row, row, false, vim.split(result.message, "\n"))
    end
  end, buffer)
  request.id = id
end

function M.run(given)
  local name, client = given.fargs[1], vim.lsp.get_clients({ name = "stoker", bufnr = 0 })[1]
  if not vim.list_contains(M.names, name) then
    local choices = table.concat(M.names, ", ")
    vim.notify(("Stoker has no action %s. Choose from: %s."):format(name, choices), vim.log.levels.ERROR)
  elseif name == "cancel" then
    for request in pairs(running) do
      request.client:cancel_request(request.id)
    end
    running = {}
  elseif not client then
    vim.notify("Stoker does not serve this buffer. Name its file, or see :checkhealth vim.lsp.", vim.log.levels.ERROR)
  elseif name == "status" then
    local status = require("stoker.status")
    vim.notify("Stoker: " .. (status.message ~= "" and status.message or status.state))
  else
    send(name, given, client)
  end
end

function M.complete(lead, line)
  return vim.tbl_filter(function(name)
    return vim.startswith(name, lead) and not line:match("Stoker%s+%S+%s")
  end, M.names)
end

return M
