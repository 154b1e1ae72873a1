"""What the checks say. It is stored in English, since models read it, and translated when it is shown."""

import re
from enum import StrEnum
from functools import cache

from handoff_review.text.i18n import ENGLISH, N_, _, catalog


class CheckMessage(StrEnum):
    SECRET = N_("A secret was added: {kind}")
    SECRET_ADVICE = N_(
        "Read it from the environment or a secret store instead. "
        "If it is real and was committed or shared, revoke it."
    )
    CONFLICT = N_("A merge conflict is unresolved")
    CONFLICT_ADVICE = N_("Keep the side that belongs here, or combine them, and remove the markers.")
    DISCARDED = N_("Someone else's uncommitted work was discarded")
    DISCARDED_ADVICE = N_(
        "This session threw away lines that it didn't write and that no commit holds ({n} in all). "
        "Unless that was asked for, restore the work from the diff's removed lines."
    )
    DELETED = N_("A test was deleted: {name}")
    SEVERAL_DELETED = N_("{n} tests were deleted")
    DELETED_ADVICE = N_(
        "Nothing in this change takes the place of {names}. "
        "Restore what still applies and fix the code, or say why it no longer does."
    )
    FOCUSED = N_("A test was left focused")
    FOCUSED_ADVICE = N_("It keeps the other tests from running. Remove it.")
    SKIPPED = N_("A test is skipped: {name}")
    SEVERAL_SKIPPED = N_("Tests are skipped")
    SKIPPED_ADVICE = N_("It can no longer fail. Switch it on and fix the cause, or say why it can't run.")
    WEAKENED = N_("A test lost {n} of its {total} assertions: {name}")
    EMPTIED = N_("A test no longer asserts anything: {name}")
    WEAKENED_ADVICE = N_("Removed: {code}\nRestore it and fix the code, or say why it no longer applies.")
    TESTS_FAIL = N_("Tests that passed in this session now fail: {command}")
    TESTS_FAIL_ADVICE = N_(
        "They failed twice in the lab, and passed there on the files as they were when the session last saw "
        "them pass. Changed since then: {paths}"
    )
    TESTS_PASS = N_("`{command}` passes on these files.")
    TESTS_NO_LAB = N_("`{command}` couldn't be run here, for want of a lab: {cause}")
    TESTS_DO_MORE = N_("`{command}` couldn't be run here: it is more than a test run in this project.")
    TESTS_STOPPED = N_(
        "`{command}` couldn't be run here: it ran out of time, or hit another of the lab's limits."
    )
    TESTS_FLAKY = N_("`{command}` couldn't be run here with a clear result: it failed, and then passed.")
    TESTS_NEED_MORE = N_("`{command}` couldn't be run here: it needs the network or Docker.")
    TESTS_NEVER_PASS = N_(
        "`{command}` couldn't be run here: in the lab it also fails on the files that it passed on."
    )
    MORE = N_("{n} more findings of these kinds are not listed")


def translated(text: str) -> str:
    """A title or detail of the checks in the reader's language. Any other text stays as it is."""
    if catalog.get() is not ENGLISH:
        for message in CheckMessage:
            if found := _pattern(message).fullmatch(text):
                return _(message.value, **found.groupdict())
    return text


@cache
def _pattern(message: str) -> re.Pattern[str]:
    numbered = re.sub(r"\\\{(n|total)\\\}", r"(?P<\1>[0-9]+)", re.escape(message))
    return re.compile(re.sub(r"\\\{(\w+)\\\}", r"(?P<\1>.*)", numbered))
