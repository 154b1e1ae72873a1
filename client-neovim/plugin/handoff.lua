if vim.g.loaded_handoff or vim.fn.has("nvim-0.11") == 0 then
  return
end
vim.g.loaded_handoff = true

vim.filetype.add({ extension = { handoff = "handoff" } })

vim.api.nvim_create_user_command("Handoff", function(typed)
  require("handoff.command").run(typed)
end, {
  nargs = "*",
  range = true,
  bang = true,
  desc = "Handoff Review",
  complete = function(lead, line, column)
    return require("handoff.command").complete(lead, line:sub(1, column))
  end,
})

for name, target in pairs({
  HandoffLens = "Comment",
  HandoffGood = "DiagnosticOk",
  HandoffWarning = "DiagnosticWarn",
  HandoffBad = "DiagnosticError",
  HandoffMuted = "Comment",
  HandoffHeading = "Title",
}) do
  vim.api.nvim_set_hl(0, name, { link = target, default = true })
end

local group = vim.api.nvim_create_augroup("handoff", {})

local function on(events, pattern, module, action)
  vim.api.nvim_create_autocmd(events, {
    group = group,
    pattern = pattern,
    nested = true,
    callback = function(event)
      require("handoff." .. module)[action](event.buf)
    end,
  })
end

on({ "VimEnter", "BufEnter", "BufWritePost" }, "*", "client", "enter")
on("DirChanged", "*", "client", "follow_folder")
on("BufReadCmd", "handoff:/*", "documents", "load")

-- A plugin manager may load this after start-up.
if vim.v.vim_did_enter == 1 then
  require("handoff.client").enter(vim.api.nvim_get_current_buf())
end
