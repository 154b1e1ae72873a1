"""A reviewer's report: its shape, and how it is read out of a reply."""

import json
from enum import StrEnum
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from handoff_review.text.model_reply import BadReport, check_length, last_json_object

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
    model_config = ConfigDict(frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _null_means_absent(cls, data: object) -> object:
        # Strict structured output makes a model name every field, with null for those it skips.
        if isinstance(data, dict):
            return {key: value for key, value in data.items() if value is not None}
        return data


class ReportedFinding(_Part):
    severity: Severity
    title: str = Field(pattern=r"\S")
    path: str | None = None
    line: int | None = None
    end_line: int | None = None
    quote: str = ""
    detail: str = ""
    suggestion: str | None = None


class Earlier(_Part):
    id: str
    status: Literal["fixed", "open", "withdrawn"]
    note: str = ""


class Report(_Part):
    outcome: Literal["approve", "request_changes", "could_not_review"]
    summary: str = ""
    findings: list[ReportedFinding] = Field(default=[], max_length=MAX_FINDINGS)
    earlier: list[Earlier] = Field(default=[], max_length=10 * MAX_FINDINGS)


def read_report(structured: object, reply: str) -> Report:
    """The structured output where there is one, else the last JSON object of the reply."""
    if structured is not None:
        check_length(json.dumps(structured, ensure_ascii=False))
    try:
        return Report.model_validate(last_json_object(reply) if structured is None else structured)
    except ValidationError as error:
        faults = [f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors()[:5]]
        raise BadReport(f"its JSON doesn't fit the report's shape ({'; '.join(faults)})") from None


def _object(**properties: object) -> dict[str, object]:
    return {"type": "object", "properties": properties, "additionalProperties": False}


_TEXT = {"type": "string"}
_LINE = {"type": "integer"}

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
