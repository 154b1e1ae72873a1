"""Collecting the facts that we hold about a session."""

from dataclasses import replace

from handoff_review.app.faults import log_fault
from handoff_review.app.journal.journals import Journals
from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.changes import ChangeSet, Scope
from handoff_review.core.journal.entry import clean
from handoff_review.core.journal.facts import Facts, gather
from handoff_review.core.session import Session

_OUTCOMES = {"approve": "approved it", "request_changes": "requested changes"}


async def facts_of(app: App, session: Session, home: str) -> dict[str, Facts]:
    """By repository: its own, unless it has done nothing at all, and any other where it changed files."""
    changed: dict[str, list[ChangeSet]] = {home: []}
    for workspace in (session.workspace, *session.elsewhere):
        with log_fault("a session's changes"):
            changes = await app.timelines.changes(workspace, session.id, Scope(skip_merged=False))
            own = workspace == session.workspace
            repository = home if own else await app.service(Journals).repository_of(workspace)
            if not changes.empty:
                changed.setdefault(repository, []).append(changes)
    log = app.service(Sessions).log.read(session.id)
    found = {}
    for repository, sets in changed.items():
        files = [file.path for each in sets for file in each.files]
        files += [entry.path for each in sets for entry in each.left_out if entry.unseen_work and entry.path]
        last_change = max((each.last_change_at or 0 for each in sets), default=None)
        facts = gather(session.traits.title or "", log, list(dict.fromkeys(files)), last_change)
        if facts.prompts or facts.files:
            found[repository] = _with_review(app, session, facts)
    return found


def _with_review(app: App, session: Session, facts: Facts) -> Facts:
    book = app.service(Book)
    review = next((each for each in book.of_session(session.id) if each.session == session.id), None)
    if not review:
        return facts
    outcome = book.standing(review).outcome
    findings = [each for each in review.findings if each.kept and not review.closed]
    return replace(
        facts,
        review=f"Review {review.id} {_OUTCOMES[outcome]}." if outcome else "",
        findings=tuple(
            clean(f"{each.title} ({each.path})" if each.path else each.title, 120)
            for each in sorted(findings, key=lambda each: each.severity.rank)
        ),
    )
