"""A row of the command table. It holds all that is particular to one command, for every front end."""

import json
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any, Generic, Literal, TypeVar

from handoff_review.commands.application import Application
from handoff_review.commands.front_ends import EditorUI, TerminalUI
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.runtime.arguments import Arguments, Result
from handoff_review.sessions.callers import Caller
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Prompt
from handoff_review.views.terminal.paint import Painter

A = TypeVar("A", bound=Arguments)
R = TypeVar("R", bound=Result)
S = TypeVar("S")
T = TypeVar("T")
U = TypeVar("U")

# Arguments that haven't been validated yet, and may be incomplete.
RawArguments = dict[str, Any]
# How a result is shown. In a terminal, it returns the exit status.
InTerminal = Callable[[TerminalUI, A, R], Awaitable[int]]
InEditor = Callable[[EditorUI, A, R], Awaitable[None]]


@dataclass(frozen=True)
class EditorState:
    """What an editor is looking at, which decides the commands that it offers."""

    reviews: Sequence[ReviewStatus]  # the ones that a command could mean
    has_findings: bool
    has_fixes: bool
    has_session: bool
    has_batches: bool


@dataclass(frozen=True)
class FindingArgument:
    """The argument that names a finding. An editor uses the one at the cursor, or asks which."""

    name: str
    fits: Callable[[Mark], bool] = lambda mark: mark.finding.status == "open"
    optional: bool = False
    unless: tuple[str, ...] = ()  # options that choose the findings instead


@dataclass(frozen=True)
class FromText:
    """Annotates an argument that needs converting when it is typed rather than sent as JSON."""

    convert: Callable[[str], object]


def always(_value: object) -> bool:
    return True


def any_review(test: Callable[[ReviewStatus], bool] = always) -> Callable[[EditorState], bool]:
    return lambda state: any(map(test, state.reviews))


async def print_sentence(terminal: TerminalUI, _asked: Arguments, result: Result) -> int:
    return terminal.show(result, lambda: terminal.out.prose(result.sentence()))


def drawn_by(draw: Callable[[Painter, R], Sequence[str]]) -> InTerminal[Arguments, R]:
    """The `in_terminal` of a command that only prints its result."""

    async def present(terminal: TerminalUI, _asked: Arguments, result: R) -> int:
        return terminal.show(result, lambda: draw(terminal.out, result))

    return present


async def say_sentence(editor: EditorUI, _asked: Arguments, result: Result) -> None:
    await editor.tell(result.sentence() or json.dumps(result.as_json(), indent=2, ensure_ascii=False))


async def say_in_passing(editor: EditorUI, _asked: Arguments, result: Result) -> None:
    await editor.tell(result.sentence(), routine=True)


async def show_overview(editor: EditorUI, _asked: Arguments, _result: Result) -> None:
    """For a list: its entries are rows of a tree, and the overview shows those in any editor."""
    await editor.show_overview()


@dataclass(frozen=True, eq=False)
class Command(Generic[A, R]):
    """Don't annotate a tuple of rows: `Command[Any, Any]` would stop mypy from checking each one."""

    name: str  # "review", or "items.submit" for `handoff items submit`
    title: str  # for menus
    arguments: type[A]
    run: Callable[[Application, Caller, A], Awaitable[R]]  # returns at once; `in_terminal` may wait
    _: KW_ONLY
    description: str  # a sentence or two for --help; lists show the first, so keep that under 66 characters
    example: str  # as typed after `handoff`
    people_only: Callable[[A], bool] = lambda _asked: False  # if true, an agent's tool call is refused
    listed: bool = True  # False for one that only serves another command

    # Typed words. See parser.py.
    default: bool = False  # what its group's name alone means, as in `handoff items`
    # After `/handoff-review`, it runs when no other is named, when named, or only when named with no more.
    slash: Literal["default", "named", "alone"] | None = None
    in_agent: Callable[[Painter, R], Sequence[str]] | None = None  # by default, the result's sentence
    finding: FindingArgument | None = None
    prose: str | None = None  # the argument that takes unquoted words in a slash command or an editor

    # In a terminal.
    prepare_in_terminal: Callable[[TerminalUI, A], Awaitable[A]] | None = None
    in_terminal: InTerminal[A, R] = print_sentence

    # In an editor. See complete_arguments.py.
    applies: Callable[[EditorState], bool] = always
    # Those of its arguments that default to what the cursor is on.
    from_cursor: Sequence[Literal["session", "review", "batch", "place", "paths"]] = ("review", "batch")
    prepare_in_editor: Callable[[EditorUI, RawArguments], Awaitable[None]] | None = None
    # How to ask for an argument, given the finding's id or "".
    prompts: Mapping[str, Callable[[str], Prompt]] = field(default_factory=dict)
    size: Callable[[Application, Caller, A], Awaitable[str]] | None = None  # shown when choosing reviewers
    in_editor: InEditor[A, R] = say_sentence


AnyCommand = Command[Any, Any]


def using(
    services: Callable[[Application], S],
) -> Callable[[Callable[[S, Caller, T], Awaitable[U]]], Callable[[Application, Caller, T], Awaitable[U]]]:
    """Adapts a feature's handlers, which know only that feature's services, to the table."""
    return lambda handler: lambda app, caller, asked: handler(services(app), caller, asked)
