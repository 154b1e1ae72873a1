import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_review.reviews.model.report import read_report
from handoff_review.text.model_reply import MAX_REPORT_CHARS, BadReport

APPROVE = '{"outcome": "approve"}'
CHANGES = json.dumps(
    {"outcome": "request_changes", "findings": [{"severity": "major", "title": 'A "{" and ``` in it'}]}
)


@pytest.mark.parametrize(
    "reply",
    [
        CHANGES,
        f"Here it is:\n```json\n{CHANGES}\n```\nThanks.",
        f"A pass would be {APPROVE}, but:\n{CHANGES}",
        f'The code has `if (a) {{ b }}` and {{"broken": here.\n{CHANGES}',
        f"\ufeff{CHANGES}\r\n",
    ],
)
def test_the_last_object_is_the_report(reply):
    report = read_report(None, reply)
    assert (report.outcome, report.findings[0].title) == ("request_changes", 'A "{" and ``` in it')


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ("", "empty"),
        ("All is well, I approve.", "no JSON"),
        (CHANGES[:-3], "cut off"),
        (f"{APPROVE}\n{CHANGES[:-3]}", "cut off"),
        ('{"outcome": "request_changes", "findings": [{"example": ' + APPROVE, "cut off"),
        ('{"outcome": "lgtm"}', "outcome"),
        ('{"outcome": "approve", "findings": [{"title": "x"}]}', "findings.0.severity"),
        ('{"a":' * 100_000, "cut off"),
        ("x" * (MAX_REPORT_CHARS + 1), "characters long"),
    ],
    ids=range(9),
)
def test_anything_else_is_bad_and_says_why(reply, cause):
    with pytest.raises(BadReport, match=cause):
        read_report(None, reply)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"summary": "x" * MAX_REPORT_CHARS}, "characters long"),
        ({"findings": [{}] * 1001}, "at most 1000"),
        ({"earlier": [{}] * 10_001}, "at most 10000"),
        ({"findings": [{"severity": "nit", "title": " "}]}, "findings.0.title"),
    ],
)
def test_structured_output_has_the_same_limits(fields, cause):
    with pytest.raises(BadReport, match=cause):
        read_report({"outcome": "approve", **fields}, "")


def test_structured_output_wins_and_null_means_absent():
    finding = {"severity": "nit", "title": "t", "path": None, "detail": None}
    report = read_report({"outcome": "request_changes", "findings": [finding], "earlier": None}, APPROVE)
    assert (report.outcome, report.findings[0].detail, report.earlier) == ("request_changes", "", [])


@given(st.integers(1, len(CHANGES) - 1))
def test_no_cut_off_report_is_read(length):
    with pytest.raises(BadReport):
        read_report(None, CHANGES[:length])


@given(st.text('{}[]":, \\na1'))
def test_noise_is_only_ever_a_bad_report(reply):
    with pytest.raises(BadReport):
        read_report(None, reply)
