"""What a command's row may ask of a terminal or an editor. `cli/` and `lsp/commands/` implement these."""

from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, Protocol, TypeVar

from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.refusal import Refusal
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Address, Notice, Place, Prompt
from handoff_review.views.terminal.paint import Painter

T = TypeVar("T")


class Interrupted(Exception):
    """The command ends undone: the person pressed Ctrl-C or backed out, or the terminal closed."""


class TerminalUI(Protocol):
    """Printed lines must come from `out` or `err`, which strip escape codes."""

    app: Application
    caller: Caller
    connection: Connection
    as_json: bool
    out: Painter
    err: Painter

    def print(self, *lines: str) -> None: ...

    def warn(self, *lines: str) -> None: ...

    def print_json(self, value: object) -> None: ...

    def show(self, result: Result, draw: Callable[[], Sequence[str]] = list) -> int:
        """Print the result as JSON if that was asked for, else the drawn lines. Returns exit status 0."""

    def refuse(self, refusal: Refusal, alongside: Result | None = None) -> int:
        """Print the refusal. Returns exit status 2."""

    async def ask(self, prompt: str) -> str: ...

    async def unless_interrupted(self, work: Awaitable[T]) -> T: ...

    async def wait(self, done: Callable[[], object], describe: Callable[[], str]) -> None:
        """Wait for an event that makes `done` true, showing progress meanwhile."""


class EditorUI(Protocol):
    """The editor in which a person ran one command."""

    @property
    def app(self) -> Application: ...

    @property
    def caller(self) -> Caller: ...

    @property
    def window(self) -> Window: ...

    @property
    def place(self) -> Place | None:
        """Where the cursor was."""

    @property
    def batch(self) -> str | None:
        """The id of the batch whose sheet is in front. Refused if that sheet has no batch."""

    async def lines(self) -> list[str]:
        """The text of the document at `place`."""

    def make_current(self, finding: str) -> None: ...

    async def findings_meant(self) -> list[Mark]:
        """The current finding, or else those at the cursor."""

    async def ask(self, prompt: Prompt) -> Any:
        """Text, a choice's id, or a list of ids. If the person backs out, the command ends silently."""

    def say(self, notice: Notice, *, routine: bool = False) -> None: ...

    async def tell(self, text: str, *, routine: bool = False) -> None:
        """Show one line as a message, and more as a document."""

    async def show(self, place: Place) -> None: ...

    async def show_text(self, name: str, text: str) -> None: ...

    async def show_overview(self) -> None: ...

    async def show_changes(self, changes: Address) -> None: ...

    async def show_sheet(self, batch: str) -> None: ...

    async def apply_fix(self, mark: Mark) -> bool:
        """Make a suggested fix in the file's buffer. False if the file isn't open."""

    async def edit_in_thread(self, mark: Mark) -> bool:
        """Turn the finding's thread into a text box. False if this editor has no threads."""

    async def keep_fix(self, mark: Mark) -> bool:
        """Close a fix's preview and save its file. False if the person has to save it."""

    def run_in_terminal(self, title: str, command: Sequence[str], cwd: str) -> bool:
        """False if this editor can't open a terminal."""

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run `work` in the background for as long as the editor is connected."""
