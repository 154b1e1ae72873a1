--- What the server sends, and the module that draws it.
local LEVELS = { vim.log.levels.ERROR, vim.log.levels.WARN }
local ROUTINE = 4

--- A message that wraps would stop the person's typing with a prompt, so news is cut to one line.
local function fitted(text)
  local news, way = text:match("^(.*)( → :Handoff)$")
  return require("handoff").fit((news or text):gsub("\n", " "), vim.v.echospace - 1 - #(way or ""))
    .. (way or "")
end

--- A reload would disturb a command or a selection under way, so it waits for Normal mode.
local function reload_unmodified()
  local client, group = require("handoff.client").get(), vim.api.nvim_create_augroup("handoff.reload", {})
  if vim.fn.mode() ~= "n" or vim.fn.getcmdwintype() ~= "" then
    local again = { group = group, pattern = "*:n", callback = vim.schedule_wrap(reload_unmodified) }
    vim.api.nvim_create_autocmd("ModeChanged", again)
  elseif client and vim.o.autoread then
    for buffer in pairs(client.attached_buffers) do
      if not vim.bo[buffer].modified and vim.uv.fs_stat(vim.api.nvim_buf_get_name(buffer)) then
        vim.cmd.checktime(buffer)
      end
    end
  end
end

local function drawn_by(module, action, result)
  return function(_, params)
    return require("handoff." .. module)[action](params) or result or vim.NIL
  end
end

return {
  ["window/showMessage"] = function(_, params)
    if params.type == ROUTINE then
      vim.api.nvim_echo({ { fitted(params.message) } }, false, {})
    else
      local level = LEVELS[params.type]
      vim.notify(level and params.message or fitted(params.message), level)
    end
  end,
  ["handoff/status"] = function(_, status)
    local before = require("handoff").status
    require("handoff").status = status
    if not vim.deep_equal(before.captions, status.captions) then
      require("handoff.tree").refresh()
    end
    vim.api.nvim_exec_autocmds("User", { pattern = "HandoffStatus", modeline = false })
    vim.cmd.redrawstatus({ bang = true })
  end,
  ["handoff/didChange"] = function(_, params)
    if vim.list_contains(params.views, "reviews") then
      reload_unmodified()
    end
    if vim.list_contains(params.views, "threads") then
      require("handoff.findings").refresh()
    end
    require("handoff.tree").refresh(params.views)
  end,
  ["handoff/itemsRequested"] = function(_, params)
    vim.api.nvim_exec_autocmds("User", { pattern = "HandoffItems", data = params, modeline = false })
  end,
  ["handoff/ask"] = drawn_by("prompts", "ask"),
  ["handoff/showDiff"] = drawn_by("diff", "show"),
  ["handoff/showFinding"] = drawn_by("current", "show"),
  ["handoff/didApplyFix"] = drawn_by("current", "keep_fix"),
  ["handoff/runInTerminal"] = drawn_by("documents", "terminal"),
  ["handoff/copy"] = drawn_by("documents", "copy", true),
  ["handoff/closeDocument"] = drawn_by("documents", "close"),
  ["window/showDocument"] = drawn_by("documents", "show", { success = true }),
  ["workspace/textDocumentContent/refresh"] = drawn_by("documents", "refresh"),
  ["workspace/codeLens/refresh"] = drawn_by("lenses", "refresh"),
}
