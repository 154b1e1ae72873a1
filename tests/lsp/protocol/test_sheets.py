"""A batch's sheet over LSP."""

from pathlib import Path

from tests.support.lsp_editor import path_of
from tests.support.mcp_client import McpClient


async def test_two_editors_and_the_terminal_share_one_sheet_and_only_submit_sends_it(world, connect):
    first, agent = await connect(), McpClient(world)
    request, batch = agent.propose("Ideas [x](command:quit)", "Drop the 😀 cache", "Rename x", "Third")
    announced = await first.next("handoff/itemsRequested")
    assert announced["batch"] == batch
    assert "[x] (command" in (await first.told("3 items wait"))["message"]
    assert not first.received["window/showDocument"]
    second, sheet = await connect(encoding="utf-8"), announced["uri"]
    assert await second.next("handoff/itemsRequested") == announced
    first.open(sheet)
    second.open(sheet, Path(path_of(sheet)).read_text().replace("\n", "\r\n").rstrip())

    await first.run((await first.lenses(sheet, 5))["Accept"])
    await second.until(lambda: "accept [item-1]" in second.text(sheet))
    second.type(sheet, "cache\r\nnote:", "caches\r\nnote: All of them")
    await first.until(lambda: "note: All of them" in first.text(sheet))
    world.handoff("items", "decide", batch, "--reject", "item-2")
    await first.until(lambda: "reject [item-2]" in first.text(sheet))
    assert "Submit (1 undecided)" in await first.lenses(sheet, 0)

    first.type(sheet, "pending [item-3]", "maybe [item-3]")
    (problem,) = await first.until(lambda: first.diagnostics(sheet))
    assert first.covered(sheet, problem["range"]) == "maybe [item-3] Third"
    assert (await first.command("editor.submit", at=first.at(sheet, 0)))["error"]["code"] == "INVALID"
    await first.choose(sheet, problem["range"]["start"]["line"], "Reject")
    await second.until(lambda: "reject [item-3]" in second.text(sheet))
    assert not agent.responses(request)

    await second.run((await second.lenses(sheet, 0))["Submit"])
    items = agent.result(request)["structuredContent"]["items"]
    assert [each["decision"] for each in items] == ["edit", "reject", "reject"]
    assert (items[0]["finalTitle"], items[0]["annotation"]) == ("Drop the 😀 caches", "All of them")
    assert await first.next("handoff/closeDocument") == {"uri": sheet}
    first.close(sheet)
    await first.until(lambda: not Path(path_of(sheet)).exists())


async def test_a_stale_file_yields_to_the_draft_and_unseen_typing_replaces_it(world, connect):
    editor = await connect()
    _request, batch = McpClient(world).propose("Ideas", "One", "Two")
    sheet = (await editor.next("handoff/itemsRequested"))["uri"]
    world.handoff("items", "decide", batch, "--accept", "item-1")
    assert "pending [item-1]" in editor.open(sheet)
    await editor.until(lambda: "accept [item-1]" in editor.text(sheet))

    editor.close(sheet)
    editor.open(sheet, editor.text(sheet).replace("pending [item-2]", "reject [item-2]"))
    rows = await editor.tree(f"{batch}: Ideas", view="items")
    assert [row["description"] for row in rows.values()] == ["accepted", "rejected"]
