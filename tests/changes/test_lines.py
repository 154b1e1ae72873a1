"""Merging two changes to the same lines."""

import pytest

from handoff_review.changes.model.lines import carry


@pytest.mark.parametrize(
    ("new", "onto", "merged"),
    [
        ("  1a", "  2a", "  2  1a"),
        ("12a", "125a", "125a"),
        ("125a", "12a", "125a"),
        ("1x3a", "01y34a", "01yx34a"),
    ],
)
def test_lines_keep_their_order_around_those_that_both_sides_add(new, onto, merged):
    assert carry(["a"], list(new), list(onto)) == list(merged)
