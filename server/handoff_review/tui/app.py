"""The application: a stack of views, the bars around the top one, and where each key goes."""

import asyncio
import os
import signal
import subprocess
import sys
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from rich.cells import cell_len
from textual import events
from textual.app import App, ComposeResult
from textual.message import Message
from textual.strip import Strip

from handoff_review.relay.channel import Channel
from handoff_review.text.i18n import _
from handoff_review.text.markup import printable
from handoff_review.tui.batch import BatchView
from handoff_review.tui.hub_client import HubClient, Json, Refused
from handoff_review.tui.lists import InboxView, TreeView, keys_page
from handoff_review.tui.palette import DARK, LIGHT, PLAIN, Palette, Piece
from handoff_review.tui.review import ReviewView
from handoff_review.tui.view import Page, Step, View
from handoff_review.tui.widgets import Lines, TextBox

_SIDEBAR_FROM = 110  # columns
_ANSWER_LINES = 6
_MESSAGE_LINES = 5
_QUIT_SECONDS = 1  # how long a key that quits waits behind one that gets no answer


class HandoffApp(App[None], inherit_bindings=False):
    ENABLE_COMMAND_PALETTE = False
    ALLOW_SELECT = False
    CSS = f"#frame {{ height: 1fr; }} #answer {{ height: {_ANSWER_LINES}; padding: 0 1; }}"

    def __init__(self, channel: Channel) -> None:
        super().__init__(ansi_color=bool(os.environ.get("NO_COLOR")))  # Else Textual paints in greys.
        light = os.environ.get("COLORFGBG", "").rpartition(";")[2] in ("7", "15")
        self.palette = Palette(DARK)
        self._set_colours(light)
        self._channel, self._stale = channel, asyncio.Event()
        self.hub = HubClient(self._stale.set)
        self.views: list[View] = [InboxView(self, "")]
        self._frame = Lines(self._draw, "frame")
        self._message: Piece = ("", "")
        self._buttons: list[Json] = []
        self._box: TextBox | None = None
        self._drafts: dict[str, str] = {}  # what was typed and not sent, by question
        self._searched = ""
        self._above: list[Strip] = []
        self._below: list[Strip] = []
        self._side = 0  # the sidebar's width
        self._last_typed: events.Key | None = None  # until it is taken
        self._keys_taken = 0
        self._is_quitting = False

    @property
    def view(self) -> View:
        return self.views[-1]

    def compose(self) -> ComposeResult:
        yield self._frame

    async def on_mount(self) -> None:
        for number in (signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
            asyncio.get_running_loop().add_signal_handler(number, self._quit, 128 + number)
        self.run_worker(self.hub.stay_connected(self._channel))
        await self.hub.connected.wait()
        with self._showing_refusals():
            start = await self.hub.ask("start")
            self.view.workspace = start["workspace"]
            await (self.open(start) if start["kind"] else self.view.refresh())
        self.run_worker(self._follow_hub())

    async def _follow_hub(self) -> None:
        while await self._stale.wait():
            self._stale.clear()
            with self._showing_refusals():
                if self.hub.connected.is_set():
                    await self.view.refresh()

    # Drawing.

    def _set_colours(self, light: bool) -> None:
        self.palette = Palette(PLAIN if os.environ.get("NO_COLOR") else LIGHT if light else DARK)
        self.theme = "textual-light" if light else "textual-dark"

    def _toggle_colours(self) -> None:
        self._set_colours(self.palette.mode != LIGHT)
        for view in self.views:
            view.lay_out()

    def _repaint(self) -> None:
        view, line, (width, height) = self.view, self.palette.line, self.size
        state = view.state if self.hub.connected.is_set() else _("reconnecting…")
        title = (
            (f" {os.path.basename(view.workspace)}  ", "accent"),
            (f"{state}  " if state else "", view.tone),
        )
        self._above = [line(width, *title, (view.title, "bold"), on="bar")]
        self._above += self._wrapped(view.alert, f"panel {view.tone}")
        buttons = "".join(f"  [{n}] {each['title']}" for n, each in enumerate(self._buttons, 1))
        self._below = [*self._wrapped(self._message[0] + buttons, f"panel {self._message[1]}"), self._hints()]
        rows = max(height - len(self._above) - len(self._below) - (_ANSWER_LINES if self._box else 0), 2)
        self._side = min(width // 4 + 2, 46) if view.sidebar and width >= _SIDEBAR_FROM else 0
        if view.sidebar:
            view.sidebar.width, view.sidebar.height = self._side, rows
        was, view.width, view.height = view.width, width - self._side, rows - (view.heading() is not None)
        if was != view.width:
            view.lay_out()
        self._frame.refresh()

    def _wrapped(self, text: str, on: str) -> list[Strip]:
        lines = self.palette.wrapped(text, self.size.width - 1, on)[:_MESSAGE_LINES] if text else []
        return [Strip.join([self.palette.line(1, on=on), each]) for each in lines]

    def _hints(self) -> Strip:
        pieces: list[Piece] = [(f" {self._box.title} ", "bold")] if self._box else []
        typing = [("enter", _("done")), ("ctrl+j", _("new line")), ("esc", _("cancel"))]
        last = "" if self._box else f"? {_('keys')} "
        room = self.size.width - cell_len(last) - sum(cell_len(text) for text, _style in pieces)
        for key, meaning in typing if self._box else self.view.hints():
            if (room := room - cell_len(f" {key} {meaning} ")) >= 0:
                pieces += [(f" {key} ", "accent"), (f"{meaning} ", "")]
        return self.palette.line(self.size.width, *pieces, right=(last, "accent"), on="bar")

    def _draw(self, y: int) -> Strip:
        view, row, plain = self.view, y - len(self._above), self.palette.style("")
        from_bottom = y - self._frame.size.height
        if row < 0 or from_bottom >= -len(self._below):
            strip = self._above[y] if row < 0 else self._below[from_bottom]
            return strip.adjust_cell_length(self.size.width, plain)
        heading = view.heading()
        strip = heading if heading and row == 0 else _row(view, row - (heading is not None))
        strips = [strip.adjust_cell_length(view.width, plain)]
        if self._side and view.sidebar:
            strips.insert(
                0, _row(view.sidebar, row).adjust_cell_length(self._side, self.palette.style("panel"))
            )
        return Strip.join(strips)

    # Input.

    def post_message(self, message: Message) -> bool:
        """Keys are seen here as they are typed, even while an earlier one waits for the hub."""
        if isinstance(message, events.Key):
            self._last_typed = message
            if message.key in ("q", "ctrl+c", "ctrl+q"):
                self._quit_if_held_up(message)
        return super().post_message(message)

    def _quit_if_held_up(self, key: events.Key, taken: int | None = None) -> None:
        """A `q` that more keys follow, or that a text box would get, is a letter."""
        if key is not self._last_typed or (key.key == "q" and self._box):
            return
        if taken == self._keys_taken:
            self._quit()
        else:
            asyncio.get_running_loop().call_later(_QUIT_SECONDS, self._quit_if_held_up, key, self._keys_taken)

    def _quit(self, code: int = 0) -> None:
        self._is_quitting = True
        self.hub.give_up()
        self.exit(return_code=code)

    async def on_event(self, event: events.Event) -> None:
        """Each key is finished before the next is read, so keys typed ahead mean what they would have."""
        if isinstance(event, events.Key | events.Paste) and not event.is_forwarded:
            with self._showing_refusals():
                if isinstance(event, events.Key):
                    await self._press(event)
                elif self._box:  # Pasted text is never taken for keys.
                    self._box.insert(printable(event.text.replace("\r\n", "\n").replace("\r", "\n")))
            return
        await super().on_event(event)
        if isinstance(event, events.Resize):
            self._repaint()

    async def _press(self, event: events.Key) -> None:
        if self._is_quitting:
            return
        self._keys_taken += 1
        if event is self._last_typed:
            self._last_typed = None
        key = event.character if event.is_printable and event.key != "space" else event.key
        buttons, self._buttons, self._message = self._buttons, [], ("", "")
        if self._box:
            await self._type(self._box, event)
            return
        steps = self._keys() | {
            str(n): partial(self.perform, each["command"], **each["arguments"])
            for n, each in enumerate(buttons, 1)
        }
        step = next((step for keys, step in reversed(steps.items()) if key in keys.split()), None)
        if step and (work := step()):
            await work

    def _keys(self) -> dict[str, Step]:
        workspace = self.view.workspace
        everywhere: dict[str, Step] = {
            "ctrl+c ctrl+q": self._quit,
            "ctrl+z": self.action_suspend_process,
            "q": lambda: (
                self.back() if self.views[2:] or isinstance(self.view, Page | TreeView) else self._quit()
            ),
            "escape": self.back,
            "i": partial(self.back, len(self.views)),
            "t": self._toggle_colours,
            "?": lambda: self.show(keys_page(self, workspace)),
            "L": lambda: self.show(TreeView(self, workspace, _("Records"), "records")),
            "J": lambda: self.show(TreeView(self, workspace, _("Journal"), "journal")),
            "/": lambda: self.prompt(_("Search"), self._search),
            "N": lambda: self._search(self._searched),
        }
        return everywhere | self.view.keys()

    async def _search(self, words: str) -> None:
        self._searched = words
        if words:
            await self.view.search(words)

    async def _type(self, box: TextBox, event: events.Key) -> None:
        """The box closes only once its text is taken, so a refusal or a stopped hub loses nothing."""
        if event.key == "enter":
            await box.done(box.area.text)
            self._drafts.pop(box.draft, None)
        elif event.key in ("escape", "ctrl+c"):
            self._drafts[box.draft] = box.area.text
        else:
            await box.press(event)
            return
        self._box = None
        await box.area.remove()

    def _under(self, event: events.MouseEvent) -> tuple[View, int]:
        """The view under the mouse, and which of its rows in sight."""
        view, row = self.view, int(event.screen_y) - len(self._above)
        if view.sidebar and event.screen_x < self._side:
            return view.sidebar, row
        return view, row - (view.heading() is not None)

    async def on_click(self, event: events.Click) -> None:
        view, row = self._under(event)
        if not self._box and 0 <= row < min(view.height, len(view) - view.top):
            with self._showing_refusals():
                await view.click(view.top + row)

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._under(event)[0].scroll(3)
        self._repaint()

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._under(event)[0].scroll(-3)
        self._repaint()

    # What views may ask for: see `Shell`.

    @contextmanager
    def _showing_refusals(self) -> Iterator[None]:
        try:
            yield
        except Refused as refused:
            self._message, self._buttons = (str(refused), "bad"), refused.buttons[:9]
        self._repaint()

    async def show(self, view: View, *, replace: bool = False) -> None:
        self.views[len(self.views) - replace :] = [view]
        self._repaint()
        view.lay_out()
        await view.refresh()

    async def open(self, subject: Json, *, replace: bool = False) -> None:
        await self.show(
            (BatchView if subject["kind"] == "batch" else ReviewView)(self, subject), replace=replace
        )

    def back(self, steps: int = 1) -> None:
        del self.views[max(len(self.views) - steps, 1) :]
        self._stale.set()

    def say(self, text: str, tone: str = "") -> None:
        self._message = text, tone

    def spawn(self, work: Awaitable[object]) -> None:
        async def run() -> None:
            with self._showing_refusals():
                await work

        self.run_worker(run())

    async def prompt(
        self, title: str, done: Callable[[str], Awaitable[object]], value: str = "", *, about: str = ""
    ) -> None:
        draft = f"{about} {title}"
        self._box = box = TextBox(title, self._drafts.get(draft) or value, done, draft)
        await self.mount(box.area)
        box.area.move_cursor(box.area.document.end)
        self.set_focus(box.area)

    async def perform(self, command: str, **arguments: Any) -> None:
        view = self.view
        if asked := arguments.pop("ask", None):
            await self.prompt(
                f"handoff {command} --{asked[0]}",
                lambda text: self.perform(command, **arguments | {asked[0]: text}),
            )
        elif missing := next((name for name in _NEEDED.get(command, ()) if name not in arguments), None):
            await self.perform(command, ask=[missing], **arguments)
        elif command == "open":  # The agent needs the terminal.
            named = [arguments.get("who", "reviewer"), f"--review={arguments.get('review', '')}"]
            self.run_outside([os.path.abspath(sys.argv[0]), "open", *named], view.workspace)
        else:
            self.say(_("Working…"), "muted")
            self._repaint()
            shown = {"format": "markdown"} if command == "show" else {}
            result = await self.hub.ask(
                "run", command=command, arguments=arguments | shown, workspace=view.workspace
            )
            await self._present(command, arguments, result)

    async def _present(self, command: str, arguments: Json, result: Json) -> None:
        view = self.view
        self.say("")
        if command == "show" or arguments.get("print"):
            await self.show(
                Page(self, view.workspace, view.title, result["text"], markdown=command == "show")
            )
            return
        self.say(result["message"], "good")
        if result["review"] and isinstance(view, ReviewView) and result["review"] != view.subject["id"]:
            await self.open(
                {"kind": "review", "id": result["review"], "workspace": view.workspace}, replace=True
            )
        self._stale.set()

    def run_outside(self, command: Sequence[str], cwd: str) -> None:
        fault = None
        with self.suspend():
            # Ctrl-C is for the program. A handler, unlike SIG_IGN, isn't inherited.
            loop = asyncio.get_running_loop()
            loop.add_signal_handler(signal.SIGINT, lambda: None)
            try:
                if subprocess.run(command, cwd=cwd, check=False).returncode > 0:
                    os.write(1, _("Press Enter to go back.").encode())  # Our screen would hide what it said.
                    os.read(0, 4096)
            except OSError as error:
                fault = f"{command[0]}: {error.strerror}"
        loop.call_later(1, loop.add_signal_handler, signal.SIGINT, self._quit, 130)
        self._stale.set()
        if fault:
            raise Refused(fault)


_NEEDED = {"ask": ("text",), "severity": ("severity",)}  # what a button leaves for the person to type


def _row(view: View, row: int) -> Strip:
    return view.draw(view.top + row) if view.top + row < len(view) else Strip([])
