import pytest

from handoff_review.commands.parser import read_slash_command, read_words
from handoff_review.refusal import Refusal

MISTYPED = (
    "statsu|Status|acept F1|feedbak mind the tests|atuo|hlep|sohw F2|apply F1|F1|gate|fix F1 F2|-status|item"
    "|stop it|stop the loop|cancle it|cancel R1|auto off|dismiss F1,F2|dismiss F1: wrong|approve all|yes|R1"
    "|diff --stat|config set review.auto true|journal list|hub stop|security --dry-run|\N{EM DASH}dry-run"
    "|rej 2|acc 1 3|acc all|def 4 not now|rej|und 2"
)


@pytest.mark.parametrize("typed", MISTYPED.split("|"))
def test_a_mistyped_verb_starts_no_review_unless_it_is_made_the_focus(typed):
    with pytest.raises(Refusal, match="no review was started"):
        read_slash_command(typed)
    command, given = read_slash_command(f"-- {typed}")
    assert (command.name, given) == ("review", {"focus": typed.split()})


@pytest.mark.parametrize(
    "typed",
    [
        "auth",
        "security",
        "tests",
        "retry logic",
        "auto scaling",
        "config parsing",
        "重试",
        "search ranking",
        "feed parser",
        "retry 429s",
        "retry 3 times",
        "http 2",
    ],
)
def test_ordinary_words_are_a_focus(typed):
    command, given = read_slash_command(typed)
    assert (command.name, given) == ("review", {"focus": typed.split()})


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("F1 F2, both are public", {"ids": ["F1", "F2"], "note": "both are public"}),
        ("F1, F2 and R3.F3", {"ids": ["F1", "F2", "R3.F3"]}),
        ("F1,F2: F3 covers it", {"ids": ["F1", "F2"], "note": "F3 covers it"}),
        ("F1 and it is F2's fault", {"ids": ["F1"], "note": "and it is F2's fault"}),
    ],
)
def test_no_listed_finding_is_taken_for_the_reason(typed, expected):
    command, given = read_slash_command(f"reject {typed}")
    assert given == read_words(command, typed.split()) == expected


@pytest.mark.parametrize(
    ("typed", "name", "arguments"),
    [
        ("retry --reviewer codex", "retry", {"reviewer": ["codex"]}),
        ("cancel --review R2", "cancel", {"review": "R2"}),
        ("review --dry-run", "review", {"dry_run": True}),
    ],
)
def test_a_verb_takes_its_options(typed, name, arguments):
    command, given = read_slash_command(typed)
    assert (command.name, given) == (name, arguments)
