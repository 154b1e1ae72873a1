"""The parts of the screen."""

from collections.abc import Awaitable, Callable

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.binding import Binding
from textual.strip import Strip
from textual.widget import Widget


class Lines(Widget):
    """Draws whatever its function gives for each line."""

    ALLOW_SELECT = False

    def __init__(self, line: Callable[[int], Strip], id: str) -> None:
        super().__init__(id=id)
        self._line = line

    def render_line(self, y: int) -> Strip:
        # Textual's filter for NO_COLOR fails on a segment that has no style.
        return Strip([Segment(text, style or Style.null()) for text, style, _control in self._line(y)])


class TextBox:
    """A question and its answer. Keys are applied here and now, so that fast typing keeps its order."""

    def __init__(self, title: str, value: str, done: Callable[[str], Awaitable[object]], draft: str) -> None:
        from textual.widgets import TextArea  # It takes long to import, and the first frame has none.

        self.title, self.done, self.draft = title, done, draft
        self.area = TextArea(value, id="answer", compact=True, highlight_cursor_line=False)
        self.area.cursor_blink = False
        bindings = Binding.make_bindings(TextArea.BINDINGS)
        self._actions = {each.key: each.action for each in bindings}

    def insert(self, text: str) -> None:
        self.area.replace(text, *self.area.selection, maintain_selection_offset=False)

    async def press(self, key: events.Key) -> None:
        if key.key in ("ctrl+j", "shift+enter", "alt+enter"):
            self.insert("\n")
        elif key.is_printable and key.character:
            self.insert(key.character)
        elif action := self._actions.get(key.key):
            await self.area.run_action(action)
