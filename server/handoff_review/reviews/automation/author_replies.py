"""Putting what the author says about each finding into that finding's thread."""

from handoff_review.reviews.messages.feedback import replies_by_finding
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.transitions import conversation
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.outbox import Outbox
from handoff_review.text.redaction import clean


class AuthorReplies:
    def __init__(self, reviews: ReviewRepository, outbox: Outbox) -> None:
        self._reviews = reviews
        self._outbox = outbox

    async def on_arrival(self, arrival: Arrival) -> None:
        for event in arrival.observation.events:
            if isinstance(event, events.TurnEnded) and arrival.session:
                for review in self._reviews.open():
                    self._take_reply(review, arrival.session.id, event.reply, arrival.at)

    def _take_reply(self, review: Review, session: str, reply: str, at: float) -> None:
        """It answers the last feedback that has left for this session, in whichever round that was."""
        for sent in reversed(review.sent):
            delivery = self._outbox.stored.get(sent.delivery)
            if delivery and delivery.session == session and delivery.handed_over and delivery.created <= at:
                is_answer = not sent.answered and delivery.state != "withdrawn"
                replies = replies_by_finding(clean(reply), sent.findings, is_answer=is_answer)
                has_read = bool(replies) or delivery.state == "delivered"
                with self._reviews.transaction("author_finished" if is_answer and has_read else None):
                    self._reviews.update(
                        review.id, conversation.end_author_turn, delivery.id, replies, at, has_read=has_read
                    )
                return
