"""A client with no plugin: forms, read-only copies and bare commands."""

from pathlib import Path

import pytest

from tests.support.lsp_editor import path_of


@pytest.fixture
async def editor(world, connect, review):
    world.write("a.py", "first = 1\n")
    editor = await connect(plugin=False)
    await review(editor, ("a.py:1", "Name it well"))
    return editor


async def form_for(editor, title: str) -> str:
    assert await editor.choose("a.py", 0, title) is None
    uri = (await editor.next("window/showDocument"))["uri"]
    editor.open(uri)
    return uri


def finding(world) -> dict:
    return world.handoff("status")["review"]["findings"][0]


async def test_a_form_is_sent_by_closing_it_saved_and_never_by_saving_alone(world, editor):
    form = await form_for(editor, "F1: Reject…")
    editor.type(form, "\n", "Never mind\n")
    editor.close(form)
    await editor.until(lambda: not Path(path_of(form)).exists())

    form = await form_for(editor, "F1: Reject…")
    editor.type(form, "\n", "# Half\n")
    editor.save(form)
    await editor.lenses("a.py")
    assert finding(world)["verdict"] == "accept"
    editor.type(form, "Half", "Whole")
    editor.type(form, "cancels.\n", "cancels.\nand below\n")
    editor.save(form)
    editor.close(form)
    await editor.told("Rejected")
    assert finding(world)["note"] == "# Whole\n\nand below"


async def test_a_saved_form_is_sent_when_the_editor_quits(world, editor):
    form = await form_for(editor, "F1: Edit…")
    editor.type(form, "well", "better\n\nSay what it counts.")
    editor.save(form)
    await editor.stop()
    assert (finding(world)["title"], finding(world)["detail"]) == ("Name it better", "Say what it counts.")


async def test_words_whose_command_was_refused_are_offered_again(editor):
    form = await form_for(editor, "Handoff: Send feedback with a note…")
    editor.type(form, "\n", "A long thought\n")
    await editor.choose(form, 0, "Submit: Send feedback")
    await editor.told("no author's session")
    assert "Handoff: Show the text" in await editor.actions("a.py", 0)
    assert editor.text(await form_for(editor, "Handoff: Send feedback with a note…")).startswith(
        "A long thought"
    )


async def test_a_document_is_a_private_read_only_file_that_goes_when_it_closes(world, editor):
    await editor.choose("a.py", 0, "Handoff: Show report")
    uri = (await editor.next("window/showDocument"))["uri"]
    file = Path(path_of(uri))
    assert (file.stat().st_mode & 0o777, file.is_relative_to(world.handoff_home / "run")) == (0o400, True)
    lines = editor.open(uri).split("\n")
    assert "F1: Reject…" not in await editor.actions(uri, 0)
    assert "F1: Reject…" in await editor.actions(uri, lines.index("first = 1"))
    editor.close(uri)
    await editor.until(lambda: not file.exists())


async def test_an_open_copy_is_rewritten_and_marked_until_the_editor_reloads_it(world, editor):
    await editor.choose("a.py", 0, "Handoff: Show the overview")
    uri = (await editor.next("window/showDocument"))["uri"]
    row = next(n for n, line in enumerate(editor.open(uri).split("\n")) if "Name it well" in line)
    await editor.command("comment", place="README.md:1", text="Above it", severity="blocker")
    (mark,) = await editor.until(lambda: editor.diagnostics(uri))
    assert (mark["message"][:25], editor.covered(uri, mark["range"])) == (
        "This page is out of date.",
        editor.text(uri),
    )
    assert (await editor.actions(uri, row))["Edit…"]["command"]["arguments"][0]["id"].endswith(".F1")

    await editor.choose(uri, row, "Refresh")
    assert "Above it" in editor.open((await editor.next("window/showDocument"))["uri"])
    assert "Above it" not in editor.text(uri)
    editor.close(uri)
    assert "Above it" in editor.open(uri)
    await editor.until(lambda: not editor.diagnostics(uri))
    assert (await editor.actions(uri, row))["Edit…"]["command"]["arguments"][0]["id"].endswith(".F2")

    await editor.command("close")
    await editor.until(lambda: editor.diagnostics(uri))
    editor.close(uri)
    await editor.until(lambda: not editor.diagnostics(uri))


async def test_a_diff_opens_at_the_file_and_not_at_one_whose_name_ends_alike(world, connect, review):
    for name in ("a/z.py", "z.py"):
        world.write(name, "first = 1\n")
    editor = await connect(plugin=False)
    await editor.command("editor.compare", changes=["reviews", await review(editor), "1"], path="z.py")
    shown = await editor.next("window/showDocument")
    assert editor.open(shown["uri"]).split("\n")[shown["selection"]["start"]["line"]].endswith(" b/z.py")


async def test_hover_and_bare_commands_for_the_plainest_client(connect, editor):
    plainest = await connect(plugin=False, capabilities={})
    params = {"textDocument": {"uri": editor.uri("a.py")}, "position": {"line": 0, "character": 2}}
    assert "**Name it well**" in (await plainest.request("textDocument/hover", params))["contents"]["value"]
    await plainest.run((await plainest.actions("a.py", 0))["F1: Reject without a reason"])
    await editor.shows_findings("a.py", {})
