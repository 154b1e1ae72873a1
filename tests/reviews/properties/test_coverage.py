"""Which lines count as reviewed. Above all, one that no reviewer saw never does."""

from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from handoff_review.changes.model.lines import differences
from handoff_review.reviews.model.coverage import (
    Edit,
    FileText,
    match_renames,
    replay,
    subtract,
    without_reflow,
)

PLAIN, EXECUTABLE, LINK = 0o100644, 0o100755, 0o120000

thorough = settings(max_examples=200, derandomize=True, deadline=None)


def file(words, path="a.txt", mode=PLAIN):
    """One line for each word. None is a file that doesn't exist."""
    if words is None:
        return FileText(path, 0, None)
    return FileText(path, mode, "".join(f"{word}\n" for word in words.split()))


def raw(text, path="a.txt"):
    return FileText(path, PLAIN, text)


def left(before, after, *reviewed):
    """Each reviewed pair of versions is from a review of its own."""
    return subtract(Edit(before, after), [(f"R{n}", Edit(*pair)) for n, pair in enumerate(reviewed)])


def patch(edit):
    lines = edit.as_change(certain=True).patch.partition("\n@@")[2].split("\n")
    return " ".join(line for line in lines if line.startswith(("+", "-")))


@pytest.mark.parametrize(
    ("today", "unreviewed"),
    [
        pytest.param("a lock use free b c", "", id="unchanged"),
        pytest.param("a lock use free b new c", "+new", id="added"),
        pytest.param("a lock other free b c", "-use +other", id="replaced"),
        pytest.param("a lock use b c", "-free", id="reviewed line deleted"),
        pytest.param("a lock use free b", "-c", id="old line deleted"),
        pytest.param("a lock use free b use c", "+use", id="copied"),
        pytest.param("a lock use use free b c", "+use", id="doubled"),
        pytest.param("a lock free b c use", "-use +use", id="moved"),
        pytest.param("a b lock use free c", "+b -b", id="moved as a block"),
    ],
)
def test_what_is_left_after_a_review(today, unreviewed):
    base = file("a b c")

    assert patch(left(base, file(today), (base, file("a lock use free b c")))) == unreviewed


@pytest.mark.parametrize(
    ("base", "seen", "today"),
    [
        pytest.param("a b", "a lock use b", "a use lock b", id="swapped"),
        pytest.param("a b", "a lock use b", "a use b", id="half of the addition"),
        pytest.param("a old b", "a new b", "a b", id="the removal without its replacement"),
        pytest.param("a old b", "a new b", "a old new b", id="the replacement without the removal"),
        pytest.param("x a x b x", "x a b x", "x a x b", id="another of the same lines removed"),
        pytest.param("x a x b x", "x y a x b x", "x a x y b x", id="added after another of the same lines"),
        pytest.param("x x", "x x x", "x x x x", id="one more of the same line"),
        pytest.param("a", "", None, id="emptied, then deleted"),
        pytest.param("a", None, "", id="deleted, then empty"),
        pytest.param("a b", "a", None, id="shortened, then deleted"),
    ],
)
def test_a_change_that_only_resembles_the_reviewed_one_is_new_work(base, seen, today):
    assert not left(file(base), file(today), (file(base), file(seen))).is_empty


@pytest.mark.parametrize(
    ("upstream", "rebased"),
    [
        pytest.param("top a b c", "top a mine b c", id="above"),
        pytest.param("a b other", "a mine b other", id="below"),
        pytest.param("a theirs b c", "a theirs mine b c", id="same place, theirs first"),
        pytest.param("a theirs b c", "a mine theirs b c", id="same place, mine first"),
        pytest.param("a c", "a mine c", id="neighbour removed"),
    ],
)
def test_a_rebase_keeps_lines_reviewed_and_hides_no_new_one(upstream, rebased):
    reviewed = file("a b c"), file("a mine b c")

    assert left(file(upstream), file(rebased), reviewed).is_empty
    assert patch(left(file(upstream), file(f"{rebased} new"), reviewed)) == "+new"


def test_a_rebase_that_drops_someone_elses_line_is_new_work():
    reviewed = file("a old b"), file("a mine b")

    assert patch(left(file("a theirs b"), file("a mine b"), reviewed)) == "-theirs"
    assert patch(left(file("a theirs"), file(None), (file("a"), file(None)))) == "-theirs"


def test_lines_that_a_reviewer_had_only_as_context_are_not_reviewed():
    assert patch(
        left(file("a b"), file("a theirs b mine"), (file("a theirs b"), file("a theirs b mine")))
    ) == ("+theirs")


