"""A round's report as SARIF 2.1.0."""

from pathlib import Path
from typing import Any
from urllib.parse import quote

from handoff_review import __version__
from handoff_review.reviews.export.proof_wording import transcript
from handoff_review.reviews.export.schema import FindingView, ReviewView

_SET_ASIDE = {"reject": "Rejected", "defer": "Deferred"}
_LEVELS = {"blocker": "error", "major": "error", "minor": "warning", "nit": "note"}


def report_sarif(review: ReviewView) -> dict[str, Any]:
    runs = review.rounds[review.round - 1].runs
    findings = [finding for finding in review.findings if finding.status in ("open", "outdated")]
    rules = dict.fromkeys(map(_rule, findings))
    invocation = {
        "executionSuccessful": all(run.state == "done" for run in runs),
        "toolExecutionNotifications": [
            {"level": "error", "message": _message(f"{run.reviewer}: {run.error}")}
            for run in runs
            if run.error
        ],
    }
    driver = {"name": "Handoff Review", "version": __version__, "rules": [{"id": rule} for rule in rules]}
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "originalUriBaseIds": {"WORKSPACE": {"uri": Path(review.workspace).as_uri() + "/"}},
        "results": list(map(_result, findings)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _rule(finding: FindingView) -> str:
    return f"{finding.reviewer}/{finding.severity}"


def _message(text: str) -> dict[str, str]:
    """In SARIF's plain text, brackets would make a link."""
    return {"text": text.replace("](", "] (")}


def _result(finding: FindingView) -> dict[str, Any]:
    result: dict[str, Any] = {
        "ruleId": _rule(finding),
        "level": _LEVELS[finding.severity],
        "message": _message(f"{finding.title}\n\n{finding.detail}".strip()),
        "properties": {"id": finding.id, "severity": finding.severity, "verdict": finding.verdict},
    }
    if proof := finding.proof:
        # Few viewers show properties, so the message has it too.
        result["message"] = _message(f"{result['message']['text']}\n\n{proof.label}\n{transcript(proof)}")
        result["properties"]["proof"] = proof.model_dump(exclude={"label"})
    if not finding.kept:
        result["suppressions"] = [
            {"kind": "external", "justification": finding.note or _SET_ASIDE[finding.verdict]}
        ]
    if finding.path:
        artifact = {"uri": quote(finding.path), "uriBaseId": "WORKSPACE"}
        region = {"startLine": finding.line, "endLine": finding.end_line}
        place = {"artifactLocation": artifact} | ({"region": region} if finding.line else {})
        result["locations"] = [{"physicalLocation": place}]
        if finding.can_apply and finding.suggestion:
            replacement = {"deletedRegion": region, "insertedContent": {"text": finding.suggestion}}
            result["fixes"] = [
                {"artifactChanges": [{"artifactLocation": artifact, "replacements": [replacement]}]}
            ]
    return result
