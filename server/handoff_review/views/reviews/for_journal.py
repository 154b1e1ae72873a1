"""What the journal is told of reviews. Models read the journal, so this is English."""

from collections.abc import Callable

from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.event_bus import Update

_OUTCOMES = {
    "approve": "approved it",
    "request_changes": "requested changes",
    "cleared": "requested changes, all of which the person rejected or deferred",
}


async def describe_review(services: ReviewServices, session: str) -> tuple[str, list[str]]:
    """How the session's latest review went, and its open findings, the worst first."""
    latest = next(
        (each for each in services.reviews.index.of_session(session) if each.session == session), None
    )
    if not latest:
        return "", []
    status = await services.unreviewed.check(services.reviews.get(latest.id))
    review, sentence = status.review, ""
    if status.outcome:
        sentence = f"Review {review.id} {_OUTCOMES[status.outcome]}."
    elif status.outdated_pass and status.unreviewed:
        lines = sum(file.lines for file in status.unreviewed)
        sentence = (
            f"Unreviewed: {lines} {'line' if lines == 1 else 'lines'} changed since review {review.id}."
        )
    findings = sorted([] if review.closed else review.kept, key=lambda each: each.priority)
    return sentence, [f"{each.title} ({each.path})" if each.path else each.title for each in findings]


def report_author(reviews: ReviewRepository, listener: Callable[[str], None], update: Update) -> None:
    """Calls `listener` with the author of a review that has changed."""
    if update.view != "reviews" or not update.subject or update.event == "progress":
        return
    if session := reviews.get(update.subject).session:
        listener(session)
