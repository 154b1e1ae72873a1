import pytest

from handoff_review.refusal import Code, Refusal
from handoff_review.views.terminal.paint import Painter, short_ids

ROWS = [
    ["F1", "", "上传.py:2", "The retries never stop, whatever the server says"],
    ["F10", "", "a.py", "Rename"],
]


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (
            None,
            ["F1   上传.py:2  The retries never stop, whatever the server says", "F10  a.py       Rename"],
        ),
        (40, ["F1   上传.py:2  The retries never stop,…", "F10  a.py       Rename"]),
        (30, ["F1   上传.py:2", "    The retries never stop, w…", "F10  a.py       Rename"]),
    ],
)
def test_a_table_fits_the_terminal(width, lines):
    assert Painter(colour=False, width=width).table(ROWS) == lines


def test_a_refusal_breaks_between_words_and_obeys_no_escape_code():
    refusal = Refusal(
        Code.NOT_FOUND, "There is no \x1b[2J in this review.", "Run `handoff show` for its findings."
    )
    assert Painter(colour=False, width=32).refusal(refusal) == [
        "NOT_FOUND: There is no \\x1b[2J",
        "in this review.",
        "Run `handoff show` for its",
        "findings.",
    ]


@pytest.mark.parametrize(
    ("env", "width", "colour"),
    [
        ({}, 80, True),
        ({}, None, False),
        ({"NO_COLOR": "1"}, 80, False),
        ({"TERM": "dumb"}, 80, False),
        ({"FORCE_COLOR": "1"}, None, True),
    ],
)
def test_colour_follows_the_terminal_and_the_usual_variables(env, width, colour):
    assert ("\x1b[" in Painter.of(env, width)("text", "red")) == colour


def test_ids_are_shortened_only_while_they_stay_distinct():
    ids = ["0199aaaa-bbbb-1", "0199aaaa-bbbb-2", "0199aaaa-cccc-3"]
    assert list(short_ids(ids).values()) == [*ids[:2], "0199aaaa-cccc"]
