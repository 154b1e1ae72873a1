"""Reading a command's arguments from words, for the CLI and for slash commands."""

import argparse
from enum import Enum
from types import UnionType
from typing import Any, Literal, NoReturn, Union, get_args, get_origin

from pydantic.fields import FieldInfo

from handoff_review.app.command import Command, Positional
from handoff_review.app.dispatch import misuse
from handoff_review.core.words import _, catalog

_parsers: dict[tuple[str, object], "_Parser"] = {}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise misuse(self.prog.removeprefix("handoff "), message)


def parser_for(command: Command[Any]) -> argparse.ArgumentParser:
    key = (command.name, catalog.get())
    if key not in _parsers:
        parser = _parsers[key] = _Parser(
            prog=f"handoff {command.name.replace('.', ' ')}",
            description=_(command.title),
            argument_default=argparse.SUPPRESS,
            allow_abbrev=False,
            add_help=False,  # argparse's own would print in the hub and exit it
        )
        for name, field in command.arguments.model_fields.items():
            _add(parser, name, field)
        parser.add_argument("--json", action="store_true", help=_("print the result as JSON"))
    return _parsers[key]


def read_words(command: Command[Any], words: list[str]) -> dict[str, Any]:
    """Options may stand among the positional words; everything after `--` is positional."""
    split = words.index("--") if "--" in words else len(words)
    # argparse can't mix `--` with intermixed parsing, so hide the dashes behind a NUL, which no word holds.
    shielded = [*words[:split], *(f"\0{word}" for word in words[split + 1 :])]
    given = vars(parser_for(command).parse_intermixed_args(shielded))
    given.pop("json", None)
    return {name: _unshield(value) for name, value in given.items()}


def _unshield(value: object) -> object:
    if isinstance(value, list):
        return [_unshield(each) for each in value]
    return value.removeprefix("\0") if isinstance(value, str) else value


def _add(parser: argparse.ArgumentParser, name: str, field: FieldInfo) -> None:
    shape = _without_none(field.annotation)
    many = get_origin(shape) is list
    help_text = _(field.description).replace("%", "%%") if field.description else argparse.SUPPRESS
    positional = next((mark for mark in field.metadata if isinstance(mark, Positional)), None)
    option = f"--{name.replace('_', '-')}"
    if positional:
        count = ("+" if field.is_required() else "*") if many else (None if field.is_required() else "?")
        counted: dict[str, Any] = {"nargs": count}
        parser.add_argument(name, metavar=positional.metavar, help=help_text, **counted)
    elif shape is bool:
        parser.add_argument(option, action="store_true", help=help_text)
    else:
        choices = choices_of(get_args(shape)[0] if many else shape)
        parser.add_argument(
            option,
            action="append" if many else "store",
            choices=choices or None,
            metavar=None if choices else field.title,
            required=field.is_required(),
            help=help_text,
        )


def choices_of(shape: Any) -> list[str]:
    if isinstance(shape, type) and issubclass(shape, Enum):
        return [member.value for member in shape]
    return list(get_args(shape)) if get_origin(shape) is Literal else []


def _without_none(shape: Any) -> Any:
    return get_args(shape)[0] if get_origin(shape) in (Union, UnionType) else shape
