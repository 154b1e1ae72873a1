--- Drawn here because Neovim's own can only be turned on for all of a buffer's servers at once.
local client = require("handoff.client")

local M = {}

local namespace = vim.api.nvim_create_namespace("handoff.lenses")

local HEADINGS = { ["handoff.editor.menu"] = true, ["handoff.editor.open"] = true }

--- By row: the titles for each session or finding, which get a line of their own.
local function rows_of(lenses)
  local rows = {}
  for _, lens in ipairs(lenses) do
    local groups = rows[lens.range.start.line] or {}
    rows[lens.range.start.line] = groups
    if #groups == 0 or HEADINGS[lens.command.command] then
      table.insert(groups, {})
    end
    table.insert(groups[#groups], lens.command.title)
  end
  return rows
end

--- A line above the first one stays hidden until the window is scrolled to it.
local function reveal_top(buffer, count)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      if vim.fn.line("w0") == 1 then
        vim.fn.winrestview({ topfill = count })
      end
    end)
  end
end

local function in_diff(buffer)
  return vim.iter(vim.fn.win_findbuf(buffer)):any(function(window)
    return vim.wo[window].diff and vim.api.nvim_win_get_tabpage(window) == vim.api.nvim_get_current_tabpage()
  end)
end

local function draw(buffer, lenses)
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  -- Extra lines would put the two sides of a diff out of step.
  local rows = in_diff(buffer) and {} or rows_of(lenses)
  for row, groups in pairs(rows) do
    local line = vim.api.nvim_buf_get_lines(buffer, row, row + 1, false)[1]
    if line then
      local indent = (" "):rep(vim.fn.strdisplaywidth(line:match("^%s*")))
      vim.api.nvim_buf_set_extmark(buffer, namespace, row, 0, {
        virt_lines = vim.tbl_map(function(titles)
          return { { indent .. table.concat(titles, " │ "), "HandoffLens" } }
        end, groups),
        virt_lines_above = true,
      })
    end
  end
  if rows[0] then
    reveal_top(buffer, #rows[0])
  end
end

local function update(buffer)
  local server = client.get()
  if not (server and require("handoff").options.lenses and vim.lsp.buf_is_attached(buffer, server.id)) then
    return
  end
  local tick = vim.b[buffer].changedtick
  server:request(
    "textDocument/codeLens",
    { textDocument = { uri = vim.uri_from_bufnr(buffer) } },
    function(_, lenses)
      if vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick then
        draw(buffer, lenses or {})
      end
    end,
    buffer
  )
end

function M.refresh()
  vim.iter(vim.fn.tabpagebuflist()):each(update)
end

function M.watch(buffer)
  vim.api.nvim_create_autocmd(
    { "BufEnter", "BufWinEnter", "TextChanged", "InsertLeave", "FileChangedShellPost" },
    {
      group = vim.api.nvim_create_augroup("handoff.lenses." .. buffer, {}),
      buffer = buffer,
      callback = function()
        update(buffer)
      end,
    }
  )
  update(buffer)
end

function M.clear()
  for _, buffer in ipairs(vim.api.nvim_list_bufs()) do
    vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  end
end

return M
