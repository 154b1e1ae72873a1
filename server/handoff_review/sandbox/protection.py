"""Which safeguards kept a reviewer read-only, besides the instruction in its brief."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    tools_limited: bool
    sandbox: str | None  # its name
    shell: bool
