--- The server's four trees in one side window.
local client = require("handoff.client")
local documents = require("handoff.documents")
local t = require("handoff.words")

local M = {}

local WIDTH = 56
local TONES = { good = "HandoffGood", warning = "HandoffWarning", bad = "HandoffBad", muted = "HandoffMuted" }
-- stylua: ignore
local SIGNS = {
  error = "✗", warning = "▲", info = "●", comment = "○", check = "✓", pass = "✓", close = "✗", edit = "✎",
  question = "?", ["circle-slash"] = "⊘", ["eye-closed"] = "⊘", ["sync~spin"] = "…", ["loading~spin"] = "…",
  ["diff-added"] = "A", ["diff-modified"] = "M", ["diff-removed"] = "D", ["diff-renamed"] = "R",
  ["circle-large-outline"] = "○", ["comment-unresolved"] = "!",
}
local WRAPPED = { empty = true, alert = true, record = true }
local KEYS = {
  a = { name = "accept", title = t("Accept") },
  x = { name = "reject", title = t("Reject") },
  e = { name = "edit", title = t("Edit") },
  D = { name = "defer", title = t("Defer") },
  u = { name = "undecide", title = t("Undo the verdict") },
  v = { name = "viewed", title = t("Mark as viewed, or not") },
  p = { name = "editor.pin", title = t("Pin or unpin") },
  d = { name = "editor.compare", title = t("Show diff") },
  y = { name = "editor.copy", title = t("Copy the command") },
}

local namespace = vim.api.nvim_create_namespace("handoff.tree")
local buffer
local rows = {} -- by line: { view, node, depth, key }
local branches = {} -- by view: its rows, heading first
local toggled = {} -- by key: what the person chose, over what the server suggests
local latest = {} -- by view: the load whose rows count

local function is_open()
  return buffer ~= nil and vim.api.nvim_buf_is_valid(buffer)
end

local function is_expanded(row)
  return row.node.hasChildren and vim.F.if_nil(toggled[row.key], row.node.expanded)
end

local function chunks_of(row, width)
  local node = row.node
  local sign = node.hasChildren and (is_expanded(row) and "▾" or "▸") or SIGNS[node.icon] or " "
  local quiet = node.tone == "muted" or node.kind == "empty"
  local colour = node.kind == "alert" and TONES.bad or quiet and TONES.muted or nil
  local box = node.checked == true and "[x] " or node.checked == false and "[ ] " or ""
  local mark = node.current and " ▶ " or " "
  local lead, fit = ("  "):rep(row.depth) .. box .. sign .. mark, require("handoff").fit
  -- Advice, failures and records are wrapped; any other row keeps to one line.
  local room = WRAPPED[node.kind] and math.huge or width - vim.fn.strdisplaywidth(lead)
  local reserved = (node.lead or "") ~= "" and vim.fn.strdisplaywidth(node.lead) + 3 or 0
  local label = fit(node.label, math.max(room - reserved, math.min(room, 12)))
  local description = node.description ~= "" and "  " .. node.description or ""
  return {
    { lead, TONES[node.tone] or "HandoffMuted" },
    { label, row.depth == 0 and "HandoffHeading" or colour },
    { fit(description, room - vim.fn.strdisplaywidth(label)), "HandoffMuted" },
  }
end