def test_reviews_add_up_whichever_is_listed_first():
    first, second = (file("a b"), file("a one b")), (file("a one b"), file("a one b two"))

    for reviewed in [(first, second), (second, first)]:
        assert left(file("a b"), file("a one b two"), *reviewed).is_empty


@pytest.mark.parametrize("today", ["use check lock a", "check use lock a", "lock check use a"])
def test_reviews_that_share_lines_do_not_cover_another_order_of_them(today):
    first, second = (file("a"), file("check lock a")), (file("a"), file("check lock use a"))

    for reviewed in [(first, second), (second, first)]:
        assert not left(file("a"), file(today), *reviewed).is_empty


def test_two_rounds_of_one_review_do_not_add_up():
    base = file("a b")
    rounds = [("R1", Edit(base, file("a b second"))), ("R1", Edit(base, file("first a b")))]

    assert patch(subtract(Edit(base, file("first a b second")), rounds)) in ("+first", "+second")


def test_an_abandoned_attempt_is_passed_over():
    assert patch(left(file("a"), file("a new"), (file("a"), file("a one two three")))) == "+new"


@pytest.mark.parametrize("mode", [EXECUTABLE, LINK])
def test_a_new_mode_is_work_until_it_is_reviewed(mode):
    base, seen, today = file("a"), file("a b"), file("a b", mode=mode)

    assert left(base, today, (base, seen)).size == 1
    assert left(base, today, (base, seen), (seen, today)).is_empty
    assert not left(base, seen, (base, today)).is_empty
    assert left(file(None), today, (file(None), seen)).size == 1


def test_a_rename_is_work_until_it_is_reviewed_and_its_lines_stay_reviewed():
    base, seen, today = file("a"), file("a b"), file("a b", "b.txt")

    assert (left(base, today, (base, seen)).size, patch(left(base, today, (base, seen)))) == (1, "")
    assert left(base, today, (base, seen), (seen, today)).is_empty
    assert left(base, file("a b", "c.txt"), (base, today)).size == 1
    assert left(file(None, "b.txt"), today, (file(None), seen)).size == 1


def test_only_a_similar_file_is_a_rename():
    words = " ".join(f"line_number_{n}" for n in range(20))
    new = [file(f"{words} more", "similar.txt"), file("something else entirely", "other.txt")]

    assert match_renames([file(words)], new) == {"a.txt": "similar.txt"}


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
@pytest.mark.parametrize("is_ended", [True, False])
def test_line_endings_survive_a_rebase(ending, is_ended):
    def text(words):
        return raw(ending.join(words.split()) + ending * is_ended)

    reviewed = text("a b"), text("a b mine")

    assert replay(Edit(*reviewed), text("top a b")) == text("top a b mine")
    assert left(text("top a b"), text("top a new b mine"), reviewed).size == 1


@pytest.mark.parametrize("today", ["a\nb", "a\nb\r\n", "a\rb\n", "a\nb\n\n", "a\nb\f\n", "a\nb␄\n"])
def test_another_line_ending_is_new_work(today):
    assert left(raw("a\n"), raw(today), (raw("a\n"), raw("a\nb\n"))).size
    assert left(raw("a\n"), raw("a\nb\n"), (raw("a\n"), raw(today))).size


def test_a_replay_never_joins_two_lines():
    assert replay(Edit(raw("a\n"), raw("a\nmine")), raw("a\ntheirs")).text == "a\ntheirs\nmine"


@pytest.mark.parametrize(
    ("path", "before", "after", "size"),
    [
        ("a.py", "x=f(a,b)\n", "x = f(\n    a, b\n)\n", 0),
        ("a.py", "x=1\nkeep()\ny = 2\n", "x = 1\nkeep()\ny = 3\n", 2),
        ("a.py", "if a:\n    b()\nc()\n", "if a:\n    b()\n    c()\n", 2),
        ("a.py", 'x = "a b"\n', 'x = "a  b"\n', 2),
        ("a.js", "return a\n", "return\na\n", 3),
        ("a.yaml", "a:\n  b: 1\nc: 2\n", "a:\n  b: 1\n  c: 2\n", 2),
        ("Makefile", "a:\n\tb\n", "a:\n    b\n", 2),
    ],
)
def test_only_whitespace_with_no_meaning_needs_no_review(path, before, after, size):
    edit = without_reflow(Edit(raw(before, path), raw(after, path)))

    assert (edit.size, edit.after.text) == (size, after)


def test_formatting_reviewed_code_keeps_it_reviewed_but_hides_no_other_line():
    base, seen = raw("a = 1\n", "a.py"), raw("a = 1\nb=f(a,2)\nc = 3\n", "a.py")

    assert left(base, raw("a = 1\nb = f(a, 2)\nc = 3\n", "a.py"), (base, seen)).is_empty
    assert "+eval(x)" in patch(left(base, raw("a = 1\nb = f(a, 2)\neval(x)\nc = 3\n", "a.py"), (base, seen)))


