"""What the journal is told of reviews. Models read the journal, so this is English."""

from collections.abc import Callable

from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.event_bus import Update

_OUTCOMES = {"approve": "approved it", "request_changes": "requested changes"}


async def describe_review(services: ReviewServices, session: str) -> tuple[str, list[str]]:
    """How the session's latest review went, and its open findings, the worst first."""
    review = next((each for each in services.reviews.of_session(session) if each.session == session), None)
    if not review:
        return "", []
    outcome = services.reviews.standing(review).outcome
    findings = [each for each in review.findings if each.kept and not review.closed]
    return f"Review {review.id} {_OUTCOMES[outcome]}." if outcome else "", [
        f"{each.title} ({each.path})" if each.path else each.title
        for each in sorted(findings, key=lambda each: each.severity.rank)
    ]


def report_author(reviews: ReviewRepository, listener: Callable[[str], None], update: Update) -> None:
    """Calls `listener` with the author of a review that has changed."""
    if update.view != "reviews" or not update.subject or update.event == "progress":
        return
    if session := reviews.get(update.subject).session:
        listener(session)
