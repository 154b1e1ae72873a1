"""One line of the doctor's report."""

from dataclasses import dataclass
from typing import Literal

from handoff_review.agents.interface import Check
from handoff_review.refusal import Refusal

Level = Literal["ok", "note", "fault"]

TIMEOUT_SECONDS = 20


@dataclass(frozen=True)
class CheckResult:
    level: Level
    subject: str
    detail: str
    fix: str = ""


def from_check(check: Check, otherwise: Level = "fault") -> CheckResult:
    return CheckResult("ok" if check.ok else otherwise, check.subject, check.detail, check.fix)


def from_refusal(subject: str, refusal: Refusal, level: Level = "fault") -> CheckResult:
    return CheckResult(level, subject, refusal.message, refusal.next_step)
