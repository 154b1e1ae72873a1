local handoff = require("handoff")

local M = {}

local function check_links(program)
  local done = vim.system({ program, "doctor", "--json" }, { text = true }):wait(60000)
  local parsed, report = pcall(vim.json.decode, done.stdout or "")
  if not (parsed and report.checks) then
    return vim.health.error(
      "`handoff doctor` gave no report: " .. (done.stderr or ""),
      "Run it in a terminal."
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
  vim.health.start("The plugin")
  if vim.fn.has("nvim-0.11") == 0 then
    return vim.health.error("Neovim 0.11 or later is needed.")
  end
  local program = handoff.program()
  if vim.fn.executable(program) == 0 then
    return vim.health.error(("`%s` isn't a program here."):format(program), {
      "Install Handoff Review as its README says, then run `handoff setup`.",
      'Or name it: require("handoff").setup({ command = "/path/to/handoff" })',
    })
  end
  vim.health.ok("Program: " .. vim.fn.exepath(program))
  local client = require("handoff.client").get()
  if client and client.initialized then
    vim.health.ok("Connected to version " .. client.server_info.version)
  else
    vim.health.error("Not connected.", { "Run :Handoff restart", "Read " .. vim.lsp.log.get_filename() })
  end
  vim.health.start("handoff doctor")
  check_links(program)
end

return M
