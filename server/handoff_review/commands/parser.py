"""Reading a row's arguments from typed words, for the CLI, slash commands and editors' command lines."""

from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from handoff_review.commands.command import Command
from handoff_review.commands.syntax import JSON, Parameter, Syntax
from handoff_review.runtime.arguments import Positional
from handoff_review.text.i18n import _


@cache
def syntax_of(command: Command[Any]) -> Syntax:
    parameters = [_parameter(name, field) for name, field in command.arguments.model_fields.items()]
    return Syntax(command.name.replace(".", " "), command.title, [*parameters, JSON])


def read_words(command: Command[Any], words: list[str]) -> dict[str, Any]:
    """A bad value is refused here, where it can be named as it was typed."""
    syntax = syntax_of(command)
    given = syntax.read(words)
    given.pop(JSON.name, None)
    try:
        command.arguments.model_validate(given)
    except ValidationError as error:
        for fault in error.errors():
            if fault["loc"]:
                raise syntax.bad_value(str(fault["loc"][0]), fault["input"], _hint(fault)) from None
    return given


def _hint(fault: ErrorDetails) -> str | None:
    match fault:
        case {"type": "int_parsing"}:
            return _("Give a whole number.")
        case {"ctx": {"gt": int(too_few)}}:
            return _("Give {n} or more.", n=too_few + 1)
    return None


def _parameter(name: str, field: FieldInfo) -> Parameter:
    shape = _without_none(field.annotation)
    many = get_origin(shape) is list
    choices = _choices(get_args(shape)[0] if many else shape)
    positional = next((mark for mark in field.metadata if isinstance(mark, Positional)), None)
    metavar = positional.metavar if positional else "|".join(choices) or field.title or name.upper()
    return Parameter(
        name,
        field.description or "",
        "" if shape is bool else metavar,
        choices,
        positional=positional is not None,
        many=many,
        required=field.is_required(),
    )


def _choices(shape: Any) -> list[str]:
    if isinstance(shape, type) and issubclass(shape, Enum):
        return [member.value for member in shape]
    return list(get_args(shape)) if get_origin(shape) is Literal else []


def _without_none(shape: Any) -> Any:
    return get_args(shape)[0] if get_origin(shape) in (Union, UnionType) else shape
