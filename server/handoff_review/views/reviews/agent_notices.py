"""Telling the person, in the author's own UI, that a review is ready or has failed."""

from handoff_review.reviews.commands import feedback
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.event_bus import Update
from handoff_review.text.i18n import _
from handoff_review.views.reviews import wording


class Notices:
    def __init__(self, services: ReviewServices) -> None:
        self.services = services

    def on_update(self, change: Update) -> None:
        if change.view != "reviews" or not change.subject or change.event not in ("settled", "auto_stopped"):
            return
        review_repo = self.services.reviews
        review = review_repo.get(change.subject)
        author, standing = self.services.sessions.get(review.recipient), review_repo.standing(review)
        if not author or review.looping or review.closed:
            return
        parts = [wording.headline(standing) + "."]
        if change.event == "auto_stopped" and review.auto:
            parts.append(review.auto.stopped_because or "")
        if standing.failure:
            parts += [standing.failure.message, standing.failure.next_step]
        elif feedback.can_send(standing) and not standing.delivery:
            parts.append(_("Send the findings here with /handoff-review feedback."))

        def holds() -> bool:
            now = review_repo.standing(review_repo.get(review.id))
            return (now.state, now.delivery, len(now.review.rounds)) == (
                standing.state,
                standing.delivery,
                len(review.rounds),
            )

        self.services.tasks.spawn("a notice", self.services.notifier.notify(author, " ".join(parts), holds))
