"""Which tests, builds and lints a session ran, and what their exit status really shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from handoff_review.sessions.model.check_commands import CheckCommand, check_command
from handoff_review.sessions.model.session import LogKind, LogLine

_MAX_CHARS = 2000
# One command of a script, and the operator after it.
_STEP = re.compile(r"""((?:"[^"]*"|'[^']*'|\\.|>&|&>|[^;|&\n])+)([;|&]*)\s*""")
_HERE_DOCUMENT = re.compile(
    r"""<<-?\s*['"]?(\w+)['"]?([^\n]*)\n.*?(?:^\s*\1$|\Z)""", re.DOTALL | re.MULTILINE
)
_COMMENT = re.compile(r"^\s*#.*", re.MULTILINE)
_IN_A_SHELL = re.compile(r"""(?:\S*/)?(?:ba|z)?sh -l?c (?:'([^']*)'|"([^"]*)")""")
_REDIRECTION = re.compile(r"\s(\d?|&)>.*")
_KEYWORD = re.compile(r"^(if|then|else|do|\{)\s+")
_PREPARES = re.compile(r"(cd|export|source|\.|set|echo) ")


@dataclass(frozen=True)
class _CheckRun:
    line: LogLine
    command: CheckCommand
    folder: str  # where the same script went with `cd`, if it did

    def replaces(self, earlier: "_CheckRun") -> bool:
        if self.folder and earlier.folder and self.folder != earlier.folder:
            return False
        clears = self.line.succeeded and not earlier.line.succeeded and self.command.covers(earlier.command)
        return bool(clears) or self.line.text == earlier.line.text


def checks_in(log: Sequence[LogLine]) -> list[LogLine]:
    """Each check once, as it last ran, oldest first. A later pass clears the failures that it covers."""
    runs: list[_CheckRun] = []
    for line in sorted(log, key=lambda line: line.at):
        for run in _runs_of(line) if line.kind is LogKind.COMMAND else ():
            runs = [*(earlier for earlier in runs if not run.replaces(earlier)), run]
    return [run.line for run in runs]


def without_shell(script: str) -> str:
    """What `bash -lc '…'` runs, or else the script itself."""
    inner = _IN_A_SHELL.fullmatch(script)
    return inner[1] or inner[2] or "" if inner else script


def steps_of(script: str) -> list[tuple[str, str]]:
    """A shell script's commands, each with the operator after it."""
    script = _COMMENT.sub("", _HERE_DOCUMENT.sub(r"\2", without_shell(script))).replace("\\\n", " ")
    return [(text.strip(), operator or ";") for text, operator in _STEP.findall(script) if text.strip()]


def _runs_of(line: LogLine) -> Iterator[_CheckRun]:
    script = line.text[:_MAX_CHARS].strip()
    is_whole = len(line.text) <= _MAX_CHARS and "…" not in script  # the log marks what it left out
    steps, folder = steps_of(script), ""
    for number, (step, _operator) in enumerate(steps):
        text = _REDIRECTION.sub("", _KEYWORD.sub("", step)).strip().lstrip("(")
        text = text.removesuffix(")") if "(" not in text else text
        if text.startswith("cd "):
            folder = text[3:].strip(" '\"").rstrip("/")
        elif command := check_command(text):
            known = is_whole and _status_is_of(steps, number, succeeded=bool(line.succeeded))
            yield _CheckRun(
                replace(line, text=text, succeeded=line.succeeded if known else None), command, folder
            )


def _status_is_of(steps: Sequence[tuple[str, str]], number: int, *, succeeded: bool) -> bool:
    """`pytest | tail` exits with tail's status, and `ruff check && pytest` may have failed in either."""
    *between, last = (operator for _, operator in steps[number:])
    if last != ";":
        return False
    if succeeded:
        return set(between) <= {"&&"} and not (number and steps[number - 1][1] == "||")
    for text, operator in reversed(steps[:number]):
        if operator != "&&":
            break
        if not _PREPARES.match(text.lstrip("(")):
            return False
    return not between
