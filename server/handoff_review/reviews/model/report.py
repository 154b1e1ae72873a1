"""A reviewer's report: its shape, and how it is read out of a reply."""

import json
import re
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from handoff_review.reviews.model.report_synonyms import is_report_like, standard_report
from handoff_review.text.model_reply import MALFORMED, BadReport, JsonObject, check_length, json_objects

MAX_FINDINGS = 1000


class Severity(StrEnum):
    BLOCKER = "blocker"
    MAJOR = "major"
    MINOR = "minor"
    NIT = "nit"

    @property
    def rank(self) -> int:
        """0 is the worst."""
        return list(Severity).index(self)


class _Part(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class ReportedProof(_Part):
    command: str
    expect: str = ""
    files: dict[str, str] = {}


class ReportedFinding(_Part):
    severity: Severity
    title: str = Field(pattern=r"\S")
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    quote: str = ""
    detail: str = ""
    suggestion: str | None = None
    proof: ReportedProof | None = None


class Earlier(_Part):
    id: str
    status: Literal["fixed", "open", "withdrawn"]
    note: str = ""


class Report(_Part):
    outcome: Literal["approve", "request_changes", "could_not_review"]
    summary: str = ""
    findings: list[ReportedFinding] = Field(default=[], max_length=MAX_FINDINGS)
    earlier: list[Earlier] = Field(default=[], max_length=10 * MAX_FINDINGS)

    @property
    def contradiction(self) -> str | None:
        """How it contradicts itself, in words for the repair prompt."""
        serious = any(each.severity.rank <= Severity.MAJOR.rank for each in self.findings)
        if self.outcome == "approve" and serious:
            return "it approves, yet has a blocker or major finding"
        grounds = self.findings or self.summary.strip() or any(each.status == "open" for each in self.earlier)
        if self.outcome == "request_changes" and not grounds:
            return "it requests changes, yet names none"
        statuses: dict[str, str] = {}
        for each in self.earlier:
            key = each.id.upper().rpartition(".")[2]
            if statuses.setdefault(key, each.status) != each.status:
                return f"it gives {key[:20]} two statuses"
        return None


def read_report(structured: object, reply: str) -> Report:
    """The structured output where there is one, else the one report in the reply. Raises BadReport."""
    try:
        if structured is None:
            return _report_in(reply)
        check_length(json.dumps(structured, ensure_ascii=False))
        return _validated(structured)
    except RecursionError:
        raise BadReport(MALFORMED) from None


def _validated(given: object) -> Report:
    try:
        return Report.model_validate(standard_report(given) if isinstance(given, dict) else given)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        raise BadReport(f"its JSON doesn't fit the report's shape ({'; '.join(faults)})") from None


# Outside any whole object, this is what remains of a report that didn't parse.
_REPORT_REMAINS = re.compile(
    r"""["'](?:outcome|verdict|findings|issues|severity)\\?["']\s*:|outcome\W{1,6}(?:request|changes|could)""",
    re.IGNORECASE,
)
_MARKUP = re.compile(r"```\w*|</?\w+>")


def _report_in(reply: str) -> Report:
    objects = list(json_objects(reply))
    whole = [each for each in objects if each.value is not None]
    edges = [0, *(edge for each in whole for edge in (each.start, each.end)), len(reply)]
    gaps = zip(edges[::2], edges[1::2], strict=True)
    if not whole or any(_REPORT_REMAINS.search(reply, *gap) for gap in gaps):
        raise BadReport(MALFORMED)
    meant = [each for each in whole if is_report_like(each.value or {})] or whole[-1:]
    reports = [(_validated(each.value), each) for each in meant]
    # An empty approval beside another report is an example. Leaving it out can't turn anything into a pass.
    real = [(report, each) for report, each in reports if not _is_example(report, _is_quoted(reply, each))]
    report, found = (real or reports)[-1]
    if any(other != report for other, _ in real):
        raise BadReport("it holds more than one report")
    if report.outcome != "approve":
        return report
    if objects[-1].value is None:
        raise BadReport(MALFORMED)
    # The reviewed code may itself answer {"status": "approved"}, and a review in prose may show that.
    goes_on = _is_example(report, quoted=False) and re.search(r"\w", _MARKUP.sub("", reply[found.end :]))
    if goes_on or _is_quoted(reply, found) or found != objects[-1] or not is_report_like(found.value or {}):
        raise BadReport("its JSON may be only a quotation")
    return report


def _is_example(report: Report, quoted: bool) -> bool:
    empty = not (report.findings or report.earlier) and (quoted or not report.summary)
    return report.outcome == "approve" and empty


def _is_quoted(reply: str, found: JsonObject) -> bool:
    """Whether it stands in mid-sentence. A fence or a tag around it is no sentence."""
    before = reply[max(found.start - 40, 0) : found.start].rpartition("\n")[2]
    after = reply[found.end : found.end + 40].partition("\n")[0]
    before, after = (_MARKUP.sub("", side).strip() for side in (before, after))
    return bool(re.search(r"""[\w`"']$""", before) or after.strip("]"))


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


_TEXT = {"type": "string"}
_LINE = {"type": "integer"}
# `files` is a list here, since a strict schema can't have keys of the model's choosing.
_PROOF = _object(
    files={"type": "array", "items": _object(path=_TEXT, text=_TEXT) | {"required": ["path", "text"]}},
    command=_TEXT,
    expect=_TEXT,
) | {"required": ["command", "expect"]}

# Written out because agents' structured-output modes take neither `$ref` nor defaults.
REPORT_SCHEMA: dict[str, Any] = _object(
    outcome={"type": "string", "enum": ["approve", "request_changes", "could_not_review"]},
    summary=_TEXT,
    findings={
        "type": "array",
        "items": _object(
            path=_TEXT,
            line=_LINE,
            end_line=_LINE,
            quote=_TEXT,
            severity={"type": "string", "enum": [severity.value for severity in Severity]},
            title=_TEXT,
            detail=_TEXT,
            suggestion=_TEXT,
            proof=_PROOF,
        )
        | {"required": ["severity", "title"]},
    },
    earlier={
        "type": "array",
        "items": _object(
            id=_TEXT, status={"type": "string", "enum": ["fixed", "open", "withdrawn"]}, note=_TEXT
        )
        | {"required": ["id", "status"]},
    },
) | {"required": ["outcome"]}
