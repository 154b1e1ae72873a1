--- Virtual documents, and the window in which any document is shown.
local client = require("handoff.client")

local M = {}

function M.fill(buffer, lines)
  vim.bo[buffer].modifiable = true
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, lines)
  vim.bo[buffer].modifiable, vim.bo[buffer].modified = false, false
end

local function lines_of(text)
  return vim.split((text:gsub("\n$", "")), "\n")
end

function M.load(buffer)
  local uri, options = vim.uri_from_bufnr(buffer), vim.bo[buffer]
  options.buftype, options.bufhidden = "nofile", "wipe"
  options.swapfile, options.undofile, options.modeline = false, false, false
  local content, cause = client.request_now("workspace/textDocumentContent", { uri = uri })
  M.fill(buffer, lines_of(content and content.text or cause))
  options.filetype = vim.filetype.match({ filename = vim.uri_decode(vim.fs.basename(uri)) }) or ""
  client.enter(buffer)
end

function M.refresh(params)
  local buffer = vim.iter(vim.api.nvim_list_bufs()):find(function(each)
    return vim.api.nvim_buf_is_loaded(each) and vim.api.nvim_buf_get_name(each) == params.uri
  end)
  if buffer then
    client.request("workspace/textDocumentContent", params, function(content)
      if vim.api.nvim_buf_is_loaded(buffer) then
        M.fill(buffer, lines_of(content.text))
      end
    end)
  end
end

local function fold(window, uri)
  client.request("textDocument/foldingRange", { textDocument = { uri = uri } }, function(ranges)
    if vim.api.nvim_win_is_valid(window) and vim.uri_from_bufnr(vim.api.nvim_win_get_buf(window)) == uri then
      vim.api.nvim_win_call(window, function()
        vim.cmd("setlocal foldenable foldmethod=manual foldtext= | normal! zE")
        for _, range in ipairs(ranges or {}) do
          if range.kind == "region" then
            vim.cmd(("%d,%dfold"):format(range.startLine + 1, range.endLine + 1))
          end
        end
      end)
    end
  end)
end

local function takes_documents(window)
  local buffer = vim.api.nvim_win_get_buf(window)
  local is_ours = vim.startswith(vim.api.nvim_buf_get_name(buffer), "handoff:/")
  return (vim.bo[buffer].buftype == "" or is_ours)
    and not (vim.wo[window].winfixbuf or vim.wo[window].diff)
    and vim.api.nvim_win_get_config(window).relative == ""
end

local function window_for(buffer)
  local windows = { vim.fn.win_getid(), vim.fn.win_getid(vim.fn.winnr("#")) }
  vim.list_extend(windows, vim.api.nvim_tabpage_list_wins(0))
  windows = vim.tbl_filter(function(window)
    return window ~= 0
  end, windows)
  local found = vim.iter(windows):find(function(window)
    return vim.api.nvim_win_get_buf(window) == buffer
  end) or vim.iter(windows):find(takes_documents)
  if not found then
    vim.cmd.tabnew()
    vim.bo.bufhidden = "wipe"
  end
  return found or vim.api.nvim_get_current_win()
end

function M.show(params)
  local buffer = vim.uri_to_bufnr(params.uri)
  local window = window_for(buffer)
  vim.api.nvim_set_current_win(window)
  vim.cmd("normal! m'")
  vim.api.nvim_win_set_buf(window, buffer)
  if not vim.startswith(params.uri, "handoff:") then
    vim.bo[buffer].buflisted = true
  elseif vim.bo[buffer].filetype == "markdown" then
    vim.cmd("setlocal wrap linebreak nospell")
    fold(window, params.uri)
  end
  if params.selection then
    vim.fn.cursor(params.selection.start.line + 1, 1)
    vim.cmd("normal! ^zv")
  end
end

--- The windows stay, each with the buffer that it had before.
function M.close(params)
  local buffer = vim.uri_to_bufnr(params.uri)
  for _, window in ipairs(vim.fn.win_findbuf(buffer)) do
    vim.api.nvim_win_call(window, function()
      local before = vim.fn.bufnr("#")
      local usable = before ~= buffer and vim.fn.buflisted(before) == 1
      vim.api.nvim_win_set_buf(window, usable and before or vim.api.nvim_create_buf(true, false))
    end)
  end
  vim.api.nvim_buf_delete(buffer, { force = true })
end

function M.copy(params)
  vim.fn.setreg('"', params.text, "c")
  if vim.fn.has("clipboard") == 1 then
    vim.fn.setreg("+", params.text, "c")
  end
end

function M.terminal(params)
  vim.cmd.tabnew()
  vim.fn.jobstart(params.command, { term = true, cwd = params.cwd })
  vim.cmd.startinsert()
end

return M