# Few different lines, so that they repeat and a diff can pair them in many ways.
texts = st.builds(
    lambda lines, last: "".join(lines) + last,
    st.lists(st.sampled_from(["a\n", "b\n", "c\n", "a\r\n", "\n"]), max_size=6),
    st.sampled_from(["", "", "a"]),
)
files = st.builds(FileText, st.just("a.txt"), st.sampled_from([PLAIN, EXECUTABLE]), texts) | st.just(
    file(None)
)
edits = st.builds(Edit, files, files)


def counts(lines):
    return Counter(line.removesuffix("\n") for line in lines)


@thorough
@given(edits)
def test_an_edit_that_was_reviewed_as_it_is_leaves_nothing(edit):
    assert replay(edit, edit.before) == edit.after
    assert left(*edit, edit).is_empty
    assert (edit.size == 0) == edit.is_empty


@thorough
@given(edits, st.lists(edits, max_size=3))
def test_what_is_left_ends_at_todays_file_and_is_no_larger(edit, reviewed):
    rest = left(*edit, *reviewed)

    assert rest.after == edit.after
    assert rest.size <= edit.size


@thorough
@given(files, files, files)
def test_one_review_covers_only_the_version_that_it_was_given(base, seen, today):
    assert left(base, today, (base, seen)).is_empty == (today in (base, seen))


@thorough
@given(edits, st.lists(edits, max_size=3))
def test_no_more_copies_of_a_line_are_reviewed_than_reviewers_saw_come_or_go(edit, reviewed):
    added, removed = Counter(), Counter()
    for before, after in reviewed:
        for old, new in differences(before.lines, after.lines):
            removed += counts(before.lines[old.start : old.stop])
            added += counts(after.lines[new.start : new.stop])
    was, covered = counts(edit.before.lines), counts(left(*edit, *reviewed).before.lines)

    assert covered - was <= added
    assert was - covered <= removed


@st.composite
def edited(draw, lines, name):
    """Each new line has a text of its own."""
    lines = list(lines)
    for number in range(draw(st.integers(1, 3))):
        at = draw(st.integers(0, len(lines)))
        lines[at : at + draw(st.integers(0, 2))] = [f"{name}{number}"] * draw(st.integers(0, 1))
    return lines


@thorough
@given(st.data())
def test_after_any_history_every_unseen_change_is_left(data):
    history = [[f"old{n}" for n in range(5)]]
    for name in "pqrs":
        history.append(data.draw(edited(history[-1], name)))
    spans = data.draw(st.lists(st.tuples(st.integers(0, 4), st.integers(0, 4)).map(sorted), max_size=3))
    versions = [file(" ".join(lines)) for lines in history]

    def changes(edit):
        old, new = (set(side.text.split()) for side in edit)
        return {f"+{line}" for line in new - old} | {f"-{line}" for line in old - new}

    reviewed = [Edit(versions[first], versions[last]) for first, last in spans]
    whole = Edit(versions[0], versions[-1])
    assert changes(whole).difference(*map(changes, reviewed)) <= changes(left(*whole, *reviewed))


@thorough
@given(st.lists(st.tuples(st.sampled_from("pq"), st.integers(0, 8)), max_size=8))
@example([("p", 1), ("q", 2), ("q", 1)])
def test_two_sessions_that_take_turns_in_one_file_leave_nothing(insertions):
    """Each turn has its review, whose old side is the file without that session's lines."""
    lines, reviewed = ["a", "b", "c"], []
    for number, (session, at) in enumerate(insertions):
        lines.insert(at, f"{session}{number}")
        others = (line for line in lines if not line.startswith(session))
        reviewed.insert(0, (file(" ".join(others)), file(" ".join(lines))))

    assert left(file("a b c"), file(" ".join(lines)), *reviewed).is_empty


@thorough
@given(st.lists(st.integers(0, 6), min_size=2, max_size=4), st.integers(0, 5), st.integers(0, 5))
def test_moving_a_line_is_new_work_however_many_reviews_held_it(insertions, source, target):
    lines, reviewed = ["a", "b"], []
    for number, at in enumerate(insertions):
        lines.insert(at, f"new{number}")
        reviewed.insert(0, (file("a b"), file(" ".join(lines))))
    moved = list(lines)
    moved.insert(target, moved.pop(source % len(lines)))

    assert left(file("a b"), file(" ".join(moved)), *reviewed).is_empty == (moved == lines)
