"""Findings stay on their lines through typing, saves, other programs' edits and renames."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lsprotocol import types

from handoff_review.lsp.documents.buffers import Buffer, ColumnCodec
from tests.support.lsp_editor import action_of

# A form feed and U+2028 end a line for Python, and not for LSP.
TEXT = "# page\x0cbreak\u2028here\nlabel = '😀'\n\tprint('上传 😀', label)\nlast = 1\n"
MARKED = "print('上传 😀', label)"
SIZES = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}
texts = st.text("ab\n\x0c\u2028é上😀", max_size=12)


@given(texts, texts, texts, texts, st.sampled_from(list(SIZES)))
def test_a_change_lands_where_the_editor_made_it(before, old, after, new, encoding):
    def position(text):
        codec, size = SIZES[encoding]
        return types.Position(text.count("\n"), len(text.rpartition("\n")[2].encode(codec)) // size)

    buffer = Buffer("file:///a", "/a", 1, before + old + after)
    span = types.Range(position(before), position(before + old))
    buffer.change(types.TextDocumentContentChangePartial(span, new), ColumnCodec(encoding))
    assert buffer.text == before + new + after


@pytest.mark.parametrize(("encoding", "ending"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-32", "\n")])
async def test_a_finding_follows_typing(world, connect, review, encoding, ending):
    world.write("a.py", TEXT.replace("\n", ending))
    editor, other = await connect(encoding=encoding), await connect()
    assert editor.capabilities["positionEncoding"] == encoding
    await review(editor, ("a.py:3", "Don't print"))
    editor.open("a.py")
    (found,) = await editor.shows_findings("a.py", {"F1": 2})
    assert editor.covered("a.py", found["range"]) == MARKED

    editor.type("a.py", "😀'", f"😀'{ending}added = '😀'")
    editor.type("a.py", ", label", ", '😀', label")
    (found,) = await editor.shows_findings("a.py", {"F1": 3})
    await editor.until(
        lambda: editor.covered("a.py", editor.diagnostics("a.py")[0]["range"]).endswith("'😀', label)")
    )
    assert "Edit…" in await editor.lenses("a.py", 3)
    await other.shows_findings("a.py", {"F1": 2})

    editor.type("a.py", "\tprint('上传 😀', '😀', label)", "\tlog.info(name)")
    await editor.until(lambda: "log.info" in editor.covered("a.py", editor.diagnostics("a.py")[0]["range"]))
    assert "lines changed" in editor.diagnostics("a.py")[0]["message"]
    editor.type("a.py", f"added = '😀'{ending}\tlog.info(name)", ending)
    await editor.until(lambda: "outdated" in editor.diagnostics("a.py")[0]["message"])
    await editor.shows_findings("a.py", {"F1": 2})
    editor.type("a.py", "# page", f"import os{ending}# page")
    await editor.shows_findings("a.py", {"F1": 3})
    editor.close("a.py")
    await editor.shows_findings("a.py", {"F1": 2})


async def test_a_finding_follows_a_save_into_other_editors_and_is_never_dropped(world, connect, review):
    world.write("a.py", TEXT)
    editor, other = await connect(), await connect()
    key = await review(editor, ("a.py:3", "Don't print"))
    editor.open("a.py")
    editor.type("a.py", "# page", "import os\n# page")
    editor.save("a.py")
    await other.shows_findings("a.py", {"F1": 3})
    assert world.handoff("status")["review"]["findings"][0]["line"] == 4

    (world.project / "a.py").unlink()
    thread = (await other.threads())[f"{key}.F1"]
    assert thread["outdated"]
    assert "Don't print" in await other.content(thread["uri"])


async def test_a_comment_on_unsaved_text_is_anchored_in_the_saved_file(world, connect, review):
    world.write("a.py", TEXT)
    editor = await connect()
    await review(editor)
    editor.open("a.py")
    editor.type("a.py", "# page", "unsaved()\n# page")
    await editor.command("comment", interactive=True, at=editor.at("a.py", 0))
    await editor.told("Save it first")
    await editor.command(
        "editor.run", words=["comment", "Mine", "--severity", "nit"], at=editor.at("a.py", 4)
    )
    (found,) = await editor.shows_findings("a.py", {"F1": 4})
    assert (found["severity"], world.handoff("status")["review"]["findings"][0]["code"]) == (4, ["last = 1"])


async def test_several_folders_one_of_them_through_a_link(world, connect, review):
    first, second = world.project, world.folder(f"{world.project.name} too")
    world.git("clone", "--quiet", ".", str(second))
    link = world.root / f"link to {second.name}"
    link.symlink_to(second)
    editor = await connect(first, link)
    world.write(second / "b.py", TEXT)
    key = await review(editor, ("b.py:2", "Over there"), folder=str(second))
    await editor.shows_findings(link / "b.py", {"F1": 1})
    assert list(await editor.tree()) == [first.name, second.name]
    assert [row["kind"] for row in (await editor.tree(first.name)).values()] == ["empty"]
    row = (await editor.tree(second.name, "Changes since HEAD", "Round 1"))["Over there"]
    await editor.run(row["command"])
    assert (await editor.next("window/showDocument"))["uri"] == (link / "b.py").as_uri()

    await editor.run((await editor.tree(second.name, "Changes since HEAD", "Round 1"))["Diff"]["command"])
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    assert (await editor.threads(pair["after"]))[f"{key}.F1"]["range"]["start"]["line"] == 1
    editor.open(pair["after"], TEXT)
    both = await editor.request("handoff/threads", {"sides": True})
    assert [each["uri"] for each in both] == [(link / "b.py").as_uri(), pair["after"]]
    report = (await editor.tree(second.name, "Changes since HEAD", "Round 1"))["Report"]["uri"]
    await editor.content(report)
    editor.answers.append("Now here\n\nWith detail")
    await editor.run(action_of(row, "edit"))
    assert (await editor.next("workspace/textDocumentContent/refresh"))["uri"] == report
    assert "## F1 · Now here" in await editor.content(report)

    removed = {"added": [], "removed": [{"uri": link.as_uri(), "name": "link"}]}
    editor.notify("workspace/didChangeWorkspaceFolders", {"event": removed})
    await editor.shows_findings(link / "b.py", {})


async def test_findings_are_triaged_from_the_keyboard(world, connect):
    for name in ("a.txt", "b.txt"):
        world.write(name, "top\n<<<<<<< ours\none\n=======\ntwo\n>>>>>>> theirs\n")
    editor = await connect()
    await editor.command("review", base="HEAD")
    await editor.told("2 findings")

    async def lands(name, **arguments):
        await editor.command(name, interactive=True, **arguments)
        shown = await editor.next("window/showDocument")
        return {"uri": shown["uri"], "line": shown["selection"]["start"]["line"]}

    first, second = editor.at("a.txt", 1), editor.at("b.txt", 1)
    assert await lands("editor.next", at=editor.at("README.md", 0)) == first
    assert await lands("editor.previous", at=first) == second
    assert await lands("accept", at=second, advance=True) == first
    await editor.command("editor.run", words=["reject", "A", "fixture"], at=first, advance=True)
    last = await editor.told("Every finding has your verdict")
    assert [each["title"] for each in last["actions"]] == ["Send feedback"]
    findings = world.handoff("status")["review"]["findings"]
    assert {each["path"]: (each["verdict"], each["note"]) for each in findings} == {
        "a.txt": ("reject", "A fixture"),
        "b.txt": ("accept", ""),
    }


async def test_a_plugins_overview_is_a_virtual_document_that_keeps_up(world, connect, review):
    world.write("a.py", TEXT)
    editor = await connect()
    await review(editor, ("a.py:3", "Don't print"))
    await editor.command("reviews", interactive=True)
    uri = (await editor.next("window/showDocument"))["uri"]
    lines = editor.open(uri, await editor.content(uri)).split("\n")
    editor.answers.append("It is a script")
    await editor.choose(uri, next(n for n, line in enumerate(lines) if "Don't print" in line), "Reject…")
    assert await editor.next("workspace/textDocumentContent/refresh") == {"uri": uri}
    assert "Settled" in await editor.content(uri)
