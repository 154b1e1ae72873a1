"""What should never be added to a file: secrets and conflict markers."""

import re
from collections.abc import Iterator

from handoff_review.reviews.checks.changed_file import ChangedFile
from handoff_review.reviews.checks.wording import CheckMessage
from handoff_review.reviews.model.report import ReportedFinding, Severity
from handoff_review.text.redaction import Secret, find_secrets
from handoff_review.text.redaction.secret import reads_as_words

# Placeholder values. Redaction masks them to be safe, but a finding about one would be a false alarm.
_MADE_UP = re.compile(
    r"example|sample|dummy|fake|placeholder|change_?-?me|not.?(?:a.?)?real|x{5}|0{8}|12345678|abcdefg|(.)\1{11}$",
    re.IGNORECASE,
)
_ALLOWED = re.compile(r"gitleaks:allow|allowlist secret|trufflehog:ignore")  # other scanners' waivers
_PROSE = re.compile(r"\.(?:mdx?|rst|adoc|txt|po)$|example|sample", re.IGNORECASE)


def added_secrets(file: ChangedFile) -> Iterator[ReportedFinding]:
    secrets = find_secrets(file.after)
    known = (
        {file.before[secret.start : secret.end] for secret in find_secrets(file.before)} if secrets else ()
    )
    groups: list[tuple[Secret, int, int]] = []
    line = position = 0
    for secret in secrets:
        line += file.after.count("\n", position, secret.start)
        position = secret.start
        value = file.after[secret.start : secret.end]
        if value in known or line not in file.added or not _looks_real(file, secret, value):
            continue
        if groups and (
            groups[-1][2] == line or (groups[-1][2] == line - 1 and _both_keys(groups[-1][0], secret))
        ):
            groups[-1] = (*groups[-1][:2], line)
        else:
            groups.append((secret, line, line))
    for secret, first, last in groups:
        if _ALLOWED.search(file.new[first]):
            continue
        yield file.finding(
            Severity.BLOCKER if secret.certain and not file.is_test else Severity.MAJOR,
            CheckMessage.SECRET.format(kind=secret.kind),
            CheckMessage.SECRET_ADVICE,
            first,
            last,
        )


def _both_keys(one: Secret, other: Secret) -> bool:
    return one.kind == other.kind == "private key"


def _looks_real(file: ChangedFile, secret: Secret, value: str) -> bool:
    if _MADE_UP.search(value):
        return False
    if secret.certain:
        return True
    if file.is_test or _PROSE.search(file.path):
        return False
    return not reads_as_words(value) or any(map(str.isdigit, value))


_MARKER = re.compile(r"^(?:<{7}|>{7})(?: .*)?\r?$", re.MULTILINE)
_FENCE = ("```", "~~~")


def conflict_markers(file: ChangedFile) -> Iterator[ReportedFinding]:
    """A row of "=" alone is also a heading's underline, so it counts only between the other two."""
    if "<<<<<<<" not in file.after and ">>>>>>>" not in file.after:
        return
    conflicts: list[list[int]] = []
    is_markdown, fenced, opened = file.path.endswith((".md", ".mdx")), False, False
    for index, line in enumerate(file.new):
        fenced ^= is_markdown and line.startswith(_FENCE)
        if not _MARKER.match(line) or (fenced and not opened):
            continue
        if line[0] == ">" and opened:
            conflicts[-1].append(index)
        else:
            conflicts.append([index])
        opened = line[0] == "<"
    for markers in conflicts:
        if not file.added.isdisjoint(markers):
            yield file.finding(
                Severity.BLOCKER, CheckMessage.CONFLICT, CheckMessage.CONFLICT_ADVICE, markers[0], markers[-1]
            )
