"""Commands as a person types them in an editor: the CLI's words, less those that the cursor supplies."""

import re
from itertools import takewhile
from typing import Any

from handoff_review.commands.ask_arguments import FINDING_ARGUMENT
from handoff_review.commands.config import as_toml
from handoff_review.commands.parser import read_words, syntax_of
from handoff_review.commands.syntax import JSON
from handoff_review.commands.table import LISTED
from handoff_review.lsp.editor import Editor
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands.ask import FINDING_ID
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor.pickers import reviewer_choices, session_choices

_PLACE = re.compile(r".+:\d+(-\d+)?")
_OWN = ("menu", "next", "previous", "pin", "filter", "overview", "sheet", "submit")


def command_in(words: list[str]) -> tuple[str, dict[str, Any]]:
    first, *rest = words or ["menu"]
    if first in _OWN:
        option = {"pin": "session", "sheet": "batch", "filter": "view"}.get(first)
        return f"editor.{first}", {option: rest[0]} if option and rest else {}
    group = {name.partition(".")[2]: each for name, each in LISTED.items() if name.startswith(f"{first}.")}
    if rest and rest[0] in group:
        command, rest = group[rest[0]], rest[1:]
    elif found := LISTED.get(first) or next((each for each in group.values() if each.default), None):
        command = found
    else:
        raise Refusal(
            Code.INVALID,
            _("There is no command {name}.", name=one_line(first, 60)),
            _("Press Tab to see them."),
        )
    return command.name, _arguments(command.name, rest) if rest else {}


def _arguments(name: str, words: list[str]) -> dict[str, Any]:
    ids = list(takewhile(FINDING_ID.fullmatch, words)) if name in FINDING_ARGUMENT else []
    ids = ids if FINDING_ARGUMENT.get(name) == "ids" else ids[:1]
    rest, named = words[len(ids) :], dict[str, Any]()
    if ids:
        named = {"ids": ids} if FINDING_ARGUMENT[name] == "ids" else {"id": ids[0]}
    if name in FINDING_ARGUMENT and not (rest and rest[0].startswith("--")):
        prose = {"accept": "note", "reject": "note", "edit": "title", "ask": "text"}.get(name)
        return named | ({prose: " ".join(rest)} if prose and rest else {})
    if name == "comment" and not _PLACE.fullmatch(words[0]):
        given = read_words(LISTED[name], ["here:1", *words])
        return {key: value for key, value in given.items() if key != "place"}
    if name in FINDING_ARGUMENT and name != "ask" and not ids:
        given = read_words(LISTED[name], ["F0", *words])
        return {key: value for key, value in given.items() if key != FINDING_ARGUMENT[name]}
    given = read_words(LISTED[name], words)
    return given | {"value": setting_value(given.get("value", ""))} if name == "config.set" else given


def setting_value(text: str) -> object:
    return as_toml(text) if text else None


async def completions(editor: Editor, words: list[str]) -> list[str]:
    """For the word that follows these."""
    if not words:
        return sorted({*_OWN, *(name.partition(".")[0] for name in LISTED)})
    command = LISTED.get(".".join(words[:2])) or LISTED.get(words[0])
    if not command:
        return [name.partition(".")[2] for name in LISTED if name.startswith(f"{words[0]}.")]
    window = editor.window
    if words[-1] == "--reviewer":
        return [each.id for each in reviewer_choices(window)]
    if words[-1] in ("--session", "--to"):
        return [each.id for each in session_choices(window, window.workspace_at(None), None)]
    if words[-1] == "--review":
        return [review.id for review in window.reviews()]
    options = [each.option for each in syntax_of(command).options if each != JSON]
    marks = await window.marks() if command.name in FINDING_ARGUMENT else []
    several = len({mark.review for mark in marks}) > 1
    return [
        mark.key if several else mark.finding.id for mark in marks if mark.finding.status == "open"
    ] + options
