import pytest

from handoff_review.reviews.model.anchors import Span
from handoff_review.reviews.model.drafts import StoredText, draft
from handoff_review.reviews.model.report import ReportedFinding
from handoff_review.reviews.model.suggestions import FixSite, fix_lines, splice

PYTHON = "def upload(data):\n    while True:\n        send(data)\n    done()\n"
GO = "func f() {\n\tif a {\n\t\tg()\n\t}\n}\n"
BOUNDED = "    for _ in range(3):"


def fix(text: str, line: int, end_line: int, suggestion: str, path: str = "a.py") -> str | None:
    lines = fix_lines(suggestion, FixSite.at(text.split("\n"), Span(line, end_line)), path)
    return lines and "\n".join(lines)


@pytest.mark.parametrize(
    "suggestion",
    [
        BOUNDED,
        f"{BOUNDED}\r\n",
        "for _ in range(3):",
        "\tfor _ in range(3):",
        f"```python\n{BOUNDED}\n```\n",
        "```suggestion\nfor _ in range(3):\n```",
        f"-    while True:\n+{BOUNDED}",
        "- while True:\n+ for _ in range(3):",
        f"```diff\n--- a/a.py\n+++ b/a.py\n@@ -1,3 +1,3 @@\n"
        f" def upload(data):\n-    while True:\n+{BOUNDED}\n```",
        f"def upload(data):\n{BOUNDED}\n        send(data)",
        "for _ in range(3):\n    send(data)",
        "for _ in range(3):\n        send(data)",
    ],
)
def test_one_fix_is_read_from_each_way_to_write_it(suggestion):
    assert fix(PYTHON, 2, 2, suggestion) == BOUNDED


@pytest.mark.parametrize(
    ("text", "span", "suggestion", "meant"),
    [
        (PYTHON, (3, 3), "send(data)\nsleep(1)", "        send(data)\n        sleep(1)"),
        (PYTHON, (3, 3), "send(data)\n        sleep(1)", "        send(data)\n        sleep(1)"),
        (PYTHON, (3, 3), "if data:\n    send(data)", "        if data:\n            send(data)"),
        (PYTHON, (2, 3), "retry(send, data)", "    retry(send, data)"),
        (PYTHON, (4, 4), "        done()", "        done()"),
        (GO, (3, 3), "        if b {\n            g()\n        }", "\t\tif b {\n\t\t\tg()\n\t\t}"),
        (GO, (3, 3), "if b {\n  g()\n}", "\t\tif b {\n\t\t\tg()\n\t\t}"),
        (GO, (3, 3), "\tif a {\n\t\th()\n\t}", "\t\th()"),
        ("f({\na: 1,\n})\n", (2, 2), "a: g({\nb: 1\n})", "a: g({\nb: 1\n})"),
        ("- a\n- b\n", (1, 1), "- c\n- d", "- c\n- d"),
    ],
)
def test_a_fix_takes_the_form_of_its_file(text, span, suggestion, meant):
    assert fix(text, *span, suggestion) == meant


@pytest.mark.parametrize(
    ("line", "suggestion"),
    [
        (2, "    while True:"),
        (2, " \n"),
        (2, "  for _ in range(3):"),
        (2, "Use range(3) instead"),
        (2, "This loop should be bounded."),
        (2, "`for _ in range(3):`"),
        (2, f"Bound it:\n```\n{BOUNDED}\n```"),
        (2, f"2: {BOUNDED}"),
        (2, f"{BOUNDED}\n        # ... rest unchanged"),
        (2, f"-    while 1:\n+{BOUNDED}"),
        (2, f"+{BOUNDED}"),
        (2, f"-    while True:\n-        send(data)\n+{BOUNDED}\n+        post(data)"),
        (2, f"{BOUNDED}\n        send(data, timeout=3)"),
        (2, "    retry(send, data)"),
        (3, "        send(data,"),
        (4, "finish()\n\n\ndef finish():\n    done()"),
        (3, "        send([REDACTED])"),
        (3, "send(data)"),
        (3, "N/A"),
        (3, "Sleep first."),
        (3, "Don't send it twice"),
        (3, "wrap this in a try block"),
        (3, "send(data, 3)\nThis bounds the wait."),
        (3, "if data:\\n    send(data)"),
    ],
)
def test_an_unclear_suggestion_is_no_fix(line, suggestion):
    assert fix(PYTHON, line, line, suggestion) is None


