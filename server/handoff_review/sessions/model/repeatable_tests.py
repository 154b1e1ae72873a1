"""Which of a session's passing test commands may be run again for it."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from posixpath import join, normpath, relpath

from handoff_review.sessions.model.check_commands import runs_only_tests, runs_tests
from handoff_review.sessions.model.session import LogLine
from handoff_review.sessions.model.verification import checks_in, without_shell
from handoff_review.text.redaction import MASK

_WORD = r"""(?:[^\s;&|<>()$`'"\\#]|'[^']*'|"[^"$`\\]*")++"""
# One program, after at most a change of folder and of virtual environment.
_SIMPLE = re.compile(
    rf"(?:cd +(?P<folder>{_WORD}) *&& *)?"
    r"(?P<command>(?:(?:source|\.) +[\w./-]*bin/activate *&& *)?"
    rf"(?P<test>{_WORD}(?: +{_WORD})*+))"
)


@dataclass(frozen=True)
class PassedTests:
    at: float
    command: str
    repeatable: bool  # it is a test run and nothing more, and `command` works from the workspace's root


def last_passed_tests(log: Sequence[LogLine], workspace: str, cwd: str) -> list[PassedTests]:
    """The last pass, and after it the last that is repeatable, if that is another. `cwd` is the session's."""
    found: list[PassedTests] = []
    for line in sorted(log, key=lambda line: -line.at):
        if line.succeeded and any(run.succeeded and runs_tests(run.text) for run in checks_in([line])):
            if command := _from_root(line.text, workspace, cwd):
                return [*found, PassedTests(line.at, command, repeatable=True)]
            found = found or [PassedTests(line.at, line.text, repeatable=False)]
    return found


def _from_root(logged: str, workspace: str, cwd: str) -> str | None:
    simple = _SIMPLE.fullmatch(without_shell(logged.strip()).removesuffix(" 2>&1"))
    if not simple or MASK in logged or not runs_only_tests(simple["test"]):
        return None
    folder = normpath(shlex.split(simple["folder"] or ".")[0] or ".")
    if folder.startswith(("~", "-")):
        return None
    # Some agents' shells stay where a command went, and then `cwd` is already that folder.
    folder = relpath(cwd if cwd.endswith(f"/{folder}") else join(cwd, folder), workspace)
    if folder.partition("/")[0] == "..":
        return None
    return simple["command"] if folder == "." else f"cd {shlex.quote(folder)} && {simple['command']}"
