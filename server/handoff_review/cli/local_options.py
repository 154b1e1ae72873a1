"""The options of the commands that run without a hub, for their parsers and for completion."""

import argparse
from typing import NoReturn

from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

SHELLS = ("bash", "zsh", "fish")


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise Refusal(Code.INVALID, message, _("See `{command} --help`.", command=self.prog))


def _parser(command: str, description: str) -> argparse.ArgumentParser:
    parser = _Parser(f"handoff {command}", description=description, allow_abbrev=False)
    parser.add_argument("--json", action="store_true", help=_("print the result as JSON"))
    return parser


def _add_names(parser: argparse.ArgumentParser, names: list[str]) -> None:
    help_text = _("{names}; by default, all found", names=", ".join(names))
    parser.add_argument("names", nargs="*", metavar="NAME", help=help_text)


def setup(names: list[str]) -> argparse.ArgumentParser:
    parser = _parser("setup", _("Connect agents and editors. Your own settings stay as they are."))
    _add_names(parser, names)
    parser.add_argument(
        "--remove", action="store_true", help=_("disconnect them, keeping reviews and config")
    )
    parser.add_argument("--dry-run", action="store_true", help=_("show what would change"))
    parser.add_argument("--yes", "-y", action="store_true", help=_("ask nothing"))
    return parser


def doctor(names: list[str]) -> argparse.ArgumentParser:
    parser = _parser("doctor", _("Check each link, and say how to mend it. Exits with 1 when one is broken."))
    _add_names(parser, names)
    return parser


def completion() -> argparse.ArgumentParser:
    parser = _parser("completion", _("Print a shell's completion script."))
    parser.add_argument("shell", choices=SHELLS)
    return parser
