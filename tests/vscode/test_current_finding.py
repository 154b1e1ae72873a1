"""The keys and threads of a review of real size, in a small window."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.long_review import review_the_shop

pytestmark = pytest.mark.timeout(600)


def stored(world, finding: dict) -> dict:
    return next(each for each in world.handoff("status")["review"]["findings"] if each["id"] == finding["id"])


def expect_current(window, finding: dict):
    """Marked, alone, and on the screen from its header to its fix."""
    thread = window.thread(f"▶ {finding['id']} ·")
    expect(thread.locator(".head")).to_be_in_viewport(ratio=0.9)
    expect(window.thread("")).to_have_count(1)
    if finding["suggestion"]:
        expect(thread.locator(".monaco-tokenized-source").filter(has_text="checked")).to_be_in_viewport(
            ratio=0.9
        )
    expect(window.page.locator(".sidebar .monaco-list-row.selected")).to_contain_text(
        re.compile(f"▶ .*{finding['title']}")
    )
    return thread


def test_keys_act_on_the_finding_in_view(world, code):
    findings = review_the_shop(world)
    window = code.open()
    window.page.set_viewport_size({"width": 1280, "height": 720})
    window.show_side_bar()
    window.page.mouse.move(640, 0)  # off the side bar, whose tooltip would cover a row
    window.expect_problems(12)
    for number, finding in enumerate(findings):
        window.press("Shift+Alt+J")
        expect_current(window, finding)
        window.picture(f"current-{number}")

    hurry_in_a_busy_window(window, findings)
    correct_a_wrong_key(world, window, *findings[:3])
    rule_with_notes(world, window, *findings[2:6])
    apply_a_fix(world, window, findings[5])
    add_and_delete_a_finding(world, window)


def hurry_in_a_busy_window(window, findings):
    """The window then reports a thread as opened after we have gone on to the next and folded it."""
    for start, pause in ((0, 90), (4, 150), (8, 220)):
        for _ in range(4):
            window.press("Shift+Alt+J")
            window.page.wait_for_timeout(pause)
            window.page.evaluate("for (const end = Date.now() + 250; Date.now() < end; );")
        expect_current(window, findings[start + 3])


def correct_a_wrong_key(world, window, first, second, third):
    window.row("Reviews", first["title"]).click()
    thread = expect_current(window, first)
    expect(thread.locator("table td code")).to_have_text("2 | 3")
    expect(thread.locator("li .monaco-tokenized-source")).to_contain_text("checkout(order")
    window.press("Shift+Alt+N")
    expect_current(window, second)
    window.press("Shift+Alt+K")
    expect(window.thread(f"▶ {first['id']} · blocker · rejected")).to_be_in_viewport()
    window.picture("returned")
    window.press("Shift+Alt+U")
    expect(window.lens(f"▶ {first['id']} · blocker · undecided")).to_be_visible()

    expect_current(window, first).locator(".comment-body").first.click(position={"x": 5, "y": 5})
    window.press("Shift+Alt+Y")
    expect_current(window, second)
    window.page.locator(".sidebar .monaco-list").first.focus()
    window.press("Shift+Alt+Y")
    expect_current(window, third)
    assert [stored(world, each)["verdict"] for each in (first, second, third)] == [
        "accept",
        "accept",
        "pending",
    ]


def rule_with_notes(world, window, by_button, by_key, edited, following):
    def draft(finding: dict, text: str):
        thread = expect_current(window, finding)
        thread.locator(".review-thread-reply-button").dispatch_event("click")
        expect(thread.locator(".monaco-editor.focused")).to_have_count(1)
        window.type(text)
        expect(thread).to_contain_text(text)
        return thread

    tick = draft(by_button, "Lock the ledger").locator(".head").get_by_role("button", name="Accept")
    tick.dispatch_event("click")  # The box has scrolled it out of the window.
    world.wait_until(lambda: stored(world, by_button)["note"] == "Lock the ledger")
    window.press("Shift+Alt+J")
    draft(by_key, "They are decimals")
    window.press("Shift+Alt+N")
    thread = expect_current(window, edited)
    assert [stored(world, by_key)[field] for field in ("verdict", "note")] == ["reject", "They are decimals"]

    window.press("Shift+Alt+E")
    expect(thread.locator(".edit-textarea .monaco-editor.focused")).to_be_visible()
    expect(thread.locator(".edit-textarea .cursor")).to_be_in_viewport()
    window.picture("editing")
    window.press("Control+End")
    window.type("\n\nConvert first.")
    window.press("Control+Enter")
    expect_current(window, following)
    assert stored(world, edited)["detail"] == f"{edited['detail']}\n\nConvert first."


def apply_a_fix(world, window, finding):
    window.press("ArrowUp", "End")
    window.type("  # unsaved")
    window.lens("Preview fix").click()
    expect(window.editor.locator(".editor.modified")).to_contain_text(re.compile(r"#\sunsaved.*#\schecked"))
    window.picture("preview")
    window.notification("Suggested fix").get_by_role("button", name="Apply fix").click()
    expect(expect_current(window, finding)).to_contain_text("Applied fix")
    expect(window.page.locator(".tab").filter(has_text="Suggested fix")).to_have_count(0)
    assert "has applied the suggested fix" in world.handoff("feedback", "--print")["text"]


def add_and_delete_a_finding(world, window):
    window.go_to_line(30)
    window.command("Comments: Add Comment on Current Selection")
    expect(window.thread("Start discussion").locator(".monaco-editor.focused")).to_be_visible()
    window.type("Split this module")
    expect(window.thread("Start discussion").get_by_role("button", name="Add Finding")).to_be_enabled()
    window.press("Control+Enter")
    own, thread = {"id": "F13"}, window.thread("F13 ·")
    thread.locator(".review-thread-reply-button").click()
    window.type("By step")
    expect(thread.get_by_role("button", name="Add Note")).to_be_enabled()
    window.press("Control+Enter")
    world.wait_until(lambda: stored(world, own)["note"] == "By step")
    assert stored(world, own)["verdict"] == "accept"
    window.picture("own")
    thread.get_by_role("button", name="Severity").click()
    window.pick("nit")
    expect(thread).to_contain_text("F13 · nit")
    thread.get_by_role("button", name="Delete").click()
    expect(thread).to_have_count(0)
    assert "Split this module" not in world.handoff("feedback", "--print")["text"]
