--- `:Handoff`. The server reads the words; only these few are the plugin's own.
local client = require("handoff.client")

local M = {}

local OWN = {
  tree = function()
    require("handoff.tree").toggle()
  end,
  findings = function()
    require("handoff.findings").open()
  end,
  restart = client.restart,
}

--- Their paths are typed from the current folder, which may be below the workspace's root.
local TAKE_PATHS = { include = true, exclude = true, comment = true }

function M.run(typed)
  if OWN[typed.fargs[1]] then
    return OWN[typed.fargs[1]]()
  end
  require("handoff.current").report() -- Keys that were typed ahead fire no CursorMoved.
  local arguments = { words = typed.fargs, advance = typed.bang }
  local name, folder = vim.api.nvim_buf_get_name(0), vim.fn.getcwd()
  if vim.startswith(name, "/") or vim.startswith(name, "handoff:/") then
    arguments.at = { uri = vim.uri_from_bufnr(0), line = typed.line1 - 1, endLine = typed.line2 - 1 }
  end
  if TAKE_PATHS[typed.fargs[1]] and vim.startswith(name, "/") and vim.fs.relpath(folder, name) then
    arguments.folder = folder
  end
  client.execute({ command = "handoff.editor.run", arguments = { arguments } })
end

function M.complete(lead, line)
  local words = vim.list_slice(vim.split(line:sub(1, #line - #lead), "%s+", { trimempty = true }), 2)
  local offered = client.request_now("handoff/complete", { words = words }) or {}
  if #words == 0 then
    vim.list_extend(offered, vim.tbl_keys(OWN))
    table.sort(offered)
  end
  return vim.tbl_filter(function(word)
    return vim.startswith(word, lead)
  end, offered)
end

return M
