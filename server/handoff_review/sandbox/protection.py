"""Which of the read-only layers held for a reviewer. The third, the brief, always does."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    tools_limited: bool
    sandbox: str | None  # its name
    shell: bool
