"""What models write: reports, journal summaries, replies, quotes and suggestions."""

import json
from contextlib import suppress

import pytest
from hypothesis import strategies as st

from handoff_review.journal.model.reply import split_reply
from handoff_review.journal.model.summary import read_summary
from handoff_review.reviews.model.anchors import place
from handoff_review.reviews.model.drafts import StoredText, draft
from handoff_review.reviews.model.report import Report, read_report
from handoff_review.reviews.model.suggestions import splice
from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.sessions.model.verification import checks_in
from handoff_review.text.model_reply import BadReport
from tests.fuzz.inputs import TEXT, damaged, fuzz, text_of

pytestmark = pytest.mark.slow

FINDING = {"severity": "major", "title": "t", "path": "a", "line": 1, "end_line": 2, "quote": "one"}
REPORT = {
    "outcome": "request_changes",
    "summary": "s",
    "findings": [FINDING | {"detail": "d", "suggestion": "uno"}],
    "earlier": [{"id": "F1", "status": "open", "note": "n"}],
}


@fuzz(damaged(REPORT), st.booleans())
def test_a_report_is_bad_or_gives_findings_that_can_be_stored(given, structured):
    with suppress(BadReport):
        report = read_report(given, "") if structured else read_report(None, f"Here:\n{json.dumps(given)}")
        for reported in report.findings:
            finding = draft(reported, "model", "a", StoredText("digest", "one\ntwo\n"))
            assert f"{finding.title}{finding.detail}{finding.suggestion}".encode()
            assert finding.title


@fuzz(TEXT, text_of("```json\n", "```", "{", "}", "\n", "It is fine. "))
def test_a_report_comes_back_whole_from_any_prose_before_it(summary, prose):
    given = REPORT | {"summary": summary.encode(errors="replace").decode()}
    reply = f"{prose.replace(chr(34), '')}\n{json.dumps(given)}"
    assert read_report(None, reply) == Report.model_validate(given)


@fuzz(damaged({"title": "t", "done": "d", "result": "r", "next": "n"}))
def test_a_summary_is_bad_or_printable_lines(given):
    with suppress(BadReport):
        for text in vars(read_summary(json.dumps(given))).values():
            assert len(text.encode().splitlines()) <= 1


@fuzz(text_of("```", "\n", "# ", "**", "- ", "1. ", "Next:", "TODO", ". ", "？", "下一步：", "|", "Done"))
def test_a_reply_becomes_two_lines(reply):
    for text in split_reply(reply):
        assert len(text.encode().splitlines()) <= 1


LINES = text_of("a", "b()", "\n", "\r\n", " ", "`", "+", "12: ", "…", "[REDACTED]", "\ufeff")
NUMBER = st.none() | st.integers(-2, 9) | st.integers()


@fuzz(LINES, NUMBER, NUMBER, LINES)
def test_a_finding_is_placed_inside_the_text_or_nowhere(text, line, end_line, quote):
    span = place(text, line, end_line, quote)
    assert span is None or 1 <= span.line <= span.end_line <= text.count("\n") + 1


@fuzz(st.lists(st.text("ab é"), min_size=1, max_size=4), st.sampled_from(["\n", "\r\n"]), st.data())
def test_a_suggestion_can_be_spliced_in_and_out(lines, ending, data):
    content, at = (ending.join(lines) + ending).encode(), data.draw(st.integers(1, len(lines)))
    changed = splice(content, at, [lines[at - 1]], ["new", "新"])
    assert splice(changed, at, ["new", "新"], [lines[at - 1]]) == content


@fuzz(text_of("pytest", "make", " ", "|", "&&", ";", "2>&1", '"', "'", "\n", "cd x"), st.booleans())
def test_a_command_never_shows_a_result_that_it_did_not_have(command, succeeded):
    for check in checks_in([LogLine(0, LogKind.COMMAND, command, succeeded)]):
        assert check.succeeded in (succeeded, None)
