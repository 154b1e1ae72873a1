"""One line of the doctor's report, and asking a program for its version."""

import re
import subprocess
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


def version_of(program: str) -> str | None:
    try:
        done = subprocess.run([program, "--version"], input=b"", capture_output=True, timeout=TIMEOUT_SECONDS)
    except (OSError, subprocess.TimeoutExpired):
        return None
    found = re.search(r"\d+\.\d+[\w.+-]*", (done.stdout + done.stderr).decode(errors="replace"))
    return found[0] if found and not done.returncode else None
