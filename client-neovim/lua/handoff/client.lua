--- The one connection to `handoff lsp`, and the buffers attached to it.
local handoff = require("handoff")
local t = require("handoff.words")

local M = {}

local MOST_FAILURES = 3
local STEADY_MS = 5000
local MOST_BYTES = 16 * 1024 * 1024 -- the server would drop more, after Neovim had spent seconds sending it
local NOT_RUNNING = t("Handoff Review isn't running. See :checkhealth handoff")

local client_id, folder
local failures = 0

function M.get()
  local client = client_id and vim.lsp.get_client_by_id(client_id)
  return client and not client:is_stopped() and client or nil
end

local function is_wanted(buffer)
  local name = vim.api.nvim_buf_get_name(buffer)
  local is_file = vim.bo[buffer].buftype == "" and vim.startswith(name, "/") and vim.fn.isdirectory(name) == 0
  return vim.api.nvim_buf_is_loaded(buffer)
    and (is_file or vim.startswith(name, "handoff:/"))
    and vim.api.nvim_buf_get_offset(buffer, vim.api.nvim_buf_line_count(buffer)) < MOST_BYTES
end

local function attach(buffer)
  if M.get() and is_wanted(buffer) then
    vim.lsp.buf_attach_client(buffer, client_id)
  end
end

local function focus(client, buffer)
  if client.initialized and is_wanted(buffer) then
    client:notify("handoff/focus", { uri = vim.uri_from_bufnr(buffer) })
  end
end

--- The server goes whenever the hub does, as after an upgrade.
local function exited(id, began)
  if id ~= client_id or vim.v.exiting ~= vim.NIL then
    return
  end
  client_id, handoff.status = nil, { text = "" }
  require("handoff.lenses").clear()
  failures = vim.uv.now() - began < STEADY_MS and failures + 1 or 0
  if failures < MOST_FAILURES then
    vim.defer_fn(M.start, 200 * (failures + 1))
  else
    vim.notify(t("Handoff Review keeps stopping. See :checkhealth handoff"), vim.log.levels.WARN)
  end
end

function M.start()
  if M.get() or vim.fn.executable(handoff.program()) == 0 then
    return
  end
  local began = vim.uv.now()
  folder = vim.fn.getcwd()
  client_id = vim.lsp.start({
    name = "handoff",
    cmd = { handoff.program(), "lsp" },
    root_dir = folder,
    init_options = { plugin = true, menu = ":Handoff", currentFinding = true },
    capabilities = {
      workspace = { workspaceEdit = { documentChanges = true }, codeLens = { refreshSupport = true } },
    },
    handlers = require("handoff.handlers"),
    on_init = function(client)
      focus(client, vim.api.nvim_get_current_buf())
    end,
    on_attach = function(_, buffer)
      require("handoff.lenses").watch(buffer)
      require("handoff.current").watch(buffer)
    end,
    on_exit = vim.schedule_wrap(function(_, _, id)
      exited(id, began)
    end),
  }, { attach = false })
  vim.iter(vim.api.nvim_list_bufs()):each(attach)
end

function M.restart()
  local client = M.get()
  client_id, failures = nil, 0
  if client then
    client:stop()
  end
  M.start()
end

function M.enter(buffer)
  -- Scripts and pagers have no use for us.
  if vim.v.vim_did_enter == 0 or #vim.api.nvim_list_uis() == 0 then
    return
  end
  if not client_id and failures == 0 then
    M.start()
  end
  attach(buffer)
  if M.get() then
    focus(M.get(), buffer)
  end
end

function M.follow_folder()
  local client, now = M.get(), vim.fn.getcwd()
  if client and client.initialized and now ~= folder then
    local function named(path)
      return { { uri = vim.uri_from_fname(path), name = path } }
    end
    client:notify(
      "workspace/didChangeWorkspaceFolders",
      { event = { added = named(now), removed = named(folder) } }
    )
    folder = now
  end
end

--- The client once it is ready, or nil after saying why not.
function M.ready()
  M.start()
  vim.wait(10000, function()
    return not M.get() or M.get().initialized == true
  end, 10)
  if M.get() and M.get().initialized then
    return M.get()
  end
  vim.notify(NOT_RUNNING, vim.log.levels.ERROR)
end

function M.request(method, params, callback)
  local client = M.ready()
  if client then
    client:request(method, params, function(err, result)
      if err then
        vim.notify(err.message, vim.log.levels.WARN)
      elseif callback then
        callback(result)
      end
    end)
  end
end

--- The result, or nil and why not.
function M.request_now(method, params)
  local client = M.ready()
  local response, cause = nil, NOT_RUNNING
  if client then
    response, cause = client:request_sync(method, params, 10000)
  end
  return response and response.result, response and response.err and response.err.message or cause
end

--- A command as the server sent it.
function M.execute(command)
  M.request("workspace/executeCommand", { command = command.command, arguments = command.arguments })
end

return M
