"""The base types of a command's arguments and of its result."""

from dataclasses import dataclass
from typing import Any, get_origin

from pydantic import BaseModel, ConfigDict, model_validator
from pydantic.alias_generators import to_snake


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
