local handoff = require("handoff")
local t = require("handoff.words")

local M = {}

local function check_links(program)
  local done = vim.system({ program, "doctor", "--json" }, { text = true }):wait(60000)
  local parsed, report = pcall(vim.json.decode, done.stdout or "")
  if not (parsed and report.checks) then
    return vim.health.error(
      t("`handoff doctor` gave no report: %s", done.stderr or ""),
      t("Run it in a terminal.")
    )
  end
  for _, check in ipairs(report.checks) do
    local text = ("%s: %s"):format(check.subject, check.detail)
    if check.ok then
      vim.health.ok(text)
    else
      vim.health.warn(text, check.fix ~= "" and check.fix or nil)
    end
  end
end

function M.check()
  vim.health.start(t("The plugin"))
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error(t("Neovim 0.11 or later is needed."))
  end
  local program = handoff.program()
  if vim.fn.executable(program) == 0 then
    return vim.health.error(t("`%s` isn't a program here.", program), {
      t("Install Handoff Review as its README says, then run `handoff setup`."),
      t("Or name it: %s", 'require("handoff").setup({ command = "/path/to/handoff" })'),
    })
  end
  vim.health.ok(t("Program: %s", vim.fn.exepath(program)))
  local client = require("handoff.client").get()
  if client and client.initialized then
    vim.health.ok(t("Connected to version %s", client.server_info.version))
  else
    vim.health.error(
      t("Not connected."),
      { t("Run :Handoff restart"), t("Read %s", vim.lsp.log.get_filename()) }
    )
  end
  vim.health.start("handoff doctor")
  check_links(program)
end

return M
