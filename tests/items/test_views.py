"""The Items and Journal trees, as an editor gets them."""

import pytest

from tests.support.hooked_session import HookedSession
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient


@pytest.fixture
async def editor(world):
    started = LspEditor(world)
    await started.start()
    yield started
    await started.stop()


async def press(editor: LspEditor, row: dict, title: str) -> None:
    await editor.run(next(each for each in row["actions"] if each["title"] == title))


async def test_an_unattended_run_waits_for_an_attached_editor_which_decides_in_the_tree(world, editor):
    assert "No items yet" in next(iter(await editor.tree(view="items")))
    client = McpClient(world, session=HookedSession(world, attended=False).id)
    request, _ = client.propose("Clean-ups", "Drop the cache", "Rename send")

    await press(editor, (await editor.tree(view="items"))["B1: Clean-ups"], "Accept all")
    await press(editor, (await editor.tree("B1: Clean-ups", view="items"))["Rename send"], "Reject")
    batch = (await editor.tree(view="items"))["B1: Clean-ups"]
    assert batch["description"] == "Ready to submit."
    await press(editor, batch, "Submit")

    assert [each["decision"] for each in client.result(request)["structuredContent"]["items"]] == [
        "accept",
        "reject",
    ]
    client.propose("Later", "Print it")
    rows = await editor.tree(view="items")
    assert list(rows) == ["B2: Later", "B1: Clean-ups"]
    assert rows["B1: Clean-ups"]["description"].startswith("1 accepted, 1 rejected")


async def test_the_journal_tree_shows_every_known_workspace(world, editor):
    HookedSession(world, cwd=world.folder("quiet"))
    HookedSession(world, cwd=world.folder("other")).work("Retry uploads", "It retries.")
    world.handoff("journal", "read", "--workspace", "../other")

    roots = await editor.tree(view="journal")
    assert [(name, row["description"]) for name, row in roots.items()] == [
        ("project", "0 entries"),
        ("other", "1 entry"),
        ("quiet", "0 entries"),
    ]
    assert (
        "It retries." in (await editor.tree("other", "Retry uploads", view="journal"))["Done"]["description"]
    )

    await press(editor, (await editor.tree("other", view="journal"))["Retry uploads"], "Clear")
    assert list(await editor.tree("other", view="journal")) == ["No entries yet"]
    await press(editor, (await editor.tree(view="journal"))["other"], "Undo the last clear")
    assert list(await editor.tree("other", view="journal")) == ["Retry uploads"]
