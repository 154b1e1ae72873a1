"""Putting what the author says about each finding into that finding's thread."""

from handoff_review.reviews.messages.feedback import replies_by_finding
from handoff_review.reviews.model.review import AUTHOR, Remark
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.text.redaction import clean


class Replies:
    def __init__(self, services: ReviewServices) -> None:
        self.services = services

    async def on_arrival(self, arrival: Arrival) -> None:
        review_repo = self.services.reviews
        for event in arrival.observation.events:
            if not isinstance(event, events.TurnEnded) or not arrival.session:
                continue
            for review in review_repo.of_session(arrival.session.id):
                sent = {key for each in review.round.sent for key in each.findings}
                if not review.closed and sent and (replies := replies_by_finding(clean(event.reply), sent)):
                    with review_repo.editing(review.id) as edited:
                        for key, text in replies.items():
                            edited.finding(key).remarks.append(Remark(AUTHOR, text, arrival.at))
