"""What we know of a session, and the entry that the rules make of it."""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass

from handoff_review.journal.model.entry import MAX_TITLE_CHARS, UNDETERMINED, Fields, clean, cleaned, sentence
from handoff_review.journal.model.reply import split_reply
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.sessions.model.updates import log_line
from handoff_review.sessions.model.verification import checks_in
from handoff_review.text.markup import shorten

_MAX_FILES, _MAX_CHECKS, _MAX_FINDINGS = 8, 3, 5
_RESULTS = {True: "passed", False: "failed", None: "ran, result unknown"}


@dataclass(frozen=True)
class SessionFacts:
    """What an entry is generated from. All text is redacted."""

    title: str
    prompts: tuple[str, ...]  # the first, and the latest few
    files: tuple[str, ...]
    checks: tuple[tuple[str, bool | None], ...]  # each test, build or lint with its latest result
    changed_since_checks: bool
    reply: str
    left_to_do: str  # according to its last reply
    review: str = ""  # its outcome, as a sentence
    findings: tuple[str, ...] = ()  # those still open

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]


def gather(
    title: str, log: Sequence[LogLine], files: Sequence[str], last_change: float | None = None
) -> SessionFacts:
    prompts = [line.text for line in log if line.kind is LogKind.PROMPT]
    replies = [line.text for line in log if line.kind is LogKind.REPLY]
    checks = checks_in(log)
    said, left = split_reply(replies[-1] if replies else "")
    return SessionFacts(
        title=clean(title, MAX_TITLE_CHARS),
        prompts=tuple(clean(text, 1000) for text in prompts[:1] + prompts[1:][-3:]),
        files=tuple(files),
        checks=tuple((_command(line), line.succeeded) for line in checks[-_MAX_CHECKS:]),
        changed_since_checks=bool(checks) and (last_change or 0) > checks[-1].at,
        reply=said,
        left_to_do=left,
    )


def _command(line: LogLine) -> str:
    """Redact a command as a live session's log does, since an agent's own history may hold secrets."""
    started = events.CallStarted("", "", events.CallKind.COMMAND, command=line.text)
    logged = log_line(events.CallEnded(""), started, line.at)
    return clean(logged.text, 80) if logged else ""


def by_rules(facts: SessionFacts) -> Fields:
    title = facts.title or (facts.prompts[0] if facts.prompts else f"Changes to {_listed(facts.files, 2)}")
    title = shorten(title, MAX_TITLE_CHARS)
    return cleaned(Fields(title, _done(facts, title), _result(facts), _next(facts)))


def _done(facts: SessionFacts, title: str) -> str:
    """The most important part comes first, since a new session may be given only the start."""
    parts = [f"Changed {_listed(facts.files, _MAX_FILES)}"] if facts.files else []
    if facts.prompts and facts.prompts[0] != title:
        parts.append(f"Asked: {shorten(facts.prompts[0], 200)}")
    if facts.prompts[1:]:
        parts.append(f"Last asked: {shorten(facts.prompts[-1], 120)}")
    if facts.reply:
        parts.append(f"Last reply: {shorten(facts.reply, 300)}")
    return " ".join(map(sentence, parts)) or "No changes were seen."


def _result(facts: SessionFacts) -> str:
    parts = [f"`{command}` {_RESULTS[passed]}." for command, passed in facts.checks]
    if facts.changed_since_checks:
        parts.append("Files changed after that.")
    known = facts.review or any(passed is not None for _, passed in facts.checks)
    return " ".join([*parts, facts.review]).strip() if known else UNDETERMINED


def _next(facts: SessionFacts) -> str:
    parts = [f"Open findings: {_listed(facts.findings, _MAX_FINDINGS, '; ')}"] if facts.findings else []
    parts += [f"Get `{command}` to pass" for command, passed in facts.checks if passed is False]
    return " ".join(map(sentence, [*parts, shorten(facts.left_to_do, 300)])).strip()


def _listed(names: Sequence[str], limit: int, separator: str = ", ") -> str:
    more = f" and {len(names) - limit} more" if len(names) > limit else ""
    return separator.join(shorten(name, 120) for name in names[:limit]) + more