local function draw()
  local window = vim.fn.bufwinid(buffer)
  local under_cursor = window ~= -1 and rows[vim.fn.line(".", window)]
  rows = {}
  for _, view in ipairs(require("handoff").status.views or {}) do
    vim.list_extend(rows, branches[view.id] or {})
  end
  local width = window ~= -1 and vim.fn.winwidth(window) or WIDTH
  local drawn = vim.tbl_map(function(row)
    return chunks_of(row, width)
  end, rows)
  documents.fill(
    buffer,
    vim.tbl_map(function(chunks)
      return chunks[1][1] .. chunks[2][1] .. chunks[3][1]
    end, drawn)
  )
  vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
  for line, chunks in ipairs(drawn) do
    local column = 0
    for _, chunk in ipairs(chunks) do
      vim.api.nvim_buf_set_extmark(
        buffer,
        namespace,
        line - 1,
        column,
        { end_col = column + #chunk[1], hl_group = chunk[2] }
      )
      column = column + #chunk[1]
    end
    if under_cursor and rows[line].key == under_cursor.key then
      vim.api.nvim_win_set_cursor(window, { line, 0 })
    end
  end
end

local function children(view, parent)
  local loader = coroutine.running()
  client.request("handoff/tree", { view = view, parent = parent }, function(nodes)
    assert(coroutine.resume(loader, nodes))
  end)
  return coroutine.yield()
end

local function load(view)
  local found = {}
  latest[view.id] = found
  local function add(node, depth)
    local row = { view = view.id, node = node, depth = depth, key = view.id .. "/" .. (node.id or "") }
    table.insert(found, row)
    for _, child in ipairs(is_expanded(row) and children(view.id, node.id) or {}) do
      add(child, depth + 1)
    end
  end
  coroutine.wrap(function()
    local caption = require("handoff").status.captions[view.id] or ""
    add({
      label = view.title,
      description = caption,
      hasChildren = true,
      expanded = view.id ~= "journal",
      actions = {},
    }, 0)
    if latest[view.id] == found and is_open() then
      branches[view.id] = found
      draw()
    end
  end)()
end

--- Those views, or all.
function M.refresh(views)
  for _, view in ipairs(is_open() and require("handoff").status.views or {}) do
    if not views or not branches[view.id] or vim.list_contains(views, view.id) then
      load(view)
    end
  end
end

local function fold(row)
  toggled[row.key] = not is_expanded(row)
  M.refresh({ row.view })
end

local function choose(row)
  vim.ui.select(row.node.actions, {
    prompt = row.node.label,
    format_item = function(action)
      return action.title
    end,
  }, function(action)
    vim.cmd.redraw()
    return action and client.execute(action)
  end)
end

local function map(key, description, action)
  vim.keymap.set("n", key, function()
    local row = rows[vim.fn.line(".")]
    return row and action(row)
  end, { buffer = buffer, nowait = true, desc = description })
end

local function map_keys()
  map("<CR>", t("Open"), function(row)
    if row.node.command then
      client.execute(row.node.command)
    else
      fold(row)
    end
  end)
  map("<Tab>", t("Expand or collapse"), fold)
  map(".", t("Choose an action"), choose)
  map("K", t("Details"), function(row)
    local details = ("%s\n%s\n\n%s"):format(row.node.label, row.node.description, row.node.tooltip or "")
    vim.lsp.util.open_floating_preview(vim.split(vim.trim(details), "\n"), "", { border = "rounded" })
  end)
  map("f", t("Filter"), function(row)
    client.execute({ command = "handoff.editor.filter", arguments = { { view = row.view } } })
  end)
  for key, wanted in pairs(KEYS) do
    map(key, wanted.title, function(row)
      local action = vim.iter(row.node.actions):find(function(each)
        return each.name == wanted.name or each.arguments[1][wanted.name] ~= nil
      end)
      return action and client.execute(action)
    end)
  end
  vim.keymap.set("n", "q", M.toggle, { buffer = buffer, nowait = true, desc = t("Close") })
end

function M.toggle()
  if is_open() then
    return vim.api.nvim_buf_delete(buffer, { force = true })
  end
  buffer = vim.api.nvim_create_buf(false, true)
  vim.bo[buffer].bufhidden, vim.bo[buffer].filetype = "wipe", "handoff-tree"
  local width = math.min(WIDTH, math.floor(vim.o.columns / 2))
  local window =
    vim.api.nvim_open_win(buffer, true, { split = "left", win = -1, width = width, style = "minimal" })
  local options = vim.wo[window][0]
  options.cursorline, options.winfixwidth, options.winfixbuf = true, true, true
  options.wrap, options.linebreak, options.breakindent, options.breakindentopt = true, true, true, "shift:2"
  options.statusline = " " .. t("<CR> open  . actions  K details  q close")
  map_keys()
  if client.ready() then
    M.refresh()
  end
end

return M
