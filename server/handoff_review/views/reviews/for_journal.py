"""What the journal is told of reviews."""

from collections.abc import Callable

from handoff_review.journal.model.facts import ReviewFacts
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.event_bus import Update


async def describe_review(services: ReviewServices, session: str) -> ReviewFacts | None:
    """How the session's latest review went, and its open findings, the worst first."""
    latest = next(
        (each for each in services.reviews.index.of_session(session) if each.session == session), None
    )
    if not latest:
        return None
    status = await services.unreviewed.check(services.reviews.get(latest.id))
    review = status.review
    lines = sum(file.lines for file in status.unreviewed or ()) if status.outdated_pass else 0
    findings = sorted([] if review.closed else review.kept, key=lambda each: each.priority)
    titles = tuple(f"{each.title} ({each.path})" if each.path else each.title for each in findings)
    return ReviewFacts(review.id, status.outcome, lines, titles)


def report_author(reviews: ReviewRepository, listener: Callable[[str], None], update: Update) -> None:
    """Calls `listener` with the author of a review that has changed."""
    if update.view != "reviews" or not update.subject or update.event == "progress":
        return
    if session := reviews.get(update.subject).session:
        listener(session)
