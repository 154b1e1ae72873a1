"""A VS Code window, used as a person uses it."""

import os
import re
from pathlib import Path

from playwright.sync_api import Locator, Page, expect
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.support.waiting import PATIENCE, wait_until

expect.set_options(timeout=PATIENCE * 1000)

# Set it to a folder to keep a picture of each scene, and of the window when a test ends.
PICTURES = os.environ.get("HANDOFF_TEST_PICTURES")

Text = str | re.Pattern[str]


class Workbench:
    def __init__(self, page: Page) -> None:
        self.page = page
        self.quick_input = page.locator(".quick-input-widget")
        self.choices = self.quick_input.locator(".monaco-list-row")
        self.status = page.locator('.statusbar-item[id$="handoff.status"]')
        self.glance = page.locator(".statusbar .left-items")  # where a routine message shows for a moment
        self.tab = page.locator(".editor-group-container.active .tab.active")
        self.editor = page.locator(".editor-group-container.active .editor-container")
        # A report, record or journal, rendered.
        self.rendered = (
            page.frame_locator("iframe.webview.ready:visible").frame_locator("#active-frame").locator("main")
        )
        self.dialog = page.locator(".monaco-dialog-box")

    # The keyboard.

    def press(self, *keys: str) -> None:
        for key in keys:
            self.page.keyboard.press(key)

    def type(self, text: str) -> None:
        self.page.keyboard.insert_text(text)

    def search(self, text: str, label: str) -> Locator:
        """The picker's rows once one has that label. It never adds a command or a file that comes later."""

        def offered() -> bool:
            self.press("F1")
            try:
                self.quick_input.locator("input[type=text]").fill(text, timeout=5000)
                self.choices.filter(has_text=label).first.wait_for(timeout=5000)
            except PlaywrightTimeout:
                self.press("Escape")
                return False
            return True

        wait_until(offered, f"{label!r} to be offered")
        return self.choices

    def command(self, title: str) -> None:
        self.search(f">{title}", title)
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

    def tick(self, *labels: Text) -> None:
        """In a picker that takes several."""
        for label in labels:
            self.move_to(label)
            self.press("Space")
            expect(self.choices.filter(has_text=label).first).to_have_attribute("aria-checked", "true")
        self.press("Enter")

    def answer(self, prompt: Text, text: str) -> None:
        expect(self.quick_input).to_contain_text(prompt)
        expect(self.quick_input).to_be_visible()
        self.quick_input.locator("input[type=text]").fill(text)
        self.press("Enter")

    def open_file(self, name: str) -> None:
        self.search(name, Path(name).name)
        self.pick(Path(name).name)
        self.expect_editing(name)

    def expect_editing(self, name: str) -> None:
        """A tab shows a while before its editor takes keys."""
        editor = f'.editor-instance > .monaco-editor.focused[data-uri$="/{name}"]'
        expect(self.editor.locator(editor)).to_be_visible()

    # What is on the screen.

    def show_side_bar(self) -> None:
        self.page.locator(".activitybar").get_by_role("tab", name="Handoff Review").click()

    def view(self, title: str) -> Locator:
        """One of the side bar's, unfolded."""
        header = self.page.locator(f'.sidebar .pane-header:has(h3:text-is("{title}"))')
        if header.get_attribute("aria-expanded") == "false":
            header.click(position={"x": 10, "y": 10})
        return self.page.locator(".sidebar .pane").filter(has=self.page.locator(f'h3:text-is("{title}")'))

    def row(self, view: str, text: Text) -> Locator:
        return self.view(view).get_by_role("treeitem").filter(has_text=text).first

    def choose(self, row: Locator, title: str) -> None:
        """From a row's context menu."""
        row.click(button="right")
        entry = self.page.get_by_role("menuitem", name=title)
        entry.hover()
        expect(entry).to_be_focused()
        self.press("Enter")

    def click_action(self, holder: Locator, title: Text) -> None:
        """A button that a row or a view shows under the mouse."""

        def in_reach() -> bool:
            holder.hover()
            try:
                holder.get_by_role("button", name=title).first.click(timeout=3000, trial=True)
            except PlaywrightTimeout:
                return False  # The row moved from under the mouse.
            return True

        wait_until(in_reach, f"the button {title!r}")
        holder.get_by_role("button", name=title).first.click()

    def lens(self, title: Text) -> Locator:
        return self.editor.locator(".codelens-decoration a:visible").filter(has_text=title)

    def thread(self, text: Text) -> Locator:
        return self.editor.locator(".review-widget:visible").filter(has_text=text)

    def reply(self, thread: Locator, text: str, button: str) -> None:
        thread.locator(".review-thread-reply-button").click()
        self.type(text)
        thread.get_by_role("button", name=button).click()

    def notification(self, text: Text) -> Locator:
        return self.page.locator(".notification-list-item:visible").filter(has_text=text)

    def setting(self, key: str) -> Locator:
        """Its box in the Settings editor, which must be open."""
        settings = self.page.locator(".settings-editor")
        settings.locator(".suggest-input-container").click()
        self.press("Control+a")
        self.type(f"@id:{key}")
        expect(settings.locator(".setting-item-contents")).to_have_count(1)
        return settings.locator(f'.setting-item-contents[data-key="{key}"] input')

    def set_setting(self, key: str, value: str) -> None:
        self.setting(key).fill(value)

    def dismiss(self, text: Text) -> None:
        """That notification, once it has come, and any others."""
        expect(self.notification(text)).to_have_count(1)
        self.command("Notifications: Clear All Notifications")

    def go_to_line(self, line: int) -> None:
        self.press("Control+g")
        self.answer("line", f":{line}")
        self.expect_cursor(line)

    def expect_cursor(self, line: int) -> None:
        expect(self.page.locator('[id="status.editor.selection"]')).to_contain_text(f"Ln {line},")

    def expect_problems(self, count: int) -> None:
        """As the status bar has them, whatever their severity."""
        item = self.page.locator('[id="status.problems"]')
        wait_until(lambda: sum(map(int, item.inner_text().split())) == count, item.inner_text)

    def clipboard(self) -> str:
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        return self.page.evaluate("navigator.clipboard.readText()")

    def picture(self, name: str) -> None:
        if PICTURES:
            self.page.screenshot(path=Path(PICTURES, f"{name}.png"))

    def describe(self) -> str:
        self.picture("last-" + os.environ.get("PYTEST_CURRENT_TEST", "").partition("::test_")[2][:9])
        return f"--- the window\n{self.page.locator('body').inner_text()[:5000]}"
