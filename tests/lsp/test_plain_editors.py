"""Helix and Emacs with only the lines that docs/editors.md gives."""

from tests.reviews.scenario import ENDLESS, FIXED, RENAME, by_title
from tests.support.mcp_client import McpClient
from tests.support.steps import Report, Say, Write, finding
from tests.support.terminal_editors import Emacs, Helix

FIX = {"suggestion": "    for _ in range(3):"}


def test_the_whole_loop_in_helix(world, scenario):
    world.configure(journal={"enabled": False})  # Its entry would change the overview at a time of its own.
    session = scenario.live()
    editor = Helix(world, "upload.py")
    editor.choose("Handoff: Show diff")
    editor.wait_for("+    while True:")
    editor.command("buffer-close")

    scenario.reviewer.will(Report(ENDLESS | FIX, RENAME, finding("No tests")))
    editor.choose("Handoff: Hand off for review")
    editor.wait_for("changes requested · 3 findings")
    ids = by_title(scenario.status(), "id")
    endless, rename, tests = (ids[title] for title in (ENDLESS["title"], "Rename send", "No tests"))
    editor.go_to("while")
    editor.choose(f"{endless}: Apply fix")
    editor.wait_for("Applied the fix")
    editor.command("write")
    world.wait_until(lambda: world.read("upload.py") == FIXED)

    editor.go_to("send")
    editor.choose(f"{rename}: Reject…")
    editor.wait_for("The reviewer is told")
    editor.write("iIt is public API")
    editor.command("write-buffer-close")
    editor.wait_for("Rejected")

    editor.choose("Handoff: Previous finding")
    editor.wait_for(f"# {tests} · No tests")
    editor.choose(f"{tests}: Edit…")
    editor.wait_for("The first line is the title")
    editor.write("A for a server that is down")
    editor.choose("Submit")
    editor.wait_for("Edited")
    editor.command("buffer-close!")

    scenario.author.will(
        Write("test_upload.py", "assert True\n"), Say("Tested."), when="a server that is down"
    )
    editor.choose("Handoff: Send feedback")
    assert "Rename send" not in scenario.author.wait_for("No tests for a server that is down").text
    session.wait_for("Tested.")
    session.wait_until_idle()
    scenario.reviewer.will(Report(earlier=[{"id": key, "status": "fixed"} for key in (endless, tests)]))
    editor.choose("Handoff: Send revision")
    editor.wait_for("round 2 · approved")
    assert "It is public API" in scenario.reviewer.last.text

    editor.choose("Handoff: Show the overview")
    editor.wait_for("Round 2 · approved")
    editor.go_to("- Report")
    editor.choose("Open")
    editor.wait_for("# Review R1 · round 2 · approved")
    editor.choose("Handoff: Close review")
    editor.wait_for("Closed")
    editor.command("buffer-close")
    assert "Round 2" in editor.wait_for("This page is out of date.")
    editor.command("reload")
    editor.wait_until_gone("Round 2")
    editor.wait_until_gone("This page is out of date.")
    editor.command("quit-all")
    world.wait_until(lambda: not list(world.handoff_home.glob("run/editors/*")))


def test_the_sheet_in_helix(world):
    editor, agent = Helix(world, "README.md"), McpClient(world)
    request, _batch = agent.propose("Clean-up", "Drop the cache", "Rename x")
    editor.wait_for("2 items wait for your verdict")
    editor.choose("Handoff: Open the sheet")
    editor.wait_for("pending [item-1]")
    editor.choose("Accept all")
    editor.wait_for("accept [item-2]")
    editor.go_to("Rename")
    editor.choose("Reject")
    editor.wait_for("reject [item-2]")
    editor.write("jA Too many callers")
    editor.choose("Submit")
    items = agent.result(request)["structuredContent"]["items"]
    assert [(each["decision"], each.get("annotation")) for each in items] == [
        ("accept", None),
        ("reject", "Too many callers"),
    ]


def test_a_verdict_with_a_reason_and_a_report_in_emacs(world):
    world.write("notes.py", "first = 1\n")
    world.handoff("review", "--base", "HEAD")
    world.handoff("comment", "notes.py:1", "Name it well")
    editor = Emacs(world, "notes.py")
    editor.wait_for("first = 1")
    editor.command("eglot")
    editor.wait_for("Connected")
    editor.choose("F1: Reject…")
    editor.wait_for("The reviewer is told")
    editor.type("It is fine")
    editor.press("C-x", "C-s", "C-x", "k", "Enter")
    editor.wait_for("Rejected")
    assert world.handoff("status")["review"]["findings"][0]["note"] == "It is fine"
    editor.choose("Handoff: Show report")
    editor.wait_for("F1 rejected: Name it well")
    editor.press("M->", "C-p")
    editor.choose("F1: Accept")
    editor.wait_for("## F1 · Name it well")
