"""What we know of a session, and the entry that the rules make of it."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from handoff_review.journal.model.fields import MAX_TITLE_CHARS, UNDETERMINED, Fields, clean, sentences
from handoff_review.journal.model.reply import split_reply
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.sessions.model.updates import log_line
from handoff_review.sessions.model.verification import checks_in
from handoff_review.text.i18n import N_, _, ngettext
from handoff_review.text.markup import shorten

_FILES_KEPT, _MAX_FILES, _MAX_CHECKS, _MAX_FINDINGS = 60, 8, 3, 5
_RESULTS = {
    True: N_("`{command}` passed."),
    False: N_("`{command}` failed."),
    None: N_("`{command}` ran, result unknown."),
}
_OUTCOMES = {
    "approve": N_("Review {id} approved it."),
    "request_changes": N_("Review {id} requested changes."),
    "cleared": N_("Review {id} requested changes, all of which the person rejected or deferred."),
}
_THANKS = r"thanks?|thx|ty|cheers|bye|[谢謝]+[你您啦了]?|[多感][谢謝]|辛苦了"
_ONLY_THANKS = re.compile(
    rf"(?=.*({_THANKS}))(\W|{_THANKS}|you|a lot|so much|very much|many|ok(ay)?|great|perfect|nice|cool"
    r"|looks good|that'?s (all|it)|好的?|太好了|非常)++",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class ReviewFacts:
    id: str
    outcome: str | None = None  # None while it has no verdict on the files as they are
    unreviewed_lines: int = 0  # changed since it passed
    findings: tuple[str, ...] = ()  # those still open, the worst first


@dataclass(frozen=True)
class SessionFacts:
    """What an entry is generated from, and stored with it. All text is redacted."""

    title: str
    prompts: tuple[str, ...]  # the first, and the latest few
    files: tuple[str, ...]  # the first few
    files_changed: int
    checks: tuple[tuple[str, bool | None], ...]  # each test, build or lint with its latest result
    changed_since_checks: bool
    reply: str  # its last word on the work
    left_to_do: str  # according to its replies since the work
    review: ReviewFacts | None = None

    @property
    def digest(self) -> str:
        return hashlib.sha256(ascii(self).encode()).hexdigest()[:16]


@dataclass
class _Exchange:
    """A prompt, and all that followed it before the next."""

    at: float = 0
    prompt: str = ""
    reply: str = ""
    work: Literal["", "commands", "changes"] = ""


def gather(
    title: str, log: Sequence[LogLine], files: Sequence[str], last_change: float | None = None
) -> SessionFacts:
    exchanges = _exchanges(log, last_change)
    prompts = [each.prompt for each in exchanges if each.prompt]
    said, left = _last_words(exchanges, changed_files=bool(files))
    checks = checks_in(log)
    # A failure that still stands isn't pushed out by later passes of other checks.
    kept = sorted(checks, key=lambda check: check.succeeded is False)[-_MAX_CHECKS:]
    return SessionFacts(
        title=clean(title, MAX_TITLE_CHARS),
        prompts=tuple(clean(text, 1000) for text in prompts[:1] + prompts[1:][-3:]),
        files=tuple(clean(path, 120) for path in files[:_FILES_KEPT]),
        files_changed=len(files),
        checks=tuple((_command(line), line.succeeded) for line in checks if line in kept),
        changed_since_checks=bool(checks) and (last_change or 0) > checks[-1].at,
        reply=said,
        left_to_do=left,
    )


def _exchanges(log: Sequence[LogLine], last_change: float | None) -> list[_Exchange]:
    """Without those in which the person only said thanks, and nothing was done."""
    found = [_Exchange()]
    for line in log:
        if line.kind is LogKind.PROMPT:
            found.append(_Exchange(line.at, line.text))
        elif line.kind is LogKind.REPLY:
            found[-1].reply = line.text
        elif line.kind is LogKind.COMMAND:
            found[-1].work = "commands"
    if last_change:
        next(each for each in reversed(found) if each.at <= max(last_change, 0)).work = "changes"
    return found[:2] + [each for each in found[2:] if each.work or not _is_thanks(each.prompt)]


def _is_thanks(prompt: str) -> bool:
    return len(prompt) < 80 and bool(_ONLY_THANKS.fullmatch(prompt.strip()))


def _last_words(exchanges: Sequence[_Exchange], *, changed_files: bool) -> tuple[str, str]:
    """The reply to the last work, and the latest list of what is left. An earlier list may be done by now."""
    work = "changes" if changed_files else "commands"
    # An agent's own history doesn't say when files changed, so there only the last reply is known to hold.
    unknown = len(exchanges) - 1 if changed_files else 0
    start = max((n for n, each in enumerate(exchanges) if each.work == work), default=unknown)
    replies = [split_reply(each.reply) for each in exchanges[start:] if each.reply]
    if not replies:
        return "", ""
    return replies[0 if changed_files else -1][0], next(
        (left for _said, left in reversed(replies) if left), ""
    )


def _command(line: LogLine) -> str:
    """Redact a command as a live session's log does, since an agent's own history may hold secrets."""
    started = events.CallStarted("", "", events.CallKind.COMMAND, command=line.text)
    logged = log_line(events.CallEnded(""), started, line.at)
    return clean(logged.text, 80) if logged else ""


def by_rules(facts: SessionFacts) -> Fields:
    """In the current language."""
    title = facts.title or next(iter(facts.prompts), "") or _("Changes to {files}", files=_files(facts, 2))
    title = shorten(title, MAX_TITLE_CHARS)
    return Fields(title, _done(facts, title), _result(facts), _next(facts))


def _done(facts: SessionFacts, title: str) -> str:
    """The most important part comes first, since a new session may be given only the start."""
    parts = [_("Changed {files}.", files=_files(facts, _MAX_FILES))] if facts.files else []
    if facts.prompts and facts.prompts[0] != title:
        parts.append(_("Asked: {prompt}", prompt=shorten(facts.prompts[0], 200)))
    if facts.reply:
        parts.append(_("Last reply: {reply}", reply=shorten(facts.reply, 300)))
    return sentences(parts) or _("No changes were seen.")


def _result(facts: SessionFacts) -> str:
    parts = [_(_RESULTS[passed], command=command) for command, passed in facts.checks]
    if facts.changed_since_checks:
        parts.append(_("Files changed after that."))
    review = _review_result(facts.review) if facts.review else ""
    known = review or any(passed is not None for _command, passed in facts.checks)
    return sentences([*parts, review]) if known else UNDETERMINED


def _review_result(review: ReviewFacts) -> str:
    if review.outcome:
        return _(_OUTCOMES[review.outcome], id=review.id)
    if not review.unreviewed_lines:
        return ""
    return ngettext(
        "Unreviewed: {n} line changed since review {id}.",
        "Unreviewed: {n} lines changed since review {id}.",
        review.unreviewed_lines,
        id=review.id,
    )


def _next(facts: SessionFacts) -> str:
    parts = []
    if findings := facts.review.findings if facts.review else ():
        listed = _and_more("; ".join(findings[:_MAX_FINDINGS]), len(findings) - _MAX_FINDINGS)
        parts.append(_("Open findings: {findings}", findings=listed))
    parts += [_("Get `{command}` to pass.", command=text) for text, passed in facts.checks if passed is False]
    return sentences([*parts, shorten(facts.left_to_do, 300)])


def _files(facts: SessionFacts, limit: int) -> str:
    return _and_more(", ".join(facts.files[:limit]), facts.files_changed - limit)


def _and_more(names: str, more: int) -> str:
    return _("{names} and {n} more", names=names, n=more) if more > 0 else names
