-- What the server last said about suggestions.
local M = { state = "ready", message = "" }

function M.set(status)
  M.state, M.message = status.state, status.message
  vim.api.nvim_exec_autocmds("User", { pattern = "StokerStatus", modeline = false })
end

return M
