-- Accepting ghost text, whole or in part. Each function returns false if none is shown.
local M = {}

--- Neovim goes on showing a suggestion while its start is typed, so its range may lie behind the cursor.
local function accept(pattern)
  return vim.lsp.inline_completion.get({
    on_accept = function(item)
      if vim.lsp.get_client_by_id(item.client_id).name ~= "stoker" then
        return item
      end
      local row, start, _, stop = item.range:to_extmark()
      local cursor_row, cursor = unpack(vim.api.nvim_win_get_cursor(0))
      local typed = vim.api.nvim_get_current_line():sub(start + 1, cursor)
      if cursor_row ~= row + 1 or cursor < start or not vim.startswith(item.insert_text, typed) then
        return nil
      end
      local rest = item.insert_text:sub(#typed + 1)
      local part = pattern and vim.fn.matchstr(rest, pattern) or rest
      local is_whole = part == rest
      local lines = vim.split(part, "\n")
      vim.api.nvim_buf_set_text(0, row, cursor, row, cursor + (is_whole and stop - start or 0), lines)
      vim.api.nvim_win_set_cursor(0, { row + #lines, (#lines == 1 and cursor or 0) + #lines[#lines] })
    end,
  })
end

function M.accept()
  return accept()
end

function M.accept_word()
  return accept([[^\_s*\%(\k\+\|.\)\=]])
end

function M.accept_line()
  return accept("^\n*[^\n]*")
end

return M
