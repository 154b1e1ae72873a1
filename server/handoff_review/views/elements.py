"""What every editor draws, in no editor's terms. Labels are plain text, already translated."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

# Names a virtual document, as in ("reviews", "R3", "2", "brief.md"). It is enough to rebuild it.
Address = tuple[str, ...]
# A file by its real path, or a virtual document.
Document = str | Address


@dataclass(frozen=True)
class Place:
    """Lines count from 1 here, as everywhere outside the LSP front end."""

    document: Document
    line: int | None = None
    end_line: int | None = None


@dataclass(frozen=True)
class Action:
    title: str
    command: str  # a name in the command table, or an editor's own such as "editor.open"
    arguments: Mapping[str, Any] = field(default_factory=dict)


@dataclass(frozen=True)
class Lens:
    line: int
    action: Action


@dataclass(frozen=True)
class Choice:
    id: str
    label: str
    description: str = ""
    picked: bool = False


@dataclass(frozen=True)
class Prompt:
    """A question for the person: a choice if it has any, else text."""

    title: str
    hint: str = ""
    value: str = ""
    multiline: bool = False
    choices: tuple[Choice, ...] | None = None
    many: bool = False


@dataclass(frozen=True)
class Notice:
    text: str
    tone: str = ""
    offers: tuple[Action, ...] = ()
    advice: str = ""  # our own words, which follow the text. The commands that they name become buttons
    about: Action | None = None  # what the advice's options go with
    topic: str = ""  # a review's id or a command's name. A newer notice on that topic replaces this one


@dataclass(frozen=True)
class Node:
    id: str  # stable, and given back as `parent`
    label: str
    kind: str  # "empty" for the row that says what to do next in an empty view
    description: str = ""
    tooltip: str = ""
    icon: str = ""  # a codicon's name
    tone: str = ""  # "good", "warning", "bad" or "muted"
    has_children: bool = False
    expanded: bool = False
    document: Address | None = None  # opened on a click
    actions: tuple[Action, ...] = ()
    file: str | None = None  # the one that the row stands for
    click: Action | None = None  # in place of opening `document`
    lead: str = ""  # the start of the description, which stays in sight however long the label is
    checked: bool | None = None  # a checkbox, which the action "viewed" changes
    finding: str | None = None  # the one that the row stands for, as in "R3.F1"
    current: bool = False  # that is the editor's current finding


@dataclass(frozen=True)
class TreeQuery:
    parent: str | None = None
    session: str | None = None  # the editor's current one
    filters: Mapping[str, list[str]] = field(default_factory=dict)
