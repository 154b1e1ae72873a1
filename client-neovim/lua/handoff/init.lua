local M = {}

M.options = {
  command = nil, -- the `handoff` program, where it isn't on PATH
  lenses = true,
}

--- The server's last `handoff/status`.
M.status = { text = "" }

function M.setup(options)
  M.options = vim.tbl_extend("force", M.options, options or {})
end

function M.statusline()
  return M.status.text
end

--- The option, else the script that `handoff setup` wrote, else PATH.
function M.program()
  local installed, launcher = pcall(require, "handoff.launcher")
  return M.options.command or (installed and vim.fn.executable(launcher) == 1 and launcher) or "handoff"
end

--- Cut to that many columns, with an ellipsis.
function M.fit(text, room)
  if vim.fn.strdisplaywidth(text) <= room then
    return text
  end
  return room > 1 and vim.fn.matchstr(text, ([[^.*\%%<%dv]]):format(room + 1)) .. "…" or ""
end

return M
