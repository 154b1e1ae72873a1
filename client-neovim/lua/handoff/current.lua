--- The current finding: shown with its thread in a float, and told to the server as the cursor moves.
local client = require("handoff.client")

local M = {}

local CONTEXT = 3 -- lines kept above it
local MOST_LINES = 6 -- of its own, above the float

local reported

local function cursor()
  return { uri = vim.uri_from_bufnr(0), line = vim.fn.line(".") - 1 }
end

function M.report()
  local server, at = client.get(), cursor()
  if server and vim.lsp.buf_is_attached(0, server.id) and not vim.deep_equal(at, reported) then
    reported = at
    server:notify("handoff/select", { at = at })
  end
end

function M.watch(buffer)
  local group = vim.api.nvim_create_augroup("handoff.current." .. buffer, {})
  vim.api.nvim_create_autocmd("CursorMoved", { group = group, buffer = buffer, callback = M.report })
end

--- The float closes when the cursor moves, so it opens only once the jump has been seen.
local function open_thread(finding, at)
  if not vim.deep_equal(at, cursor()) then
    return
  end
  local below = math.min(finding.range["end"].line - at.line, MOST_LINES - 1)
  vim.lsp.util.open_floating_preview(vim.split(finding.text, "\n"), "markdown", {
    anchor_bias = "below",
    border = "rounded",
    focus_id = "textDocument/hover", -- so that K enters it
    focus = false,
    max_height = math.max(vim.fn.winheight(0) - vim.fn.winline() - below - 2, 1),
    max_width = 100,
    offset_y = below,
    close_events = { "CursorMoved", "InsertEnter", "CmdlineLeave", "BufLeave" },
  })
end

function M.show(finding)
  require("handoff.documents").show({ uri = finding.uri, selection = finding.range })
  reported = cursor()
  if not vim.startswith(finding.uri, "handoff:") then
    vim.fn.winrestview({ topline = math.max(vim.fn.line(".") - CONTEXT, 1) })
    local at = reported
    vim.defer_fn(function()
      open_thread(finding, at)
    end, 100)
  end
end

--- Returns whether the file is saved.
function M.keep_fix(params)
  require("handoff.diff").close(params.preview)
  local buffer = vim.uri_to_bufnr(params.uri)
  if vim.bo[buffer].modified then
    vim.api.nvim_buf_call(buffer, function()
      vim.cmd("silent! update")
    end)
  end
  return not vim.bo[buffer].modified
end

return M
