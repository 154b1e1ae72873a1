--- A set of changes in a tab of its own: two sides, and above them the list of files if there are several.
local documents = require("handoff.documents")
local t = require("handoff.words")

local M = {}

local MOST_ROWS = 8

local function scratch()
  local buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].modifiable = "wipe", false
  return buffer
end

local function leave()
  vim.cmd("diffoff! | tabclose")
end

local function put(window, uri, caption)
  vim.api.nvim_win_call(window, function()
    vim.cmd.diffoff()
    vim.api.nvim_win_set_buf(window, type(uri) == "string" and vim.uri_to_bufnr(uri) or scratch())
    vim.cmd.diffthis()
    vim.wo[window][0].winbar = " " .. caption:gsub("%%", "%%%%"):gsub("%c", "?")
    if vim.bo.buftype ~= "" then
      vim.keymap.set("n", "q", leave, { buffer = true, desc = t("Close") })
    end
  end)
end

local function compare(sides, title, file)
  put(sides[1], file.before, title)
  put(sides[2], file.after, file.path)
  vim.api.nvim_set_current_win(sides[2])
  require("handoff.lenses").refresh()
end

local function list(sides, params)
  local buffer = scratch()
  documents.fill(
    buffer,
    vim.tbl_map(function(file)
      local sign = type(file.before) ~= "string" and "A" or type(file.after) ~= "string" and "D" or "M"
      return (" %s %s"):format(sign, (file.path:gsub("%c", "?")))
    end, params.files)
  )
  local height = math.min(#params.files, MOST_ROWS)
  local window =
    vim.api.nvim_open_win(buffer, false, { split = "above", win = -1, height = height, style = "minimal" })
  local options = vim.wo[window]
  options.cursorline, options.winfixheight, options.winfixbuf = true, true, true
  options.statusline = " " .. t("<CR> opens a file, q closes")
  vim.keymap.set("n", "<CR>", function()
    compare(sides, params.title, params.files[vim.fn.line(".")])
    vim.api.nvim_set_current_win(window)
  end, { buffer = buffer, desc = t("Compare this file") })
  vim.keymap.set("n", "q", leave, { buffer = buffer, desc = t("Close") })
  return window
end

function M.show(params)
  vim.cmd.tabnew()
  vim.bo.bufhidden, vim.t.handoff_diff = "wipe", params.uri
  local left = vim.api.nvim_get_current_win()
  local sides = { left, vim.api.nvim_open_win(scratch(), false, { split = "right", win = left }) }
  local files = #params.files > 1 and list(sides, params)
  compare(sides, params.title, params.files[1])
  if files then
    vim.api.nvim_set_current_win(files)
  end
end

function M.close(uri)
  for _, tab in ipairs(vim.api.nvim_list_tabpages()) do
    if vim.t[tab].handoff_diff == uri and #vim.api.nvim_list_tabpages() > 1 then
      vim.cmd.tabclose(vim.api.nvim_tabpage_get_number(tab))
    end
  end
end

return M
