"""The line in an editor's status bar."""

from dataclasses import dataclass

from handoff_review.reviews.export import terms
from handoff_review.reviews.model.status import PASSES, CheckedStatus, ReviewState
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.editor.window import Current
from handoff_review.views.elements import Action
from handoff_review.views.reviews import wording


@dataclass(frozen=True)
class StatusBar:
    text: str = ""
    tooltip: str = ""
    icon: str = ""
    tone: str = ""
    click: Action | None = None  # else the menu


def look(status: CheckedStatus) -> tuple[str, str]:
    """An icon and a tone."""
    if status.review.closed:
        return "archive", "muted"
    if status.running or status.review.looping:
        return "sync~spin", ""
    if status.failure:
        return "error", "bad"
    if status.delivery:
        return ("send", "") if status.delivery.state == "delivered" else ("clock", "warning")
    if status.review.kept:
        return "comment-discussion", "warning"
    if status.outdated_pass:
        return "unverified", "warning"
    return ("pass", "good") if status.outcome in PASSES else ("comment-discussion", "")


def summary(status: CheckedStatus) -> str:
    """As in "round 2 · 3 findings"."""
    review = status.review
    state = wording.state_text(status)
    has_findings_only = not status.outdated_pass and (review.kept or status.outcome not in PASSES)
    if status.state is ReviewState.FEEDBACK_READY and not status.delivery and has_findings_only:
        state = ngettext("{n} finding", "{n} findings", len(review.kept))
    return f"{_('round {n}', n=review.round.number)} · {state}"


def details(reviews: ReviewRepository, status: CheckedStatus) -> str:
    review, failure, delivery = status.review, status.failure, status.delivery
    lines = [one_line(reviews.title_of(review)), wording.headline(status)]
    lines += [
        f"{reviewer.name}: {wording.protection(reviewer.protection)}"
        for reviewer in review.reviewers
        if reviewer.protection
    ]
    lines += [failure.message, failure.next_step] if failure else []
    lines += [delivery.waiting_for] if delivery and delivery.state == "queued" else []
    lines += [review.auto.stopped_because or ""] if review.auto else []
    lines += [terms.cost(review.usage)] if review.usage.tokens else []
    return "\n".join(one_line(line, 400) for line in lines if line)


async def status_bar(services: EditorServices, current: Current) -> StatusBar:
    if review := current.review:
        status = await services.cache.status(review)
        text = f"{_('Review')} · {summary(status)}"
        if review.looping:
            stop = actions.next_steps(status)[0]
            return StatusBar(f"{text} · {stop.title}", details(services.reviews, status), *look(status), stop)
        return StatusBar(text, details(services.reviews, status), *look(status))
    if session := current.session:
        changes = await services.cache.changes(session, current.workspace)
        if changes.files:
            files = ngettext("{n} changed file", "{n} changed files", len(changes.files))
            return StatusBar(f"{session.agent} · {files}", one_line(session.title), "git-compare")
    return StatusBar()
