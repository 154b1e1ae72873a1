"""Telling the person, in the author's own UI, that a review is ready or has failed."""

from handoff_review.app.news import Change
from handoff_review.app.reviews import sending, wording
from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Intake
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.words import _


class Notices(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        app.news.listen(self._on_change)

    def _on_change(self, change: Change) -> None:
        if change.view != "reviews" or not change.subject or change.event not in ("settled", "auto_stopped"):
            return
        book = self.app.service(Book)
        review = book.get(change.subject)
        author, standing = self.app.service(Sessions).get(review.recipient), book.standing(review)
        if not author or review.looping or review.closed:
            return
        parts = [wording.headline(standing) + "."]
        if change.event == "auto_stopped" and review.auto:
            parts.append(review.auto.stopped_because or "")
        if standing.failure:
            parts += [standing.failure.message, standing.failure.next_step]
        elif sending.can_send(standing) and not standing.delivery:
            parts.append(_("Send the findings here with /handoff-review feedback."))

        def holds() -> bool:
            now = book.standing(book.get(review.id))
            return (now.state, now.delivery, len(now.review.rounds)) == (
                standing.state,
                standing.delivery,
                len(review.rounds),
            )

        self.app.spawn("a notice", self.app.service(Intake).notify(author, " ".join(parts), holds))
