-- Sees the diagnostic, hints and lens in Neovim, set up as the docs say, then applies the trim and saves.
local docs = table.concat(vim.fn.readfile("../../docs/editors.md"), "\n")
assert(load(docs:match("```lua\n(.-)```")))()

local function await(what, condition)
  assert(vim.wait(60000, condition, 50), "never saw " .. what)
  io.write("neovim: ", what, "\n")
end

local function redundancy()
  return vim.iter(vim.diagnostic.get(0)):find(function(each)
    return each.code == "redundant-schema" and each.severity == vim.diagnostic.severity.WARN
  end)
end

local function lens()
  local found = vim.lsp.codelens.get({ bufnr = 0 })[1]
  return found and found.lens.command.title:match("~?[%d,]+ tokens on every request · at least ~?%$")
end

vim.cmd.edit(arg[1])
await("the diagnostic", redundancy)
await("the hints", function()
  return #vim.lsp.inlay_hint.get({ bufnr = 0 }) == 2
end)
await("the lens", lens)
assert(vim.lsp.get_clients()[1].offset_encoding == "utf-8")

local before = lens()
vim.api.nvim_win_set_cursor(0, { redundancy().lnum + 1, redundancy().col })
vim.lsp.buf.code_action({
  apply = true,
  filter = function(action)
    return action.isPreferred and action.title:match("^−%d+ tokens: trim")
  end,
})
await("the trim", function()
  return not redundancy()
end)
await("the new lens", function()
  return lens() and lens() ~= before
end)
vim.cmd.write({ mods = { silent = true } })
