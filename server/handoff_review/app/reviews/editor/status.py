"""The line in an editor's status bar."""

from dataclasses import dataclass

from handoff_review.app.reviews import wording
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor import steps
from handoff_review.app.reviews.editor.board import Board
from handoff_review.app.reviews.editor.window import Current
from handoff_review.app.services import App
from handoff_review.app.views import Action
from handoff_review.core.markup import one_line
from handoff_review.core.review.standing import Standing, State
from handoff_review.core.session import Activity, Session
from handoff_review.core.words import N_, _, ngettext

_ACTIVITY = {Activity.BUSY: N_("busy"), Activity.IDLE: N_("idle"), Activity.ENDED: N_("ended")}


@dataclass(frozen=True)
class Status:
    text: str = ""
    tooltip: str = ""
    icon: str = ""
    tone: str = ""
    click: Action | None = None  # else the menu


def activity_of(session: Session) -> str:
    return _(_ACTIVITY[session.activity])


def look(standing: Standing) -> tuple[str, str]:
    """An icon and a tone."""
    if standing.review.closed:
        return "archive", "muted"
    if standing.running or standing.review.looping:
        return "sync~spin", ""
    if standing.failure:
        return "error", "bad"
    if standing.delivery:
        return ("send", "") if standing.delivery.state == "delivered" else ("clock", "warning")
    if any(finding.kept for finding in standing.review.findings):
        return "comment-discussion", "warning"
    return ("pass", "good") if standing.outcome == "approve" else ("comment-discussion", "")


def summary(standing: Standing) -> str:
    """As in "round 2 · 3 findings"."""
    review = standing.review
    kept = sum(finding.kept for finding in review.findings)
    if standing.state is not State.FEEDBACK_READY:
        state = _(wording.STATES[standing.state])
    elif standing.delivery:
        state = _("feedback queued")
    elif not kept and standing.outcome == "approve":
        state = wording.term("approve")
    else:
        state = ngettext("{n} finding", "{n} findings", kept)
    return f"{_('round {n}', n=review.round.number)} · {state}"


def details(app: App, standing: Standing) -> str:
    review, failure, delivery = standing.review, standing.failure, standing.delivery
    lines = [one_line(app.service(Book).title_of(review)), wording.headline(standing)]
    lines += [
        f"{seat.name}: {wording.protection(seat.protection)}" for seat in review.seats if seat.protection
    ]
    lines += [failure.message, failure.next_step] if failure else []
    lines += [delivery.waiting_for] if delivery and delivery.state == "queued" else []
    lines += [review.auto.stopped_because or ""] if review.auto else []
    lines += [wording.cost(review.usage)] if review.usage.tokens else []
    return "\n".join(one_line(line, 400) for line in lines if line)


async def status_of(app: App, current: Current) -> Status:
    if review := current.review:
        standing = app.service(Book).standing(review)
        text = f"{_('Review')} · {summary(standing)}"
        if review.looping:
            stop = steps.next_steps(standing)[0]
            return Status(f"{text} · {stop.title}", details(app, standing), *look(standing), stop)
        return Status(text, details(app, standing), *look(standing))
    if session := current.session:
        changes = await app.service(Board).changes(session, current.workspace)
        if changes.files:
            files = ngettext("{n} changed file", "{n} changed files", len(changes.files))
            return Status(f"{session.agent} · {files}", one_line(session.title), "git-compare")
    return Status()
