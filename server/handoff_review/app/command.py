"""The shape of a row in the command table. Every door derives its commands from these."""

import os
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar, get_origin

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_snake

from handoff_review.app.services import App, Service
from handoff_review.app.views import DocumentSource, TreeSource
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _


@dataclass(frozen=True)
class Call:
    """Who is asking, and from where."""

    app: App
    door: str  # "cli", "lsp", "mcp", "slash", or "hub" for what we start ourselves
    cwd: str
    env: Mapping[str, str]
    pid: int | None = None
    session: str | None = None  # where a slash command was typed, or a tool was called

    async def workspace(self) -> str:
        if not os.path.isdir(self.cwd):
            raise Refusal(
                Code.NOT_FOUND, _("The current folder no longer exists."), _("Change to a project's folder.")
            )
        return await self.app.timelines.workspace_of(self.cwd)


@dataclass(frozen=True)
class Positional:
    """Marks an argument that the CLI takes without an option name."""

    metavar: str


class Arguments(BaseModel):
    """A field's description is its help text. `dry-run`, `dry_run` and `dryRun` are the same name."""

    model_config = ConfigDict(extra="forbid", frozen=True, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _as_people_write_them(cls, given: object) -> object:
        if not isinstance(given, dict):
            return given
        tidy = {}
        for key, value in given.items():
            name = to_snake(key)
            name = f"{name}s" if f"{name}s" in cls.model_fields and name not in cls.model_fields else name
            wants_list = name in cls.model_fields and get_origin(cls.model_fields[name].annotation) is list
            if value is not None:
                tidy[name] = [value] if wants_list and isinstance(value, str) else value
        return tidy


class Result(BaseModel):
    """Its fields are the JSON that `--json` prints and LSP returns."""

    model_config = ConfigDict(defer_build=True)

    def as_json(self) -> dict[str, Any]:
        return self.model_dump(mode="json", by_alias=True)

    def sentence(self) -> str:
        """What happened, in plain text, for a slash command or an editor's message."""
        return ""


A = TypeVar("A", bound=Arguments)


def always(arguments: object) -> bool:
    return True


@dataclass(frozen=True)
class Command(Generic[A]):
    name: str  # "review", or "items.submit" for `handoff items submit`
    title: str
    arguments: type[A]
    run: Callable[[Call, A], Awaitable[Result]]  # returns at once; a door that can wait does so itself
    people_only: Callable[[A], bool] | None = None  # true: refused from an agent's running tool call
    applies: Callable[[Any], bool] | None = None  # given its job's subject, such as a review's Standing
    slash: bool = False  # a sub-command of `/handoff-review`
    default: bool = False  # what `handoff items` alone means
    listed: bool = True  # False for one that only serves another command


@dataclass(frozen=True)
class Job:
    """What one part of the product adds to the doors."""

    commands: tuple[Command[Any], ...] = ()
    services: tuple[type[Service], ...] = ()  # made when the hub starts, to listen from the first event
    trees: Mapping[str, TreeSource] = field(default_factory=dict)  # by view
    documents: Mapping[str, DocumentSource] = field(default_factory=dict)  # by an address's first part
