"""One decision of an agent's own auto-review, verbatim. None means the agent doesn't expose it."""

from dataclasses import dataclass, field
from typing import Literal

GateDecision = Literal["allow", "deny", "error", "failed"]


@dataclass(frozen=True)
class Judgement:
    decision: GateDecision
    tool: str
    call: str | None = None  # only when sure
    action: str = ""  # the command or path, for a one-line row
    arguments: str | None = None
    mode: str | None = None
    risk: str | None = None
    reason: str | None = None
    reasoning: str | None = None
    raw_output: str | None = None
    finish: str | None = None
    provider: str | None = None
    model: str | None = None
    judge: str | None = None  # the reviewer's name and version
    policy: str | None = None
    request: str | None = None
    # By heading: "environment", "project_instructions", "filtered_history", "pending_action", any others.
    sections: dict[str, str] = field(default_factory=dict)
