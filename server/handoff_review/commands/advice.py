"""Advice is written once, for a terminal. In an editor, each command or option that it names is a button."""

import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from handoff_review.commands.command import AnyCommand, RawArguments
from handoff_review.commands.parser import find_command, read_editor_words
from handoff_review.commands.table import LISTED
from handoff_review.refusal import Refusal
from handoff_review.text.i18n import N_, _
from handoff_review.views.elements import Action

# Code in backticks, or a bare option with a value such as SESSION or HEAD~1.
_MENTION = re.compile(r"`([^`]+)`|(?<![a-z-])(--[a-z][a-z-]*(?: [A-Z][A-Z~\d]+(?![a-z]))?)")
_PLACEHOLDERS = {"AGENT", "COMMAND", "ID", "[ID]", "N", "NAME", "PATH", "REF", "SESSION", "TEXT"}
_SUBJECT = ("review", "session")
# By option, as it is typed.
_TITLES = {
    "--new": N_("New review"),
    "--new --reviewer": N_("New review with…"),
    "--force": N_("Send it anyway"),
    "--resend": N_("Send it again"),
    "--print": N_("Show the text"),
    "--to": N_("Send feedback to…"),
    "--note": N_("Add a note…"),
    "--reviewer": N_("Choose a reviewer…"),
    "--session": N_("Choose a session…"),
    "--base": N_("Choose a git ref…"),
    "--base HEAD": N_("Review uncommitted changes"),
    "--base HEAD~1": N_("Review since the previous commit"),
}
_ASKED = ("--to", "--note", "--reviewer", "--session", "--base")  # for these, the editor asks for a value


def with_buttons(advice: str, about: Action | None = None) -> tuple[str, tuple[Action, ...]]:
    """The advice with its buttons' names in place of the commands. A bare option goes with `about`."""
    buttons: dict[str, Action] = {}

    def named(mention: re.Match[str]) -> str:
        typed = mention[1] or mention[2]
        if button := _button(_words(typed), about):
            buttons.setdefault(button.title, button)
        return _("“{name}”", name=button.title if button else typed)

    return _MENTION.sub(named, advice), tuple(buttons.values())


def _words(typed: str) -> list[str]:
    try:
        return [word for word in shlex.split(typed) if word not in _PLACEHOLDERS]
    except ValueError:  # An unclosed quote: it is no command.
        return []


def _button(words: list[str], about: Action | None) -> Action | None:
    """None for what only a terminal can run, and for an option that would change nothing."""
    known = dict(about.arguments) if about else {}
    if words[1:] and words[0] == "handoff" and (found := find_command(words[1:])):
        command, rest = found
        return _action(command, rest, _subject(command, known))
    if about and about.command in LISTED and " ".join(words) in _TITLES:
        action = _action(LISTED[about.command], words, known)
        return action if action and action.arguments != known else None
    return None


def _subject(command: AnyCommand, known: RawArguments) -> RawArguments:
    """The review, session and folder that the advice is about, as far as that command takes them."""
    finding = str(known.get("id") or next(iter(known.get("ids") or ()), ""))
    known = ({"review": finding.partition(".")[0]} if "." in finding else {}) | known
    takes = ("folder", *(name for name in _SUBJECT if name in command.arguments.model_fields))
    return {name: known[name] for name in takes if known.get(name)}


def _action(command: AnyCommand, words: Sequence[str], known: RawArguments) -> Action | None:
    asks = [word[2:] for word in words[-1:] if word in _ASKED]
    if not command.arguments.model_fields.keys() >= set(asks):
        return None
    with suppress(Refusal):
        given = read_editor_words(command, list(words[: len(words) - len(asks)]))
        # With no name of its own, a button says all that it will do.
        title = _(_TITLES[typed]) if (typed := " ".join(words)) in _TITLES else f"{_(command.title)} {typed}"
        arguments = known | given | ({"ask": asks} if asks else {})
        if "base" in (*given, *asks):
            arguments.pop("session", None)  # A range finds its own author.
        return Action(title.strip(), command.name, arguments)
    return None
