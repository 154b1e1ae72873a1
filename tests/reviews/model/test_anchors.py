import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_review.reviews.model.anchors import LineMapper, Span, place
from handoff_review.text.line_diff import hunks

SOURCE = """\
def load(path):
    if not path:
        return None
    token = "abc123"
    return read(path, token)

def save(path):
    if not path:
        return None
    write(path)
"""


@pytest.mark.parametrize(
    ("line", "end_line", "quote", "expected"),
    [
        (5, None, "return read(path, token)", (5, 5)),
        (2, 3, "write(path)", (10, 10)),
        (3, 4, "def save(path):", (7, 8)),
        (900, None, "write(path)", (10, 10)),
        (None, None, "write(path)", (10, 10)),
        (8, None, "return None", (9, 9)),
        (None, None, "return None", None),
        (2, None, "return None\n    write(path)", (9, 10)),
        (1, 5, "token = ", (1, 5)),
        (1, None, "+    write(path)", (10, 10)),
        (1, None, "10:     write(path)", (10, 10)),
        (1, None, "`write( path )`", (10, 10)),
        (1, None, "```python\nwrite(path)\n```", (10, 10)),
        (1, None, "return read(...", (5, 5)),
        (1, None, 'token = "[REDACTED]"', (4, 4)),
        (4, None, "token = 'abc123'", (4, 4)),
        (4, None, "launch_missiles()", None),
        (3, None, "-    return cached(path, 1, 2, 3)", None),
        (2, 99, "", (2, 10)),
        (5, 2, "", (5, 5)),
        (11, None, "", None),
        (0, None, "", None),
        (-3, None, "", None),
        (None, None, "", None),
    ],
)
@pytest.mark.parametrize("text", [SOURCE, "\ufeff" + SOURCE.replace("\n", "\r\n")], ids=["clean", "windows"])
def test_place(text, line, end_line, quote, expected):
    assert place(text, line, end_line, quote) == (expected and Span(*expected))


def test_only_a_newline_ends_a_line():
    text = "a\x0cb\u2028c\rd\ntarget\n"
    assert place(text, None, None, "target") == Span(2, 2)
    assert LineMapper(text, "new\n" + text).follow(Span(2, 2)) == Span(3, 3)


def marked(text):
    """Lines are parted by "|", and the span's lines start with "*"."""
    lines = text.split("|")
    numbers = [number for number, line in enumerate(lines, 1) if line.startswith("*")]
    return "".join(f"{line.lstrip('*')}\n" for line in lines), Span(
        numbers[0], numbers[-1]
    ) if numbers else None


LONG = "|".join(f"step_{number}()" for number in range(12))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        pytest.param("a|*b|c", "x|y|a|*b|c", id="lines added above"),
        pytest.param("a|*b|c", "*b|c", id="lines removed above"),
        pytest.param("a|*b|c", "a|c", id="deleted"),
        pytest.param("a|*total = price * count|c", "a|*total = price * count + tax|c", id="typed on"),
        pytest.param("a|*total = price * count|c", "a|raise NotImplementedError|c", id="replaced"),
        pytest.param("a|*go()|c", "a|if ready:|*    go()|c", id="indented"),
        pytest.param("*a|*b|*c|d", "*a|*b|*new|*c|d", id="grown"),
        pytest.param("x|*a|*b|*c|d", "x|*b|*c|d", id="first line gone"),
        pytest.param(
            "x|*if (a) {|*  b();|*}|y", "x|while (other) {|  unrelated = 1;|}|y", id="only a brace left"
        ),
        pytest.param(
            f"def helper():|*    return None|{LONG}", f"{LONG}|def helper():|*    return None", id="moved"
        ),
        pytest.param(
            f"def helper():|*    return None|{LONG}",
            f"{LONG}|class A:|    def helper():|*        return None",
            id="moved and indented",
        ),
        pytest.param(
            f"def one():|*    return None|{LONG}|def two():|    return None",
            f"{LONG}|def two():|    return None",
            id="deleted with a twin elsewhere",
        ),
        pytest.param(
            f"*return None|{LONG}", f"{LONG}|def other():|return None", id="a twin is added elsewhere"
        ),
        pytest.param(
            "x = 1||*@cached|def old():|    pass",
            "x = 1||@cached|def new():|    pass||*@cached|def old():|    pass",
            id="a block that starts alike is added above",
        ),
    ],
)
def test_follow(old, new):
    (old, span), (new, expected) = marked(old), marked(new)
    assert LineMapper(old, new).follow(span) == expected
    assert LineMapper(old, new.replace("\n", "\r\n")).follow(span) == expected
    assert LineMapper(old, new.removesuffix("\n")).follow(span) == expected


