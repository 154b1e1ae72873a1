--- A text of the plugin's in the person's language, which is chosen as the server chooses it.
local locale = (vim.env.LANGUAGE or vim.env.LC_ALL or vim.env.LC_MESSAGES or vim.env.LANG or ""):lower()
local parts = vim.split(locale, "[-_.@:]")

local function has(part)
  return vim.list_contains(parts, part)
end

local translations = parts[1] == "zh" and require("handoff.translations") or {}
local traditional = not has("hans") and (has("hant") or has("tw") or has("hk") or has("mo"))

return function(text, ...)
  local translated = translations[text]
  return (translated and translated[traditional and 2 or 1] or text):format(...)
end
