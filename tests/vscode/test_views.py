"""The sheet, and the Items, Auto-review and Journal views."""

import pytest
from playwright.sync_api import expect

from tests.support.mcp_client import McpClient
from tests.support.steps import OurTool, Say, Shell

pytestmark = pytest.mark.timeout(600)

PROPOSAL = OurTool(
    "review_items",
    {
        "title": "Next steps [quit](command:workbench.action.quit)",
        "items": [
            {"title": "Add jitter to the delay", "detail": "Clients that fail together retry together."},
            {"title": "Switch to httpx"},
            {"title": "Log each retry"},
        ],
    },
)


def test_items_records_and_the_journal(world, code):
    claude = world.agent("claude", connect=True)
    claude.verdicts["rm -rf"] = "It deletes files that nobody named."
    window = code.open()
    window.show_side_bar()
    expect(window.view("Items")).to_contain_text("No items yet")
    expect(window.view("Auto-review")).to_contain_text("auto-review")
    window.open_file("README.md")

    author = claude.start(flags=("--permission-mode", "auto"))
    author.begin("Plan", Shell("python3 -c 'print(1)'"), Shell("rm -rf ../build"), PROPOSAL, Say("Thanks."))
    announcement = window.notification("3 items")
    announcement.hover()  # or it would leave after some seconds
    expect(announcement.locator(".notification-list-item-message a")).to_have_count(0)
    window.type("Still typing. ")
    expect(window.editor).to_contain_text("Still typing. # Project")
    window.press("Control+s")
    announcement.get_by_role("button", name="Open the sheet").click()

    window = decide(world, code, window)
    verdicts = claude.author.wait_for("Log each retry at DEBUG").news
    assert "Too big a change" in verdicts
    assert "#412 tracks it" in verdicts
    author.wait_until_idle()

    read_the_records(window)
    author.quit()
    window.row("Journal", "project").click()
    expect(window.rendered).to_contain_text("Thanks.")
    window.choose(window.row("Journal", "1 entry"), "Clear the Journal")
    expect(window.row("Journal", "No entries yet")).to_be_visible()
    assert not world.handoff("journal", "read")["entries"]
    window.click_action(window.row("Journal", "project"), "Undo the Last Clear")
    expect(window.row("Journal", "1 entry")).to_be_visible()


def decide(world, code, window):
    expect(window.lens("Submit")).to_contain_text("3 undecided")
    window.expect_cursor(6)
    window.press("Shift+Alt+Y")
    window.expect_cursor(10)
    window.press("Shift+Alt+N")
    window.expect_cursor(13)
    window.press("Shift+Alt+S")
    expect(window.notification("item-3")).to_be_visible()
    window.press("End")
    window.type(" at DEBUG")
    window.go_to_line(11)
    window.press("End")
    window.type(" Too big a change")
    window.go_to_line(12)
    window.type("#412 tracks it")
    window.go_to_line(5)
    window.type("stray words")
    window.expect_problems(1)
    window.picture("sheet")
    window.press("Shift+Home", "Delete")
    window.expect_problems(0)
    expect(window.tab).not_to_contain_class("dirty")

    window = code.open()
    window.show_side_bar()
    window.row("Items", "Next steps").click()
    expect(window.editor).to_contain_text("Too big a change")
    window.click_action(window.row("Items", "Log each retry"), "Accept Item")
    expect(window.editor).to_contain_text("accept [item-3]")
    window.lens("Submit").click()
    expect(window.page.locator(".tab").filter(has_text=".handoff")).to_have_count(0)
    decisions = [item["decision"] for item in world.handoff("items", "show", "B1")["batch"]["items"]]
    assert decisions == ["accept", "reject", "edit"]
    return window


def test_one_sheet_in_two_windows_saves_and_a_settled_one_leaves_the_next_batch_alone(world, code):
    agent = McpClient(world)
    agent.propose("Clean-ups", "Drop the cache", "Rename send")
    first, second = code.open(), code.open(beside=True)
    for window in (first, second):
        window.notification("2 items wait").get_by_role("button", name="Open the sheet").click()
        expect(window.lens("Submit")).to_contain_text("2 undecided")
    for window, other, line, note in ((first, second, 7, "It is hit"), (second, first, 10, "It is public")):
        window.go_to_line(line)
        window.press("End")
        window.type(f" {note}")
        expect(other.editor).to_contain_text(note)
        for each in (window, other):
            expect(each.tab).not_to_contain_class("dirty")
            expect(each.notification("Failed to save")).to_have_count(0)

    world.handoff("items", "decide", "--accept-all", "--submit")
    agent.propose("Migration", "Drop the table")
    second.show_side_bar()
    second.row("Items", "B1: Clean-ups").click()
    expect(second.editor).to_contain_text("B1 was submitted")
    second.editor.click()
    second.press("Shift+Alt+Y")
    expect(second.notification("B1 is no longer waiting")).to_be_visible()
    assert world.handoff("items", "show", "B2")["batch"]["undecided"] == 1


def read_the_records(window):
    expect(window.row("Auto-review", "print(1)")).to_contain_text("allow")
    window.row("Auto-review", "rm -rf").click()
    expect(window.rendered).to_contain_text("It deletes files that nobody named.")
    expect(window.rendered.locator("details:not([open])")).to_have_count(3)
    expect(window.rendered).to_contain_text('"command": "rm -rf ../build"')
    window.picture("record")

    window.click_action(window.view("Auto-review"), "Filter")
    window.tick("deny")
    expect(window.row("Auto-review", "print(1)")).to_have_count(0)
    expect(window.row("Auto-review", "rm -rf")).to_be_visible()
    expect(window.view("Auto-review").locator(".pane-header")).to_contain_text("deny")
