"""Reading what the author says about each finding."""

import pytest

from handoff_review.reviews.messages.feedback import replies_by_finding


@pytest.mark.parametrize(
    ("reply", "answers"),
    [
        ("F1: fixed.\nF2: by design.", {"F1": "F1: fixed.", "F2": "F2: by design."}),
        ("- **F1** fixed it,\n  twice.\n\nThat is all.", {"F1": "- **F1** fixed it,\n  twice."}),
        ("### F2\n\nNot a bug at all.\n\nBye.", {"F2": "### F2\n\nNot a bug at all."}),
        ("F1 and F2: done", {"F1": "F1 and F2: done", "F2": "F1 and F2: done"}),
        ("I fixed F1.\nPress F5 or use UTF8.", {"F1": "I fixed F1."}),
        ("Done.", {}),
    ],
)
def test_the_authors_reply_is_split_by_finding(reply, answers):
    assert {key: each.text for key, each in replies_by_finding(reply, {"F1", "F2"}).items()} == answers


@pytest.mark.parametrize(
    ("reply", "ids"),
    [("F1 score is 0.93.", []), ("Pressing F1 opens the help.", []), ("- **F1**: fixed after all.", ["F1"])],
)
def test_a_later_turn_answers_only_in_the_form_that_was_asked_for(reply, ids):
    assert list(replies_by_finding(reply, {"F1"}, is_answer=False)) == ids


@pytest.mark.parametrize(
    ("answer", "disputes"),
    [
        ("won't fix", True),
        ("Won’t fix: the caller bounds it.", True),
        ("Not fixed, since it is unreachable.", True),
        ("This is a false positive.", True),
        ("I disagree. I added a comment.", True),
        ("Left as is.", True),
        ("No change needed.", True),
        ("不修改，这是有意的。", True),
        ("fixed", False),
        ("Fixed, though the sleep is intentional.", False),
        ("Bounded at three tries.", False),
        ("已修复。", False),
    ],
)
def test_a_dispute_is_told_from_a_fix(answer, disputes):
    assert replies_by_finding(f"F1: {answer}", {"F1"})["F1"].disputes is disputes
