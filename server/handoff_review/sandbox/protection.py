"""Which safeguards kept a reviewer read-only, besides the instruction in its brief, and what it could run."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Protection:
    tools_limited: bool
    sandbox: str | None  # its name
    shell: bool  # its agent's own, which we couldn't turn off
    lab: bool = False  # it had the `run` tool
    why_no_lab: str = ""  # what was missing, and how to get it
    login: str = ""  # its kind, never its value
