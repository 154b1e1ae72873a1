"""What may follow a command's name, as data. Parsing, help, completion and the reference all read it.

It imports neither dataclasses nor pydantic, so that `handoff hub status` starts quickly.
"""

import argparse
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line
from handoff_review.text.nearest import nearest

# Not a lone dash, a negative number, or a quoted sentence that starts with a dash.
_OPTION = re.compile(r"(-[^\s\d=][^\s=]*)(=.*)?", re.DOTALL)
_SENTENCE_END = re.compile(r"\. |\.$|。")


class Parameter(NamedTuple):
    name: str
    help: str  # translated when shown; empty for one that only programs give
    metavar: str = ""  # empty for a flag
    choices: Sequence[str] = ()  # for help and completion only; the command validates the value
    positional: bool = False
    many: bool = False
    required: bool = False
    short: str = ""

    @property
    def option(self) -> str:
        return f"--{self.name.replace('_', '-')}"

    @property
    def shape(self) -> str:
        """Such as `ID…` or `--base REF`."""
        if self.positional:
            return self.metavar + "…" * self.many
        return f"{self.option} {self.metavar}".rstrip()

    @property
    def usage(self) -> str:
        return self.shape if self.required else f"[{self.shape}]"


JSON = Parameter("json", N_("print the result as JSON"))


class CommandSyntax(NamedTuple):
    name: str  # as typed: "items submit"
    description: str  # a sentence or two, translated when shown
    example: str  # as typed after `handoff`
    parameters: Sequence[Parameter] = ()

    @property
    def summary(self) -> str:
        """The description's first sentence, translated, for a list of commands."""
        return _SENTENCE_END.split(_(self.description))[0]

    @property
    def positionals(self) -> list[Parameter]:
        return [each for each in self.parameters if each.positional]

    @property
    def options(self) -> list[Parameter]:
        return [each for each in self.parameters if each.help and not each.positional]

    @property
    def usage(self) -> str:
        return " ".join(["handoff", self.name, *(each.usage for each in self.positionals + self.options)])

    def read(self, words: list[str], omitted: str | None = None) -> dict[str, Any]:
        """The arguments that were given. `omitted` is a positional one that comes from elsewhere."""
        early, late = split_at_dashes(words)
        given, rest = self._read_options(early)
        rest += late
        for each in self.positionals:
            if rest and each.name != omitted:
                given[each.name], rest = (rest, []) if each.many else (rest[0], rest[1:])
        if rest:
            cause = _(
                '`handoff {command}` has no use for "{word}".', command=self.name, word=one_line(rest[0])
            )
            raise self._misuse(cause)
        for each in self.parameters:
            if each.required and each.name not in (*given, omitted):
                raise self._misuse(
                    _("`handoff {command}` needs `{what}`.", command=self.name, what=each.shape)
                )
        return given

    def bad_value(self, name: str, value: object, hint: str | None = None) -> Refusal:
        parameter = next(each for each in self.parameters if each.name == name)
        what = parameter.shape
        if parameter.choices:
            what = f"handoff {self.name}" if parameter.positional else parameter.option
            hint = _("Choose from: {names}.", names=", ".join(parameter.choices))
        return self._misuse(
            _('"{value}" won\'t do for `{what}`.', value=one_line(str(value)), what=what), hint
        )

    def _read_options(self, words: list[str]) -> tuple[dict[str, Any], list[str]]:
        try:
            given, rest = self._parser().parse_known_args(words)
        except argparse.ArgumentError as error:
            option = str(error.argument_name).partition("/")[0]
            if next(each for each in self.parameters if each.option == option).metavar:
                raise self._misuse(
                    _("{option} needs a value.", option=option),
                    _("Give it one; one that starts with a dash goes as {option}=VALUE.", option=option),
                ) from None
            raise self._misuse(_("{option} takes no value.", option=option)) from None
        if unknown := next(filter(None, map(_OPTION.fullmatch, rest)), None):
            near = nearest(unknown[1], (each.option for each in self.options))
            raise self._misuse(
                _("`handoff {command}` has no option {option}.", command=self.name, option=unknown[1]),
                near and _("Did you mean {option}?", option=near),
            )
        values = vars(given)
        for each in self.parameters:
            if each.metavar == "ID" and not (each.many or each.positional) and each.name in values:
                if len(set(values[each.name])) > 1:
                    raise self._misuse(_("{option} can be given only once here.", option=each.option))
                values[each.name] = values[each.name][0]
        return values, rest

    def _parser(self) -> argparse.ArgumentParser:
        """Only for options: argparse's errors and help aren't translated, and exit the process."""
        parser = argparse.ArgumentParser(
            argument_default=argparse.SUPPRESS, allow_abbrev=False, add_help=False, exit_on_error=False
        )
        for each in self.parameters:
            if not each.positional:
                # A second id would silently take the place of the first.
                action = (
                    "append"
                    if each.many or each.metavar == "ID"
                    else "store"
                    if each.metavar
                    else "store_true"
                )
                parser.add_argument(*filter(None, (each.option, each.short)), action=action)
        return parser

    def _misuse(self, cause: str, next_step: str | None = None) -> Refusal:
        return Refusal(Code.INVALID, cause, next_step or _("Usage: {usage}", usage=self.usage))


def split_at_dashes(words: list[str]) -> tuple[list[str], list[str]]:
    """The words that may be options, and those after `--`."""
    at = words.index("--") if "--" in words else len(words)
    return words[:at], words[at + 1 :]


def wants_help(words: list[str]) -> bool:
    return not {"--help", "-h"}.isdisjoint(split_at_dashes(words)[0])


def wants_json(words: list[str]) -> bool:
    return JSON.option in split_at_dashes(words)[0]
