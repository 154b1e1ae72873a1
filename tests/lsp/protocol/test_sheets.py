"""A batch's sheet over LSP."""

import asyncio
from pathlib import Path

import pytest

from tests.support.lsp_editor import path_of
from tests.support.mcp_client import McpClient
from tests.support.secrets import github_token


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


MIGRATION = (
    {"title": "Add an index on `orders.user_id`", "detail": "It scans 2M rows:\n\n```sql\nSELECT 1\n```"},
    {"title": "Drop the table `legacy_orders`", "detail": "# Why\n\nNothing seems to read it."},
    "Backfill `orders.total`",
)


def decisions(world, batch: str) -> list[str]:
    return [item["decision"] for item in world.handoff("items", "show", batch)["batch"]["items"]]


async def open_new_sheet(editor) -> str:
    sheet = (await editor.next("handoff/itemsRequested"))["uri"]
    editor.open(sheet)
    return sheet


@pytest.mark.parametrize("plugin", [True, False])
async def test_a_command_acts_on_the_sheet_in_front_or_is_refused(world, connect, plugin):
    editor, agent = await connect(plugin=plugin), McpClient(world)
    _request, earlier = agent.propose("Clean-ups", "Drop the cache")
    world.handoff("items", "decide", "--accept-all", "--submit")
    request, waiting = agent.propose("Migration", *MIGRATION)
    world.handoff("items", "decide", "--reject", "item-2")
    editor.received["window/showDocument"].clear()
    await editor.command("editor.sheet", batch=earlier)
    settled = (await editor.next("window/showDocument"))["uri"]
    text = editor.open(settled, await editor.content(settled) if plugin else None)
    assert f"{earlier} was submitted" in text
    assert "pending" not in text

    stray = editor.uri(world.write(world.tmp / f"{earlier}.handoff", text))
    for uri, code in ((settled, "NO_PENDING_REVIEW"), (stray, "NOT_FOUND")):
        editor.notify("handoff/focus", {"uri": uri})
        for where in ({"at": editor.at(uri, 5)}, {}):
            for name, given in (
                ("editor.mark", {"decision": "accept"}),
                ("editor.mark", {"decision": "accept", "here": True}),
                ("items.decide", {"accept_all": True, "submit": True}),
                ("items.dismiss", {}),
            ):
                refused = await editor.command(name, interactive=True, **given, **where)
                assert refused["error"]["code"] == code
    for uri in (stray, "README.md"):
        for name, given in (("editor.submit", {}), ("editor.mark", {"decision": "accept"})):
            assert (await editor.command(name, at=editor.at(uri, 0), **given))["error"]["code"] == "NOT_FOUND"
    assert decisions(world, waiting) == ["pending", "reject", "pending"]

    await editor.command("editor.mark", batch=waiting, decision="accept")
    assert await editor.command("editor.submit", at=editor.at(settled, 0)) is None
    assert decisions(world, waiting) == ["accept", "reject", "accept"]
    assert not agent.responses(request)


async def test_an_edit_without_text_is_not_ready_and_a_second_submit_is_no_warning(world, connect):
    editor, agent = await connect(), McpClient(world)
    request, batch = agent.propose("Migration", *MIGRATION)
    sheet = await open_new_sheet(editor)
    editor.type(sheet, "pending [item-3]", "edit [item-3]")
    await editor.run((await editor.lenses(sheet, 0))["Accept all"])
    await editor.until(lambda: "accept [item-2]" in editor.text(sheet))
    assert "Submit (1 to correct)" in await editor.lenses(sheet, 0)
    status = (await editor.tree(view="items"))[f"{batch}: Migration"]["description"]
    assert status.startswith("Not ready. Line 20 of the sheet: An edit needs your own text.")

    editor.type(sheet, "Backfill", "In batches, backfill")
    submit = (await editor.lenses(sheet, 0))["Submit"]
    await asyncio.gather(editor.run(submit), editor.run(submit))
    assert agent.result(request)["structuredContent"]["items"][2]["decision"] == "edit"
    assert {each["type"] for each in editor.received["window/showMessage"]} <= {3, 4}
    await editor.until(lambda: f"{batch} was submitted" in str(editor.diagnostics(sheet)))
    assert (await editor.command("items.submit", batch=batch, items=[], interactive=True))["error"]


async def test_dismissing_a_draft_asks_first_and_keeps_its_text(world, connect):
    editor, agent = await connect(), McpClient(world)
    request, batch = agent.propose("Migration", *MIGRATION)
    sheet = await open_new_sheet(editor)
    editor.type(sheet, "\nnote:", f"\nnote: Ask billing first.\n#412 has the key {github_token()}")
    _request, untouched = agent.propose("Others", "Print it")

    editor.answers += [untouched]
    await editor.command("items.dismiss", interactive=True)
    await editor.until(lambda: world.handoff("items", "show", untouched)["batch"]["state"] == "dismissed")
    assert (await editor.next("handoff/ask"))["title"] == "Which batch?"
    for answer in (None, "keep", "dismiss"):
        assert world.handoff("items", "show", batch)["batch"]["state"] == "waiting"
        editor.answers += [answer]
        await editor.command("items.dismiss", interactive=True)
        assert "won't be sent" in (await editor.next("handoff/ask"))["title"]
    await editor.told(f"{batch}: Dismissed")

    assert "billing" not in str(agent.result(request))
    kept = await editor.content(f"handoff:/items/{batch}/{batch}.handoff")
    assert f"{batch} was dismissed" in kept
    assert "note: Ask billing first.\n#412 has the key" in kept
    assert "Change each" not in kept
    assert github_token() not in kept
