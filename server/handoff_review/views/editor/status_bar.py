"""The line in an editor's status bar."""

from dataclasses import dataclass

from handoff_review.reviews.model.status import ReviewState, ReviewStatus
from handoff_review.sessions.model.session import Activity, Session
from handoff_review.text.i18n import N_, _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.editor.window import Current
from handoff_review.views.elements import Action
from handoff_review.views.reviews import wording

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


def look(standing: ReviewStatus) -> tuple[str, str]:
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


def summary(standing: ReviewStatus) -> str:
    """As in "round 2 · 3 findings"."""
    review = standing.review
    kept = sum(finding.kept for finding in review.findings)
    if standing.state is not ReviewState.FEEDBACK_READY:
        state = _(wording.STATES[standing.state])
    elif standing.delivery:
        state = _("feedback queued")
    elif not kept and standing.outcome == "approve":
        state = wording.term("approve")
    else:
        state = ngettext("{n} finding", "{n} findings", kept)
    return f"{_('round {n}', n=review.round.number)} · {state}"


def details(services: EditorServices, standing: ReviewStatus) -> str:
    review, failure, delivery = standing.review, standing.failure, standing.delivery
    lines = [one_line(services.reviews.title_of(review)), wording.headline(standing)]
    lines += [
        f"{seat.name}: {wording.protection(seat.protection)}" for seat in review.seats if seat.protection
    ]
    lines += [failure.message, failure.next_step] if failure else []
    lines += [delivery.waiting_for] if delivery and delivery.state == "queued" else []
    lines += [review.auto.stopped_because or ""] if review.auto else []
    lines += [wording.cost(review.usage)] if review.usage.tokens else []
    return "\n".join(one_line(line, 400) for line in lines if line)


async def status_of(services: EditorServices, current: Current) -> Status:
    if review := current.review:
        standing = services.reviews.standing(review)
        text = f"{_('Review')} · {summary(standing)}"
        if review.looping:
            stop = actions.next_steps(standing)[0]
            return Status(f"{text} · {stop.title}", details(services, standing), *look(standing), stop)
        return Status(text, details(services, standing), *look(standing))
    if session := current.session:
        changes = await services.cache.changes(session, current.workspace)
        if changes.files:
            files = ngettext("{n} changed file", "{n} changed files", len(changes.files))
            return Status(f"{session.agent} · {files}", one_line(session.title), "git-compare")
    return Status()