OTHER = "|".join(f"print({number} * 'zz', end=None)" for number in range(50))


@pytest.mark.parametrize(
    ("old", "new", "is_gone"),
    [
        ("a|*while True:|c", "a|*while attempt < limit:|c", False),
        ("a|*while True:|c", "a|*attempt = 0||*while attempt < limit:|c", False),
        ("a|x = 1|*while True:|y = 2|c", "a|first()|*for each in many:|last()|c", False),
        ("a|*one()|*two()|*three()|c", "a|*everything = at_once|c", False),
        ("a|total = price * count|*go()|c", "a|total = price * count + 1|*return finished|c", False),
        ("*while True:", "*for attempt in range(3):", False),
        ("a|*b|c", "a|*c", True),
        ("a|b|*c", "a|*b", True),
        ("a|*go()|c", "a|*}|c", True),
        ("a|*go()|total = price * count|c", "a|*total = price * count + 1|c", True),
        (f"*go()|{LONG}", f"*stop = now|{LONG}|go()", True),  # it may have moved
        ("a|*go()|c", f"a|*{OTHER}|c", True),
    ],
)
def test_lines_that_are_rewritten_or_removed_keep_their_place(old, new, is_gone):
    (old, span), (new, expected) = marked(old), marked(new)
    for text in (new, new.replace("\n", "\r\n"), new.removesuffix("\n")):
        assert LineMapper(old, text).locate(span) == (expected, is_gone)


@pytest.mark.parametrize("at", [0, 1, 2500, 4999, 5000])
def test_an_edit_anywhere_in_a_long_file(at):
    lines = [f"line {number}\n" for number in range(5000)]
    follower = LineMapper("".join(lines), "".join([*lines[:at], "new\n", *lines[at:]]))
    for index in (0, 1, 2499, 2500, 4999):
        now = index + 1 + (index >= at)
        assert follower.follow(Span(index + 1, index + 1)) == Span(now, now)


@given(st.permutations(range(12)), st.sets(st.integers(0, 11)))
def test_distinct_lines_are_followed_through_any_shuffle(order, deleted):
    lines = [f"{letter * 24}\n" for letter in "abcdefghijkl"]
    kept = [index for index in order if index not in deleted]
    follower = LineMapper("".join(lines), "".join(lines[index] for index in kept))
    for index in range(12):
        span = follower.follow(Span(index + 1, index + 1))
        assert (span and span.line) == (kept.index(index) + 1 if index in kept else None)


TEXTS = st.text("ab} \n\r\0é", max_size=40)


@given(TEXTS, TEXTS, st.integers(-1, 12), st.integers(-1, 12))
def test_a_span_stays_inside_the_text(old, new, line, end_line):
    for span in (LineMapper(old, new).locate(Span(line, end_line)).span, place(new, line, end_line, old)):
        assert span is None or 1 <= span.line <= span.end_line <= new.count("\n") + 1


@given(TEXTS, TEXTS, st.sampled_from([0, 900]), st.sampled_from([0, 900]))
def test_hunks_turn_one_text_into_the_other(old, new, above, below):
    old, new = ("shared\n" * above + text + "\nshared" * below for text in (old, new))
    lines, wanted = old.split("\n"), new.split("\n")
    for hunk in reversed(hunks(old, new)):
        lines[hunk.old.start : hunk.old.stop] = wanted[hunk.new.start : hunk.new.stop]
    assert lines == wanted
