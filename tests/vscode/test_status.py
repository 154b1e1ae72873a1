"""A review of a real size in VS Code: its rows, viewed marks, failures, the pin and the walkthrough."""

import re

import pytest
from playwright.sync_api import expect

from tests.reviews.workflow.flow import Flow
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Fail, Hold, Report, finding

pytestmark = pytest.mark.timeout(600)

GOAL = "Make the uploader retry failed requests, with a backoff and a limit on attempts"
FILES = ["upload.py", "net/backoff.py", "net/connection_pool_manager.py", "config.py", "tests/test_upload.py"]
TITLES = [
    "A retry uploads an empty file, because the first attempt has read it to its end",
    "The retries never stop when the server answers 403, so the caller hangs",
    "A connection that timed out goes back into the pool and fails the next request",
    "The delay has no upper bound, and the tenth attempt waits over eight minutes",
]
SEVERITIES = ["blocker", "major", "major", "minor", "minor", "nit"]
FINDINGS = [
    finding(
        f"{TITLES[n % 4]} ({n + 1})",
        FILES[n % 5],
        n * 7 + 3,
        severity=SEVERITIES[n // 2],
        detail="Reproduced with a server that fails twice.\n\nThe second `put` sends **no bytes**. " * 3,
    )
    for n in range(12)
]


def expect_in_sight(row, text: str) -> None:
    """It isn't in the part of the row that the side bar cuts off."""
    expect(row).to_contain_text(text)
    measure = """(row, text) => {
        const box = row.querySelector(".monaco-icon-label-container");
        const nodes = document.createTreeWalker(box, NodeFilter.SHOW_TEXT), range = document.createRange();
        while (nodes.nextNode() && !nodes.currentNode.data.includes(text));
        range.setStart(box, 0);
        range.setEnd(nodes.currentNode, nodes.currentNode.data.indexOf(text) + text.length);
        return range.getBoundingClientRect().right <= box.getBoundingClientRect().right + 1;
    }"""
    assert row.evaluate(measure, text), row.inner_text()


def test_rows_marks_failures_and_the_walkthrough(world, code):
    flow, second = Flow(world), ScriptedReviewer(world, "second", default=False)
    window = code.open()
    window.page.set_viewport_size({"width": 1280, "height": 720})
    window.show_side_bar()
    expect(window.view("Reviews")).to_contain_text("Run “handoff setup”")
    window.command("Handoff: Get Started")
    ticks = window.editor.locator(".getting-started-step .codicon.complete")
    expect(window.editor).to_contain_text("Rule on each finding")
    window.command("Handoff: Hand Off for Review")
    expect(window.notification("No agent").get_by_role("button", name="Review uncommitted")).to_be_visible()
    window.picture("refusal")
    expect(ticks).to_have_count(0)
    window.command("Notifications: Clear All Notifications")

    flow.author({"notes.py": "a = 1\n"}, GOAL)
    author = flow.author(dict.fromkeys(FILES, "".join(f"v{n} = {n}\n" for n in range(100))), GOAL)
    flow.reviewer.will(Report(*FINDINGS))
    second.will(Fail(400, "This organization has been disabled."), hold := Hold(), Report())
    world.handoff("review", "--session", author.id, "--reviewer", "scripted", "--reviewer", "second")
    expect(window.notification("second failed")).to_contain_text("has been disabled")
    expect(window.view("Reviews").locator(".message")).to_contain_text("has been disabled")
    expect(ticks).to_have_count(2)
    window.picture("one-failed")
    # By its label: a row's name is its tooltip, and the findings' have "retry" too.
    window.view("Reviews").get_by_role("treeitem").get_by_text("Retry", exact=True).click()
    hold.wait()
    expect(window.notification("second failed")).to_have_count(0)
    hold.release()
    window.dismiss("12 findings")

    world.handoff("accept", "F1", "F3")
    expect(ticks).to_have_count(3)
    expect_in_sight(window.row("Reviews", "(1)"), "accepted · upload.py:3")
    expect_in_sight(window.row("Reviews", "(2)"), "backoff.py:10")
    expect_in_sight(window.row("Reviews", "#2 Make"), "12 findings")
    window.choose(window.row("Reviews", "#2 Make"), "Pin Session")
    expect(window.status).to_contain_text(re.compile(r"#2 Make .* 12 findings \(pinned\)"))
    expect(
        window.row("Reviews", "#2 Make").locator(".custom-view-tree-node-item-icon.codicon-pinned")
    ).to_be_visible()
    window.picture("rows")

    window.row("Reviews", re.compile("^Changes5")).click()
    row = window.row("Reviews", re.compile("^upload.py[+]"))
    row.click()
    expect(window.tab).to_contain_text("upload.py (#2 Make the uploader")
    row.get_by_role("checkbox").click()
    expect(window.row("Reviews", "1 of 5 viewed")).to_be_visible()
    expect(row.get_by_role("checkbox")).to_be_checked()
    window.picture("viewed")
    world.write("upload.py", world.read("upload.py") + "# By another program.\n")
    expect(row.get_by_role("checkbox")).not_to_be_checked()
