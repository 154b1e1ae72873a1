"""Reaching any row of the command table through any front end, with no list of commands to keep up."""

from collections.abc import Iterator
from typing import Any, get_origin

from pydantic.fields import FieldInfo

from handoff_review.commands.command import AnyCommand
from handoff_review.runtime.arguments import Positional

Given = dict[str, Any]

# By a field's name. These fit a workspace that has review R1 with finding F1, and batch B1.
_VALUES: Given = {
    "ids": ["F1"],
    "id": "F1",
    "place": "README.md:1",
    "key": "journal.max_entries",
    "value": "41",
    "base": "HEAD",
    "review": "R1",
    "batch": "B1",
    "reviewer": "checks",
    "accept": ["item-1"],
    "reject": ["item-1"],
}


def _choices(command: AnyCommand, name: str) -> list[Any]:
    schema = command.arguments.model_json_schema()
    shape = schema["properties"][name]
    shape = next(iter(shape.get("anyOf", [])), shape)
    shape = shape.get("items", shape)
    shape = schema["$defs"][shape["$ref"].rpartition("/")[2]] if "$ref" in shape else shape
    return shape.get("enum") or {"boolean": [True], "integer": [1]}.get(shape.get("type"), [])


def _values(command: AnyCommand, name: str, known: Given, text: str) -> list[Any]:
    values = [known[name]] if name in known else _choices(command, name) or [text]
    many = get_origin(command.arguments.model_fields[name].annotation) is list
    return [[value] if many and not isinstance(value, list) else value for value in values]


def uses(command: AnyCommand, text: str = "x", **known: Any) -> Iterator[tuple[str, Given]]:
    """The command alone, then with each value of each documented option. Named by the option, or ""."""
    fields, known = command.arguments.model_fields, _VALUES | known
    bare = {name: _values(command, name, known, text)[0] for name in fields if fields[name].is_required()}
    yield "", bare
    for name, field in fields.items():
        if field.description and name not in bare:
            yield from ((name, bare | {name: value}) for value in _values(command, name, known, text))


def _is_positional(field: FieldInfo) -> bool:
    return any(isinstance(mark, Positional) for mark in field.metadata)


def words_of(command: AnyCommand, given: Given) -> list[str]:
    """As a terminal takes them."""
    words = command.name.split(".")
    for name, value in given.items():
        option = f"--{name.replace('_', '-')}"
        for each in value if isinstance(value, list) else [value]:
            if _is_positional(command.arguments.model_fields[name]):
                words.append(str(each))
            else:
                words.append(option if each is True else f"{option}={each}")
    return words
