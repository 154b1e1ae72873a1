--- `handoff/ask`. Each way of asking calls `done` once, with nil if the person backs out.
local t = require("handoff.words")

local M = {}

local function label(choice)
  return choice.description == "" and choice.label or ("%s  (%s)"):format(choice.label, choice.description)
end

local function one(question, done)
  vim.ui.select(question.choices, { prompt = question.title, format_item = label }, function(choice)
    done(choice and choice.id)
  end)
end

local function many(question, done)
  local finish = { label = t("OK") }
  vim.ui.select({ finish, unpack(question.choices) }, {
    prompt = question.title,
    format_item = function(choice)
      return choice == finish and choice.label or (choice.picked and "[x] " or "[ ] ") .. label(choice)
    end,
  }, function(choice)
    if not choice then
      done(nil)
    elseif choice == finish then
      done(vim
        .iter(question.choices)
        :map(function(each)
          return each.picked and each.id or nil
        end)
        :totable())
    else
      choice.picked = not choice.picked
      vim.schedule(function()
        vim.cmd.redraw()
        many(question, done)
      end)
    end
  end)
end

local function line(question, done)
  local prompt = ("%s · %s › "):format(question.title, question.prompt)
  vim.ui.input({ prompt = prompt, default = question.value }, done)
end

--- Like a commit message: what was last written is the answer, once the window closes.
local function text(question, done)
  local buffer, written = vim.api.nvim_create_buf(false, true), nil
  vim.api.nvim_buf_set_lines(buffer, 0, -1, false, vim.split(question.value, "\n"))
  vim.api.nvim_buf_set_name(buffer, "handoff-prompt://" .. buffer)
  local options = vim.bo[buffer]
  options.buftype, options.bufhidden, options.modeline, options.modified = "acwrite", "wipe", false, false
  local width, height = math.min(90, vim.o.columns - 4), math.min(12, vim.o.lines - 6)
  local window = vim.api.nvim_open_win(buffer, true, {
    relative = "editor",
    row = (vim.o.lines - height) / 2 - 1,
    col = (vim.o.columns - width) / 2,
    width = width,
    height = height,
    style = "minimal",
    border = "rounded",
    title = (" %s "):format(question.title),
    footer = (" %s  :wq ✓  :q! ✗ "):format(question.prompt),
  })
  vim.wo[window].wrap, vim.wo[window].linebreak = true, true
  vim.api.nvim_create_autocmd("BufWriteCmd", {
    buffer = buffer,
    callback = function()
      written = table.concat(vim.api.nvim_buf_get_lines(buffer, 0, -1, false), "\n")
      options.modified = false
    end,
  })
  vim.api.nvim_create_autocmd("BufWipeout", {
    buffer = buffer,
    callback = function()
      done(written)
    end,
  })
end

--- Neovim runs a request's handler in a coroutine, and answers with what it returns.
function M.ask(question)
  local asker = coroutine.running()
  local way = question.choices and (question.many and many or one) or question.multiline and text or line
  vim.schedule(function()
    way(
      question,
      vim.schedule_wrap(function(answer)
        vim.cmd.redraw()
        coroutine.resume(asker, answer)
      end)
    )
  end)
  return coroutine.yield()
end

return M
