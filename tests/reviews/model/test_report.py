import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_review.reviews.model.report import Earlier, Report, ReportedFinding, read_report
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
        f"{CHANGES}\nOnce it is fixed:\n{APPROVE}",
        f'{CHANGES}\nThen I would say {{"outcome": "approve", "summary": "Fine"}}.',
        f'{CHANGES}\nThe server answers {{"status": "ok"}} or {{"error": ...}}',
        f"{CHANGES}\nAgain:\n{CHANGES}",
        f"[{CHANGES}]",
        f"{APPROVE}\n{CHANGES.replace('outcome', 'status').replace('findings', 'issues')}",
        f'{{"report": {CHANGES}}}',
    ],
)
def test_the_report_is_found_among_prose_and_examples(reply):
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


@pytest.mark.parametrize(
    "reply",
    [
        APPROVE,
        f"All read.{APPROVE}",
        f"Report: ```json {APPROVE}```",
        f'It has {{"a": 1}}.\n```json\n{APPROVE}\n```\n',
        '{"outcome": "approve", "summary": "Fine"}\nBye',
    ],
)
def test_a_plain_approval_is_read(reply):
    assert read_report(None, reply).outcome == "approve"


@pytest.mark.parametrize(
    "reply",
    [
        '{"outcome": "request_changes", "findings": [{"severity": "blocker", "title": "Gate "always" passes",'
        f' "detail": "It returns {APPROVE} on any error"}}]}}',
        f'{{"summary": "It "always" gives:\n{APPROVE}\n", "outcome": "request_changes"}}',
        f"{{'outcome': 'request_changes', 'summary': 'It gives:\n{APPROVE}\n'}}",
        f"outcome: request_changes\nIt gives:\n{APPROVE}",
        f"A blocker: on any error the gate returns {APPROVE}",
        f"A blocker: `{APPROVE}` comes back on any error.",
        f'{APPROVE}\n{{"outc',
        f'{CHANGES}\n{{"outcome": "approve", "summary": "On second thought, fine."}}',
        f"{CHANGES}\n{CHANGES.replace('major', 'nit')}",
        f'{{"severity": "blocker", "title": "Data is lost"}}\n{APPROVE}',
        '{"outcome": "approve", "findings": [{"severity": "nit", "title": "t"}], "findings": []}',
        '{"outcome": "approve", "verdict": "request_changes"}',
        '{"outcome": "approve", "security": [{"what": "SQL injection"}]}',
        '{"outcome": "approve", "blocker": "The query can be injected"}',
        '{"outcome": "approve", "issues": ["The query can be injected"]}',
        '{"outcome": "approve", "findings": [{"severity": "so-so", "title": "t"}]}',
        '{"status": "ok"}',
        'A blocker: a declined card still gets\n```json\n{"status": "approved", "id": 12}\n```',
        f"A blocker: the gate answers\n```json\n{APPROVE}\n```\non any error.",
        '{"status": "approved", "verdict": "FAIL"}',
        '{"outcome": "approve", "decision": "block"}',
        '{"outcome": "approve", "summary": "Fine"}\n{"decision": "reject", "reason": "Wait, it loses data"}',
    ],
)
def test_what_may_hide_a_finding_is_never_a_pass(reply):
    with pytest.raises(BadReport):
        read_report(None, reply)


FINDING = {
    "severity": "major",
    "title": "Endless",
    "path": "a.py",
    "line": 3,
    "end_line": 5,
    "detail": "Spins",
}


@pytest.mark.parametrize(
    "given",
    [
        {"outcome": "CHANGES_REQUESTED", "issues": [FINDING], "findings": [], "confidence": "high"},
        {"verdict": "Request changes", "comments": [FINDING]},
        {"outcome": "request_changes", "report": {"findings": [FINDING]}},
        {"review": {"status": "needs-work", "findings": FINDING}},
        {"outcome": "request_changes", "findings": json.dumps([FINDING])},
        {"outcome": "request_changes", "findings": {"high": [FINDING | {"severity": None}], "low": []}},
    ],
)
def test_findings_are_read_wherever_they_are(given):
    assert read_report(given, "") == Report(outcome="request_changes", findings=[FINDING])


def finding_from(**given) -> ReportedFinding:
    return read_report({"outcome": "request_changes", "findings": [given]}, "").findings[0]


@pytest.mark.parametrize(
    "given",
    [
        {"severity": "High", "file": "a.py", "line": "3-5", "title": "Endless", "description": "Spins"},
        {"priority": "P1", "filePath": "a.py", "lines": [3, 5], "message": "Endless\nSpins"},
        {"level": "MAJOR", "path": "a.py", "start_line": "L3", "endLine": 5.0, "body": "Endless\nSpins"},
        FINDING | {"end_line": None, "line": "L3–L5", "score": 0.9},
        {
            "severity": "major",
            "location": {"file": "a.py", "range": {"start": 3, "end": 5}},
            "text": "Endless\nSpins",
        },
    ],
)
def test_a_finding_is_read_in_other_words(given):
    assert finding_from(**given) == ReportedFinding(**FINDING)


@pytest.mark.parametrize(("written", "line"), [("3:14", 3), (-1, -1)])
def test_a_column_is_no_last_line_and_a_sign_is_kept(written, line):
    found = finding_from(severity="major", title="t", line=written)
    assert (found.line, found.end_line) == (line, None)


def test_no_text_of_a_finding_is_lost():
    found = finding_from(
        severity="critical", title="t", line="3, 9", detail="One", description="Two", fix="Three"
    )
    assert (found.severity, found.line, found.end_line, found.suggestion) == ("blocker", 3, None, None)
    assert found.detail == "One\n\ndescription: Two\n\nfix: Three\n\nline: 3, 9"


@pytest.mark.parametrize(
    "earlier",
    [
        [{"id": "F1", "status": "Resolved", "reason": "Bounded"}, {"id": 2, "state": "not fixed"}],
        {"F1": {"status": "addressed", "note": "Bounded"}, "F2": "still_open"},
    ],
)
def test_earlier_findings_are_read_in_other_words(earlier):
    report = read_report({"outcome": "APPROVED", "previous_findings": earlier}, "")
    assert report.earlier == [
        Earlier(id="F1", status="fixed", note="Bounded"),
        Earlier(id="F2", status="open"),
    ]


@pytest.mark.parametrize(
    ("given", "phrase"),
    [
        ({"outcome": "approve", "findings": [FINDING]}, "approves"),
        ({"outcome": "request_changes", "earlier": {"F1": "fixed"}}, "names none"),
        ({"outcome": "approve", "earlier": {"F1": "fixed", "R1.f1": "open"}}, "F1 two statuses"),
        ({"outcome": "approve", "findings": [FINDING | {"severity": "minor"}]}, None),
        ({"outcome": "request_changes", "summary": "It never stops."}, None),
        ({"outcome": "request_changes", "earlier": {"F1": "open"}}, None),
    ],
)
def test_a_contradiction_is_named_and_not_raised(given, phrase):
    contradiction = read_report(given, "").contradiction
    assert phrase in contradiction if phrase else contradiction is None
