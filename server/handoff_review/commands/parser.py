"""Turning typed words into a command and its arguments, for terminals, slash commands and editors."""

import re
from collections.abc import Mapping
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

from pydantic import ValidationError
from pydantic.fields import FieldInfo
from pydantic_core import ErrorDetails

from handoff_review.commands.command import AnyCommand, FromText, RawArguments
from handoff_review.commands.syntax import JSON, CommandSyntax, Parameter
from handoff_review.commands.table import LISTED
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.ask import FINDING_ID
from handoff_review.runtime.arguments import Positional
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.nearest import nearest

# These are near a verb, and far more likely meant as they are.
_COMMON_FOCUSES = {"auth", "task", "mask", "slow", "step", "state", "states", "review", "version", "except"}
# What people try for a verb that we call something else.
_OTHER_VERBS = {"abort", "approve", "continue", "dismiss", "findings", "hub", "list", "pause", "quit"}
_OTHER_VERBS |= {"doctor", "resume", "revise", "send", "undo"}
# A verb with only these after it is an order, as in "stop it", where "stop conditions" is a focus.
_NO_SUBJECT = re.compile(r"r?\d+|it|this|that|the|all|now|please|on|off|stop|loop|review|yes|no|ok")
_SHORTEST_VERB = 3  # as in "rej 2"
_PLACE = re.compile(r".+:\d+(-\d+)?")


@cache
def syntax_of(command: AnyCommand) -> CommandSyntax:
    parameters = [_parameter(name, field) for name, field in command.arguments.model_fields.items()]
    return CommandSyntax(
        command.name.replace(".", " "), command.description, command.example, [*parameters, JSON]
    )


def members_of(group: str) -> dict[str, AnyCommand]:
    """For "items": the commands "list", "show" and so on."""
    return {name.partition(".")[2]: each for name, each in LISTED.items() if name.startswith(f"{group}.")}


def find_command(
    words: list[str], among: Mapping[str, AnyCommand] = LISTED
) -> tuple[AnyCommand, list[str]] | None:
    """The command that the first one or two words name, and the words that follow."""
    first, *rest = words or [""]
    if rest and (command := among.get(f"{first}.{rest[0]}")):
        return command, rest[1:]
    if "." not in first and first in among:
        return among[first], rest
    default = next((each for each in members_of(first).values() if each.default), None)
    return (default, rest) if default and (not rest or rest[0].startswith("-")) else None


def read_words(command: AnyCommand, words: list[str], omitted: str | None = None) -> RawArguments:
    """Words as a shell splits them. A bad value is refused here, where it can be quoted as it was typed."""
    syntax = syntax_of(command)
    given = syntax.read(words, omitted)
    given.pop(JSON.name, None)
    ids, words_after = _split_ids(given.get("ids", []))
    if ids and not words_after:
        given["ids"] = ids
    elif ids and command.prose and command.prose not in given:
        given |= {"ids": ids, command.prose: " ".join(words_after)}
    for name, text in given.items():
        for mark in command.arguments.model_fields[name].metadata:
            if isinstance(mark, FromText):
                given[name] = mark.convert(text)
    try:
        command.arguments.model_validate(given)
    except ValidationError as error:
        for fault in error.errors():
            if fault["loc"] and fault["loc"][0] != omitted:
                raise syntax.bad_value(str(fault["loc"][0]), fault["input"], _hint(fault)) from None
    return given


def read_slash_command(typed: str) -> tuple[AnyCommand, RawArguments]:
    """What follows `/handoff-review` is prose: quotes mean nothing, and options come first or not at all."""
    command, words = next(each for each in LISTED.values() if each.slash == "default"), typed.split()
    if found := find_command(words):
        named, rest = found
        has_no_prose = not rest or rest[0].startswith("--")
        if named.slash == "named" or (named.slash and has_no_prose):
            command, words = found
    if command.slash == "default":
        _refuse_a_mistyped_verb(words)
    if command.finding:  # There is no cursor to take the finding from.
        has_enough = command.finding.optional or _split_ids(words)[0]
        return command, (read_editor_words if has_enough and words else read_words)(command, words)
    if words and not words[0].startswith("--"):
        if command.prose:
            return command, {command.prose: typed.split(maxsplit=1)[1].strip()}
        words = ["--", *words]
    elif command.prose and (option := f"--{command.prose}") in words:
        at = words.index(option)
        words = [*words[:at], f"{option}={' '.join(words[at + 1 :])}"]
    return command, read_words(command, words)


def _refuse_a_mistyped_verb(words: list[str]) -> None:
    """Any other words are a focus, and start a review that costs tokens."""
    if not words or words[0].startswith("--"):
        return
    first, *rest = (word.lower().strip(".,:;!?") for word in words)
    first = first.strip("/-")
    verbs = {(name.partition(".")[0], each.slash) for name, each in LISTED.items()} | {("help", "named")}
    is_about_findings = bool(_split_ids([first])[0] or _split_ids(rest)[0])
    has_subject = not all(map(_NO_SUBJECT.fullmatch, rest))
    offered = [
        verb
        for verb, slash in sorted(verbs, key=str)
        if slash == "named" or (slash == "alone" and not has_subject)
    ]
    near = nearest(first, offered, 0.75) if first not in _COMMON_FOCUSES else None
    if len(first) >= _SHORTEST_VERB and (not has_subject or rest[0].isdigit()):
        near = near or next((verb for verb in offered if verb.startswith(first)), None)
    is_verb = first in _OTHER_VERBS or first in dict(verbs)
    is_command = (
        (not has_subject and (is_verb or _NO_SUBJECT.fullmatch(first)))
        or (is_verb and (rest[0].startswith("--") or rest[0] in members_of(first)))
        or words[0].startswith(("-", "\N{EN DASH}", "\N{EM DASH}"))
        or not {"--dry-run", "--help"}.isdisjoint(rest)
    )
    if near or is_about_findings or is_command:
        hint = _("Did you mean {option}?", option=near) if near else _("`/handoff-review help` lists them.")
        raise Refusal(
            Code.INVALID,
            _(
                '"{words}" isn\'t a command here, and no review was started.',
                words=one_line(" ".join(words), 60),
            ),
            f"{hint} {_('To make it the focus of a review, put -- before it.')}",
        )


def _split_ids(words: list[str]) -> tuple[list[str], list[str]]:
    """The findings that the words start with, also as in "F1, F2 and F3:", and the words after them."""
    ids, taken = list[str](), 0
    for count, word in enumerate(words, 1):
        named = word.rstrip(",:;.").split(",")
        if all(map(FINDING_ID.fullmatch, named)):
            ids, taken = ids + named, count
            if word[-1] in ":;.":
                break
        elif not (ids and word == "and"):
            break
    return ids, words[taken:]


def read_editor_words(command: AnyCommand, words: list[str]) -> RawArguments:
    """An editor takes the finding or line from the cursor, and prose about a finding needs no quotes."""
    if not words:
        return {}
    if not command.finding:
        at_cursor = "place" in command.from_cursor and not _PLACE.fullmatch(words[0])
        return read_words(command, words, "place" if at_cursor else None)
    name = command.finding.name
    many = any(each.name == name and each.many for each in syntax_of(command).parameters)
    ids, rest = _split_ids(words)
    if not many:
        ids, rest = ([words[0]], words[1:]) if FINDING_ID.fullmatch(words[0]) else ([], words)
    if rest and (rest[0].startswith("--") or not command.prose):
        return read_words(command, words, None if ids else name)
    given: RawArguments = {name: ids if many else ids[0]} if ids else {}
    return given | ({command.prose: " ".join(rest)} if command.prose and rest else {})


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
