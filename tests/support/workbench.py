"""A VS Code window, used as a person uses it."""

import os
import re
from pathlib import Path

from playwright.sync_api import Locator, Page, expect

from tests.support.waiting import PATIENCE

expect.set_options(timeout=PATIENCE * 1000)

# Set it to a folder to keep a picture of each scene, and of the window when a test fails.
PICTURES = os.environ.get("HANDOFF_TEST_PICTURES")

Text = str | re.Pattern[str]


class Workbench:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.quick_input = page.locator(".quick-input-widget")
        self.choices = self.quick_input.locator(".monaco-list-row")
        self.status = page.locator('.statusbar-item[id$="handoff.status"]')
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.editor = page.locator(".editor-group-container.active .editor-container")
        self.dialog = page.locator(".monaco-dialog-box")

    # The keyboard.

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text: str) -> None:
        self.page.keyboard.insert_text(text)

    def search_commands(self, text: str) -> Locator:
        self.press("F1")
        self.quick_input.locator("input[type=text]").fill(f">{text}")
        return self.choices

    def command(self, title: str) -> None:
        self.search_commands(title)
        self.pick(title)

    def pick(self, label: Text) -> None:
        """Move down the open picker to this row, and take it."""
        self.move_to(label)
        self.press("Enter")

    def move_to(self, label: Text) -> None:
        wanted = self.choices.filter(has_text=label).first
        expect(wanted).to_be_visible()
        for _ in range(30):
            if "focused" in (wanted.get_attribute("class") or ""):
                return
            self.press("ArrowDown")
        raise AssertionError(f"Couldn't reach {label!r} in {self.choices.all_inner_texts()}")

    def answer(self, prompt: Text, text: str) -> None:
        expect(self.quick_input).to_contain_text(prompt)
        expect(self.quick_input).to_be_visible()
        self.quick_input.locator("input[type=text]").fill(text)
        self.press("Enter")

    def open_file(self, name: str) -> None:
        self.press("Control+p")
        self.quick_input.locator("input[type=text]").fill(name)
        self.pick(Path(name).name)
        expect(self.tab).to_contain_text(Path(name).name)

    # What is on the screen.

    def view(self, title: str) -> Locator:
        """One of the side bar's, unfolded."""
        header = self.page.locator(f'.sidebar .pane-header:has(h3:text-is("{title}"))')
        if header.get_attribute("aria-expanded") == "false":
            header.click(position={"x": 10, "y": 10})
        return self.page.locator(".sidebar .pane").filter(has=self.page.locator(f'h3:text-is("{title}")'))

    def row(self, view: str, text: Text) -> Locator:
        return self.view(view).get_by_role("treeitem").filter(has_text=text).first

    def click_action(self, holder: Locator, title: Text) -> None:
        """A button that a row or a view shows under the mouse."""
        holder.hover()
        holder.get_by_role("button", name=title).first.click()

    def lens(self, title: Text) -> Locator:
        return self.editor.locator(".codelens-decoration a:visible").filter(has_text=title)

    def thread(self, text: Text) -> Locator:
        return self.editor.locator(".review-widget:visible").filter(has_text=text)

    def notification(self, text: Text) -> Locator:
        return self.page.locator(".notifications-toasts .notification-list-item").filter(has_text=text)

    def expect_text(self, text: str) -> None:
        """In the active editor, which draws its spaces as no-break ones."""
        expect(self.editor).to_contain_text(text)

    def picture(self, name: str) -> None:
        if PICTURES:
            self.page.screenshot(path=Path(PICTURES, f"{name}.png"))

    def describe(self) -> str:
        self.picture("failure")
        return f"--- the window\n{self.page.locator('body').inner_text()[:5000]}"
