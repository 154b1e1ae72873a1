"""Reviews from start to end in VS Code, with real Claude Code as author and reviewer."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.hooked_session import HookedSession
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Fail, Hold, Report, Say, Shell, Write, finding
from tests.vscode import uploader
from tests.vscode.uploader import EMPTY, ENDLESS, GOAL, UNCAPPED, UNIT

pytestmark = pytest.mark.timeout(600)

FEEDBACK = "Handoff Review, message"
PLACES = [("a.py", n) for n in (1, 2, 3, 4, 5)] + [("b.py", n) for n in (2, 4, 6)]


@pytest.fixture
def claude(world):
    world.commit({"upload.py": uploader.BEFORE})
    return world.agent("claude", connect=True)


def findings(world, field: str) -> dict[str, object]:
    return {each["id"]: each[field] for each in world.handoff("status")["review"]["findings"]}


def test_the_whole_loop(world, claude, code):
    window = code.open()
    window.show_side_bar()
    expect(window.view("Reviews")).to_contain_text("No agent has worked here yet")
    author = claude.start()
    author.prompt(GOAL, *uploader.WORK)

    look_at_the_changes(world, window)
    hand_off(claude, window)
    talk_it_over(world, claude, window)
    apply_the_fix(world, window)

    claude.author.will(Shell("echo 'LIMIT = 30' >> backoff.py"), Say("F3: capped at 30 s."), when=FEEDBACK)
    window.lens("Send feedback").click()
    sent = claude.author.wait_for(FEEDBACK).news
    assert all(
        text in sent for text in ("Rewind it first.", "Add a docstring", "no upper bound", "has applied")
    )
    assert UNIT["title"] not in sent
    window.row("Reviews", "no upper bound").click()
    expect(window.thread("no upper bound")).to_contain_text("capped at 30 s.")
    author.wait_until_idle()

    claude.reviewer.will(Report(earlier=[{"id": f"F{n}", "status": "fixed"} for n in (1, 2, 3, 5)]))
    window.lens("Send revision").click()
    expect(window.status).to_contain_text(" · round 2 · approved")
    assert "Seconds are the default" in claude.reviewer.last.text
    window.expect_problems(0)
    expect(window.row("Reviews", "Round 2")).to_contain_text("tokens")
    # A thread that folds gives the editor the focus, which would close the Command Palette.
    expect(window.thread("no upper bound")).to_have_count(0)
    expect(window.lens("Close review")).to_be_visible()

    window.command("Handoff: Export as SARIF")
    expect(window.editor).to_contain_text('"version": "2.1.0"')
    window.command("Handoff: Export as Markdown")
    expect(window.editor).to_contain_text("# Review R1 · round 2 · approved")
    window.command("Handoff: Close Review")
    expect(window.status).to_be_hidden()
    expect(window.row("Reviews", "Round 2")).to_have_count(0)  # The rows below it move up.
    window.row("Reviews", "Remembered rejections").click()
    window.click_action(window.row("Reviews", "Seconds are the default"), "Forget")
    world.wait_until(lambda: not world.handoff("rejections")["rejections"])


def look_at_the_changes(world, window):
    expect(window.row("Reviews", "claude")).to_contain_text("idle")
    expect(window.row("Reviews", "upload.py")).to_contain_text("+11 −2")
    expect(window.row("Reviews", ".env")).to_contain_text("left out")
    window.click_action(window.row("Reviews", "backoff.py"), "Leave File Out")
    expect(window.row("Reviews", "backoff.py")).to_contain_text("left out")
    assert [file["path"] for file in world.handoff("diff")["files"]] == ["upload.py"]
    window.click_action(window.row("Reviews", "backoff.py"), "Count File")
    expect(window.row("Reviews", "backoff.py")).to_contain_text("+5 −0")

    window.row("Reviews", "upload.py").click()
    expect(window.editor.locator(".monaco-diff-editor .editor.modified")).to_contain_text("while True:")
    expect(window.editor.locator(".monaco-diff-editor .editor.original")).to_contain_text("import requests")
    window.open_file("upload.py")
    expect(window.lens("claude:")).to_contain_text("+11 −2")
    expect(window.lens("Hand off")).to_be_visible()


def hand_off(claude, window):
    offered = window.search(">Handoff: Preview the", "Preview the Brief")
    expect(offered.filter(has_text="Preview the Feedback")).to_have_count(0)
    window.press("Escape")

    claude.reviewer.will(thinking := Hold(), Report(ENDLESS, EMPTY, UNCAPPED, UNIT))
    window.command("Handoff: Hand Off for Review With")
    window.tick("claude")
    window.answer("Review focus", "Mind the file position")
    thinking.wait()
    assert "Mind the file position" in claude.reviewer.last.text
    expect(window.status).to_contain_text("reviewing")
    thinking.release()
    expect(window.status).to_contain_text(" · round 1 · 4 findings")
    window.dismiss("4 findings")
    window.expect_problems(4)
    expect(window.thread("never stop")).to_contain_text("while attempt < 5:")
    window.picture("findings")


def talk_it_over(world, claude, window):
    thread = window.thread("never stop")
    claude.reviewer.will(Say("Five ride out a restart."))
    window.reply(thread, "Why five?", "Ask Reviewer")
    expect(thread).to_contain_text("Five ride out a restart.")
    assert "Why five?" in claude.reviewer.last.text
    window.dismiss("claude answered")

    window.row("Reviews", "empty file").click()
    window.expect_cursor(13)
    window.thread("F2 ·").get_by_role("button", name="Edit Finding").click()
    expect(window.thread("F2 ·").locator(".edit-textarea .monaco-editor.focused")).to_be_visible()
    window.type("\nRewind it first.")
    window.thread("F2 ·").get_by_role("button", name="Save").click()
    expect(window.lens("F2 · blocker · edited")).to_be_visible()

    window.row("Reviews", "unit of BASE").click()
    expect(window.thread("unit of BASE")).to_be_visible()
    window.row("Reviews", re.compile("^Diff")).click()
    expect(window.tab).to_contain_text("round 1 (2 files)")
    window.reply(window.thread("unit of BASE"), "Seconds are the default", "Reject with This Reason")
    expect(window.row("Reviews", "Settled")).to_be_visible()
    window.picture("diff")

    window.open_file("backoff.py")
    add_finding(window, 4, "Add a docstring")
    expect(window.lens("F5 ·")).to_be_visible()
    assert findings(world, "line")["F5"] == 4


def add_finding(window, line: int, text: str) -> None:
    window.go_to_line(line)
    window.command("Comments: Add Comment on Current Selection")
    expect(window.thread("Start discussion").locator(".monaco-editor.focused")).to_be_visible()
    window.type(text)
    window.thread("Start discussion").get_by_role("button", name="Add Finding").click()


def apply_the_fix(world, window):
    window.open_file("upload.py")
    window.go_to_line(1)
    window.press("Enter", "ArrowUp")
    window.type("# Uploads.")
    add_finding(window, 1, "Words worth keeping")
    expect(window.notification("Save it first")).to_be_visible()
    window.thread("Words worth keeping").get_by_role("button", name="Discard").click()
    expect(window.thread("Start discussion")).to_have_count(0)

    window.row("Reviews", "never stop").click()
    window.expect_cursor(13)
    window.lens("Preview fix").click()
    expect(window.editor.locator(".editor.modified")).to_contain_text("while attempt < 5:")
    window.notification("Suggested fix").get_by_role("button", name="Apply fix").click()
    expect(window.lens("fix applied")).to_be_visible()
    window.press("Control+Home")
    fixed = "# Uploads.\n" + uploader.AFTER.replace("while True", "while attempt < 5")
    world.wait_until(lambda: world.read("upload.py") == fixed, lambda: world.read("upload.py"))


def test_ten_findings_without_the_mouse_then_a_failure_and_a_loop(world, claude, code):
    world.configure(reviewers={name: {"agent": "claude", "instructions": f"I am {name}."} for name in "ab"})
    code.set({"workbench.colorTheme": "Default Dark Modern"})
    window = code.open()
    author = claude.start()
    author.prompt(
        GOAL, *(Write(name, "".join(f"v{n} = {n}\n" for n in range(1, 9))) for name in ("a.py", "b.py"))
    )
    first = [finding(f"Point {n}", *place, detail="One.\nTwo.") for n, place in enumerate(PLACES, 1)]
    trap = "Point 10 [run](command:workbench.action.quit) ![](http://127.0.0.1:9/a.png)"
    claude.reviewer.will(Report(*first), when="I am a.")
    claude.reviewer.will(Fail(400, "No credit.", forever=True), when="I am b.")

    expect(window.status).to_contain_text("2 changed files")
    window.command("Handoff: Hand Off for Review With")
    window.tick(re.compile("^aclaude"), re.compile("^bclaude"))
    window.answer("Review focus", "")
    failure = window.notification("No credit")
    expect(failure).to_be_visible()
    window.expect_problems(8)
    claude.reviewer.clear()
    claude.reviewer.will(Report(finding("Point 9", "b.py", 6), finding(trap)), when="I am b.")
    failure.get_by_role("button", name="Retry").click()
    expect(window.status).to_contain_text("10 findings")
    window.dismiss("10 findings")

    triage(world, window)
    claude.author.will(Say("I'll see."), when=FEEDBACK)
    window.press("Shift+Alt+S")
    sent = claude.author.wait_for(FEEDBACK).news
    assert [n for n in range(1, 11) if re.search(rf"Point {n}\b", sent)] == [1, 4, 5, 6, 8, 10]
    author.wait_until_idle()

    # The hub goes, as it does after an upgrade, and the window carries on.
    world.handoff("hub", "stop")
    world.wait_until(lambda: world.handoff("hub", "status")["running"], "the window to start a hub")
    window.show_side_bar()
    author.prompt("Tidy up", Write("c.py", "v = 1\n"))
    window.open_file("a.py")
    expect(window.lens("F1 · major · accepted")).to_be_visible()

    claude.reviewer.will(one := Hold(), when="I am a.")
    claude.reviewer.will(two := Hold(), when="I am b.")
    window.lens("Send revision").click()
    one.wait(), two.wait()
    window.command("Handoff: Loop Until Done")
    expect(window.status).to_contain_text("Stop the loop")
    window.status.click()
    expect(window.status).not_to_contain_text("Stop the loop")
    expect(window.glance).to_contain_text("Nothing more is sent by itself.")
    expect(window.notification("You stopped it")).to_have_count(0)
    assert not world.handoff("status")["review"]["auto"]
    window.page.locator('[id="status.progress"]').click()
    window.notification("a: reviewing").get_by_role("button", name="Cancel").click()
    expect(window.status).to_contain_text("cancelled")

    author.quit()
    world.wait_for_session(author.id, state="ended")
    # The session's end redraws the tree, and a menu opened on the old row does nothing.
    expect(window.row("Journal", "1 entry")).to_be_visible()
    window.choose(window.row("Reviews", "· round 2"), "Open Author")
    expect(window.page.locator(".terminal-wrapper.active")).to_contain_text("c.py")


def test_a_crowded_file_a_large_diff_the_pin_and_a_chat_with_the_reviewer(world, claude, code):
    name = "a b/#1 100%25 é.py"
    many = Shell("for n in $(seq 200); do echo $n > z$n.txt; done")
    claude.run(GOAL, Write(name, "".join(f"v{n} = {n}\n" for n in range(1, 1001))), many)
    points = (finding(f"Point {n}", name, n) for n in range(1, 1001, 10))
    claude.reviewer.will(Report(*points))
    world.handoff("review")
    window = code.open()
    expect(window.status).to_contain_text("100 findings")

    window.press("Shift+Alt+J")
    window.thread("F1 ·").locator(".review-thread-reply-button").click()
    window.type("Half")
    window.editor.locator(".view-line").first.click()
    window.go_to_line(691)
    window.press("Shift+Alt+J")
    expect(window.thread("Point 701")).to_be_in_viewport()
    window.go_to_line(11)
    window.press("Shift+Alt+K")
    expect(window.thread("F1 ·")).to_contain_text("Half")
    window.command("Comments: Focus on Comments View")
    # Not the tab's badge: it starts once the window is idle, and doesn't count the threads that came before.
    listed = window.page.get_by_role("tree", name="Comments").get_by_role("treeitem", level=2).first
    expect(listed).to_have_attribute("aria-setsize", re.compile(r"^\d$"))

    window.command("Handoff: Show Changes")
    expect(window.editor).to_contain_text("diff --git")

    window.command("Handoff: Pin Session")
    window.pick(GOAL)
    expect(window.glance).to_contain_text(f"Pinned: {GOAL}")
    window.command("Handoff: Open Reviewer")
    expect(window.page.locator(".terminal-wrapper.active")).to_contain_text("Review: Retry failed uploads")


def test_deferring_undoing_a_verdict_and_the_gate(world, code):
    world.commit({"upload.py": uploader.BEFORE})
    world.git("update-ref", "refs/remotes/origin/main", "HEAD")
    world.git("symbolic-ref", "refs/remotes/origin/HEAD", "refs/remotes/origin/main")
    reviewer, author = ScriptedReviewer(world), HookedSession(world)
    author.prompt(GOAL)
    author.write("upload.py", uploader.AFTER)
    author.end_turn("Done.")
    reviewer.will(Report(ENDLESS))
    world.handoff("review")
    window = code.open()
    window.show_side_bar()
    window.row("Reviews", "never stop").click()
    thread = window.thread("never stop")
    expect(thread.get_by_role("button", name="Defer Finding")).to_be_visible()
    expect(thread.get_by_role("button", name="Undo Verdict")).to_have_count(0)
    window.picture("undecided")

    thread.get_by_role("button", name="Defer Finding").click()
    expect(window.status).to_contain_text("cleared by you")
    window.expect_problems(0)
    assert findings(world, "verdict") == {"F1": "defer"}
    window.row("Reviews", "Settled").click()
    expect(window.row("Reviews", "never stop")).to_contain_text("deferred")
    window.picture("deferred")

    author.write("upload.py", f"{uploader.AFTER}LIMIT = 30\n")
    author.end_turn("One more thing.")
    expect(window.status).to_contain_text("1 line changed since")
    expect(window.row("Reviews", "Round 1")).to_contain_text("1 line changed since")
    expect(window.lens("Close review")).to_have_count(0)
    window.row("Reviews", "never stop").click()
    expect(thread.get_by_role("button", name="Undo Verdict")).to_be_visible()
    expect(thread.get_by_role("button", name="Defer Finding")).to_have_count(0)
    window.picture("changed-since")

    thread.get_by_role("button", name="Undo Verdict").click()
    window.expect_problems(1)
    assert findings(world, "verdict") == {"F1": "pending"}
    expect(thread).to_contain_text("undecided")
    window.command("Handoff: Check That Everything Is Reviewed")
    expect(window.editor).to_contain_text("R1.F1")
    window.picture("gate")


def triage(world, window):
    def rule(on: int, key: str) -> None:
        file, line = (*PLACES, ("b.py", 6), ("F10.md", 1))[on - 1]
        expect(window.glance).to_contain_text(f"undecided: Point {on}")
        window.expect_editing(file)
        window.expect_cursor(line)
        window.press(f"Shift+Alt+{key}")

    window.press("Shift+Alt+J")
    for number, key in enumerate("YNMEYYNYN", 1):
        rule(number, key)
        if key == "M":
            window.answer("Reject F3", "It is generated")
        if key == "E":
            expect(window.thread("F4 ·").locator(".edit-textarea .monaco-editor.focused")).to_be_visible()
            window.type(" Three.")
            window.press("Control+Enter")
    expect(window.thread("Point 10")).to_be_visible()
    expect(window.thread("Point 10").locator(".comment-body").locator("a, img")).to_have_count(0)
    rule(10, "Y")
    expect(window.notification("Every finding has your verdict")).to_be_visible()
    window.expect_problems(6)
    verdicts = "accept reject reject edit accept accept reject accept reject accept"
    assert list(findings(world, "verdict").values()) == verdicts.split()
    assert findings(world, "note")["F3"] == "It is generated"
    assert findings(world, "detail")["F4"] == "One.\nTwo. Three."
