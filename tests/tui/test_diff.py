"""A file's diff as rows, with no screen."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.tui.diff import FileDiff
from handoff_review.tui.palette import DARK, PLAIN, Palette
from handoff_review.tui_server.contents import compared

LINES = st.lists(
    st.sampled_from(["", "a = 1", "\tb", '"""', "长" * 30, "word " * 20, "[b]x[/b]"]), max_size=60
)


def text_of(lines: list[str]) -> str:
    return "".join(f"{line}\n" for line in lines)


@settings(max_examples=30, deadline=None)
@given(LINES, LINES, st.booleans())
def test_every_line_is_shown_once_or_counted_and_every_row_fits(old, new, split):
    diff = FileDiff(compared("a.py", text_of(old), text_of(new)), "")
    rows = diff.rows(60, split, ())
    for side, lines in (("old", old), ("new", new)):
        seen = 0
        for row in (each for each in rows if not each.part):
            seen += row.hidden + bool(getattr(row, side))
            assert getattr(row, side) in (0, seen)
        assert seen == len(lines)
    assert [row.at for row in rows] == sorted(row.at for row in rows)
    assert all(diff.draw(row, 60, split, Palette(DARK), "", False).cell_length == 60 for row in rows[:20])


@pytest.mark.parametrize("line", ["x" * 3000, "长a" * 200])
def test_a_long_line_wraps_and_loses_nothing(line):
    diff = FileDiff(compared("a.py", "", f"{line}\n"), "")
    drawn = (diff.draw(row, 41, False, Palette(DARK), "", False).text for row in diff.rows(41, False, ()))
    assert "".join(text[7:].strip() for text in drawn) == line


def test_changed_words_stand_out_even_with_no_colour_and_escape_codes_are_shown():
    diff = FileDiff(compared("a.py", "limit = cap + 1  # \x1b[2J\n", "limit = top + 1  # \x1b[2J\n"), "")
    strips = [diff.draw(row, 60, False, Palette(PLAIN), "", False) for row in diff.rows(60, False, ())]
    assert [[each.text for each in strip if each.style.underline] for strip in strips] == [["cap"], ["top"]]
    assert all("\\x1b[2J" in strip.text for strip in strips)
