"""Putting what the author says about each finding into that finding's thread."""

from handoff_review.app.reviews.book import Book
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Arrival, Intake
from handoff_review.core import events
from handoff_review.core.review.feedback import replies_by_finding
from handoff_review.core.review.findings import clean
from handoff_review.core.review.model import AUTHOR, Remark


class Replies(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        app.service(Intake).listeners.append(self._on_arrival)

    async def _on_arrival(self, arrival: Arrival) -> None:
        book = self.app.service(Book)
        for event in arrival.observation.events:
            if not isinstance(event, events.TurnEnded) or not arrival.session:
                continue
            for review in book.of_session(arrival.session.id):
                sent = {key for each in review.round.sent for key in each.findings}
                if not review.closed and sent and (replies := replies_by_finding(clean(event.reply), sent)):
                    with book.editing(review.id) as edited:
                        for key, text in replies.items():
                            edited.finding(key).remarks.append(Remark(AUTHOR, text, arrival.at))
