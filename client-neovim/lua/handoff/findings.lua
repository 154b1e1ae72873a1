--- Open findings as a quickfix list that keeps up with the review.
local client = require("handoff.client")

local M = {}

local TYPES = { blocker = "E", major = "W", minor = "I", nit = "N" }

local list_id

local function fetch(callback)
  client.request("handoff/threads", vim.empty_dict(), function(threads)
    callback(vim
      .iter(threads)
      :filter(function(thread)
        return not thread.resolved
      end)
      :map(function(thread)
        return {
          filename = vim.uri_to_fname(thread.uri),
          module = thread.uri:match("^handoff:") and thread.id or nil,
          lnum = thread.range.start.line + 1,
          type = TYPES[thread.severity],
          text = ("%s  (%s)"):format(thread.title, thread.label),
        }
      end)
      :totable())
  end)
end

function M.open()
  fetch(function(items)
    vim.fn.setqflist({}, " ", { title = "Handoff Review", items = items })
    list_id = vim.fn.getqflist({ id = 0 }).id
    vim.cmd("botright copen")
  end)
end

function M.refresh()
  if list_id and vim.fn.getqflist({ id = 0 }).id == list_id then
    fetch(function(items)
      local index = math.min(vim.fn.getqflist({ id = list_id, idx = 0 }).idx, #items)
      vim.fn.setqflist({}, "r", { id = list_id, items = items, idx = math.max(index, 1) })
    end)
  end
end

return M