PAY = """\
def pay(order):
    check_access()
    total = order.total
    tax = total * 0.2
    charge(total, tax)
"""


def test_a_suggestion_that_runs_on_past_its_lines_is_no_fix():
    start = "    total = order.total\n    if not total:\n        return\n"
    assert fix(PAY, 3, 3, f"{start}    tax = total * 0.2\n    bill(order)") is None
    assert fix(PAY, 3, 3, start) == start.rstrip()


@pytest.mark.parametrize(
    ("line", "suggestion"), [(1, "def pay(order, user):"), (3, "total = int(order.total)")]
)
def test_a_suggestion_for_only_the_start_of_its_lines_is_no_fix(line, suggestion):
    assert fix(PAY, line, 5, suggestion) is None


def test_a_document_may_gain_a_sentence_or_a_fence():
    assert fix("Old words.\n", 1, 1, "Use new words.", "a.md") == "Use new words."
    assert fix("Run a.\n", 1, 1, "Run:\n```sh\na\n```", "a.md") == "Run:\n```sh\na\n```"
    assert fix("a\n", 1, 1, "```sh\na\n```", "a.md") is None


def drafted(**given):
    reported = ReportedFinding(severity="major", title="t", path="a.py", **given)
    return draft(reported, "model", "a.py", StoredText("digest", PYTHON))


def test_a_quote_of_two_lines_spans_both():
    finding = drafted(line=2, quote="while True:\n    send(data)", suggestion="retry(send, data)")
    assert (finding.anchor.line, finding.anchor.end_line, finding.suggestion) == (2, 3, "retry(send, data)")


@pytest.mark.parametrize(
    "given",
    [
        {"line": 2, "end_line": 2, "quote": "while True:\n    send(data)"},
        {"line": 2, "quote": "while True:\n    other(data)"},
        {"line": 2, "quote": "True"},
        {"line": 40},
    ],
)
def test_a_suggestion_for_unclear_lines_is_only_shown(given):
    finding = drafted(**given, suggestion="Trying")
    assert finding.suggestion is None
    assert "Trying" in finding.detail


@pytest.mark.parametrize(
    ("content", "line", "fixed"),
    [
        (b"a\nb\nc\n", 2, b"a\nX\n\xc3\xa9\nc\n"),
        (b"a\r\nb\r\nc\r\n", 2, b"a\r\nX\r\n\xc3\xa9\r\nc\r\n"),
        (b"a\r\nb", 2, b"a\r\nX\r\n\xc3\xa9"),
        (b"\xef\xbb\xbfb\n", 1, b"\xef\xbb\xbfX\n\xc3\xa9\n"),
        (b"a\nchanged\n", 2, None),
        ("# © 2020\nb\n".encode("cp1252"), 2, None),
        (b"# coding: latin-1\nb\n", 2, None),
        ("# Привет, это просто текст\nb\n".encode("cp1251"), 2, None),
        ("a\nb\n".encode("utf-16"), 2, "a\nX\né\n".encode("utf-16")),
    ],
)
def test_a_fix_keeps_the_files_own_form_or_is_refused(content, line, fixed):
    assert splice(content, line, ["b"], ["X", "é"]) == fixed


def test_ascii_is_written_whatever_the_encoding():
    assert splice(b"# \xa9 2020\nb\n", 2, ["b"], ["X"]) == b"# \xa9 2020\nX\n"
