-- A sheet holds an agent's words, which must not set options.
vim.bo.modeline, vim.bo.swapfile, vim.bo.undofile = false, false, false
vim.bo.commentstring, vim.bo.expandtab, vim.bo.shiftwidth = "# %s", true, 4
vim.cmd("setlocal wrap linebreak breakindent")

local t = require("handoff.words")

local buffer = vim.api.nvim_get_current_buf()

local function map(key, description, name, arguments)
  vim.keymap.set("n", "<LocalLeader>" .. key, function()
    local at = { uri = vim.uri_from_bufnr(buffer), line = vim.fn.line(".") - 1 }
    local given = vim.tbl_extend("force", arguments, { at = at })
    require("handoff.client").execute({ command = "handoff.editor." .. name, arguments = { given } })
  end, { buffer = buffer, desc = description })
end

map("a", t("Accept this item"), "mark", { decision = "accept", here = true })
map("x", t("Reject this item"), "mark", { decision = "reject", here = true })
map("A", t("Accept all"), "mark", { decision = "accept" })
map("X", t("Reject all"), "mark", { decision = "reject" })
map("s", t("Submit"), "submit", {})

-- So that leaving never asks about saving, and what is typed while the hub is down is kept too.
vim.api.nvim_create_autocmd({ "TextChanged", "InsertLeave", "BufLeave", "QuitPre" }, {
  group = vim.api.nvim_create_augroup("handoff.sheet." .. buffer, {}),
  buffer = buffer,
  callback = function()
    if vim.bo.buftype == "" and vim.bo.modified then
      vim.cmd("silent! noautocmd lockmarks write!")
      local client = require("handoff.client").get()
      if client then
        client:notify("textDocument/didSave", { textDocument = { uri = vim.uri_from_bufnr(buffer) } })
      end
    end
  end,
})
