"""Rendered records, journals and reports, and Settings beside a config file that changes."""

import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.judgements import judged, send

pytestmark = pytest.mark.timeout(600)

COMMAND = "find . -name '*.pyc' | xargs rm"


def test_pages_open_rendered_and_settings_follow_the_file(world, code):
    for number in range(8):
        world.handoff("journal", "append", "Moved `send()` to a queue. " * 8, "--title", f"Step {number}")
    world.write("merge.py", "<<<<<<< ours\na = 1\n=======\na = 2\n>>>>>>> theirs\n")
    world.handoff("review", "--base", "HEAD")
    window = code.open()
    window.show_side_bar()
    window.clipboard()
    send(world, judged(world, "c1", COMMAND, "It deletes files that **nobody** named."))

    record = window.row("Auto-review", "find .")
    record.click()
    expect(window.tab).to_contain_text("Bash (auto): deny")
    expect(window.rendered.locator("strong").first).to_have_text("nobody")
    window.rendered.get_by_role("button", name="Copy").nth(1).click()
    world.wait_until(lambda: window.clipboard().startswith("{"))
    window.click_action(record, "Copy the Command")
    world.wait_until(lambda: window.clipboard() == COMMAND, window.clipboard)

    window.command("Handoff: Show Report")
    expect(window.tab).to_contain_text("Review R1 · round 1")
    world.handoff("reject", "F1")
    expect(window.rendered.locator("h2").first).to_have_text("Settled")

    use_the_journal(window)
    change_settings(world, window)


def use_the_journal(window):
    window.view("Auto-review").locator(".pane-header").click(position={"x": 10, "y": 10})
    for title in ("Step 4", "Step 7"):
        window.row("Journal", title).click()
        expect(window.rendered.locator("h2.target")).to_have_text(title)
        expect(window.rendered.locator("h2.target")).to_be_in_viewport()
    window.click_action(window.view("Journal").locator(".pane-header"), "Add a Note")
    window.answer("next session", "Staging is down")
    expect(window.rendered).to_contain_text("Staging is down")
    window.choose(window.row("Journal", "Staging is down"), "Remove This Entry")
    expect(window.rendered).not_to_contain_text("Staging is down")
    window.notification("Cleared 1 entry").get_by_role("button", name="Undo").click()
    expect(window.rendered).to_contain_text("Staging is down")


def change_settings(world, window):
    file = world.handoff_home / "config.toml"
    window.command("Handoff: Open Settings")
    window.setting("handoff.review.reviewers")
    listed = window.page.locator(".settings-editor .setting-list-row")

    def add(name: str) -> None:
        window.page.locator(".settings-editor").get_by_role("button", name="Add Item").click()
        window.page.locator(".setting-list-edit-row input").fill(name)
        window.press("Enter")

    file.write_text('[review]\nreviewers = ["codex"]\n')
    expect(listed).to_have_text(["codex"])
    add("claud")
    expect(window.notification("Did you mean claude?")).to_be_visible()
    expect(listed).to_have_text(["codex"])
    add("claude")
    world.wait_until(
        lambda: tomllib.loads(file.read_text()) == {"review": {"reviewers": ["codex", "claude"]}}
    )

    window.set_setting("handoff.lab.timeoutSeconds", "7")
    world.wait_until(lambda: tomllib.loads(file.read_text()).get("lab") == {"timeout_seconds": 7})

    file.write_text('[review]\nreviewers = ["codex"]\nmax_rounds = "many"\n')
    window.expect_problems(1)
    window.command("Handoff: Open config.toml")
    window.expect_editing("config.toml")
    window.expect_cursor(3)
    window.picture("broken-config")
