"""Advice for a terminal, as an editor shows it."""

import re

import pytest
from babel.messages import pofile

from handoff_review.commands.advice import with_buttons
from handoff_review.commands.table import LISTED
from handoff_review.views.elements import Action
from tests.support.programs import REPOSITORY

REVIEW = Action("", "review", {"session": "s1", "folder": "/w"})
RETRY = Action("", "retry", {"review": "R3"})


@pytest.mark.parametrize(
    ("advice", "about", "text", "buttons"),
    [
        (
            "Send what is new with `handoff revision`, or start afresh with --new.",
            REVIEW,
            "Send what is new with “Send revision”, or start afresh with “New review”.",
            [("revision", REVIEW.arguments), ("review", {**REVIEW.arguments, "new": True})],
        ),
        (
            "Run `handoff retry` later, or `handoff retry --reviewer NAME` now.",
            RETRY,
            "Run “Retry” later, or “Choose a reviewer…” now.",
            [("retry", {"review": "R3"}), ("retry", {"review": "R3", "ask": ["reviewer"]})],
        ),
        (
            "用--base HEAD审查。",
            REVIEW,
            "用“Review uncommitted changes”审查。",
            [("review", {"folder": "/w", "base": "HEAD"})],
        ),
        (
            "Run `handoff accept F2`.",
            Action("", "apply", {"id": "R3.F2"}),
            "Run “Accept F2”.",
            [("accept", {"review": "R3", "ids": ["F2"]})],
        ),
        (
            "Run `handoff doctor`, or `git fsck --full`.",
            RETRY,
            "Run “handoff doctor”, or “git fsck --full”.",
            [],
        ),
        (
            "Run `handoff include LICENSE 'my notes.md'`, not `it's`.",
            None,
            "Run “Count as the session's LICENSE my notes.md”, not “it's”.",
            [("include", {"paths": ["LICENSE", "my notes.md"]})],
        ),
        ("See `handoff review --help`.", REVIEW, "See “handoff review --help”.", []),
        ("Give --force, or --to SESSION.", RETRY, "Give “--force”, or “--to SESSION”.", []),
        ("Leave out --new.", Action("", "review", {"new": True}), "Leave out “--new”.", []),
    ],
)
def test_commands_and_options_become_buttons(advice, about, text, buttons):
    shown, offered = with_buttons(advice, about)
    assert (shown, [(each.command, each.arguments) for each in offered]) == (text, buttons)


@pytest.mark.slow
@pytest.mark.parametrize("language", ["zh_Hans", "zh_Hant"])
def test_each_translation_gives_the_same_buttons_as_its_english(language):
    with open(REPOSITORY / f"server/handoff_review/text/locales/{language}.po", "rb") as file:
        messages = [each for each in pofile.read_po(file) if isinstance(each.id, str) and each.id]
    advice = [each for each in messages if re.search("`handoff |--[a-z]", each.id)]
    assert len(advice) > 100
    for message in advice:
        for about in (REVIEW, Action("", "feedback"), Action("", "revision")):
            (text, english), (_, translated) = (
                with_buttons(each, about) for each in (message.id, message.string)
            )
            assert "`" not in text
            assert {each.title for each in english} == {each.title for each in translated}, message.id
            assert all(each.command in LISTED for each in english)
