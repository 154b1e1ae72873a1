"""Which tests, builds and lints a session ran, and what their exit status really shows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from handoff_review.sessions.model.session import LogKind, LogLine

_VERIFIES = re.compile(
    r"\b(py|c|vi|unit)?tests?\b|\b(jest|rspec|phpunit|tox|nox|mypy|pyright|tsc|ruff|eslint|clippy|lint|vet"
    r"|check|build|make|mvn|gradlew?)\b"
)
# One command of a shell line, and the operator after it.
_STEP = re.compile(r"""((?:"[^"]*"|'[^']*'|>&|&>|[^;|&])+)([;|&]*)""")
_REDIRECTION = re.compile(r"\s(\d?|&)>.*")
# Commands that may mention a test's files without running the test.
_ONLY_TOUCHES = re.compile(
    r"(cd|ls|cat|echo|git|gh|grep|rg|find|sed|head|tail|wc|mkdir|touch|rm|mv|cp|chmod|tee)\b"
)


def checks_in(log: Sequence[LogLine]) -> list[LogLine]:
    """Each check once, as it last ran, oldest first."""
    latest = {check.text: check for line in log if line.kind is LogKind.COMMAND for check in _checks_of(line)}
    return sorted(latest.values(), key=lambda check: check.at)


def _checks_of(line: LogLine) -> Iterator[LogLine]:
    first, *more = line.text[:2000].strip().split("\n")
    steps = _STEP.findall(first)
    for number, (command, _operator) in enumerate(steps):
        check = replace(line, text=_REDIRECTION.sub("", command).strip())
        if _VERIFIES.search(check.text) and not _ONLY_TOUCHES.match(check.text):
            # `pytest | tail` exits with tail's status, and `pytest && deploy` may have failed in either.
            after = {operator for _, operator in steps[number:]} - {""}
            shown = not more and (not after or (after == {"&&"} and line.succeeded))
            yield check if shown else replace(check, succeeded=None)
