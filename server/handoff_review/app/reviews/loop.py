"""`--auto`. A loop lives in one hub: after a restart the person decides again."""

from collections.abc import Awaitable

from handoff_review.agents import registry
from handoff_review.app.command import Call
from handoff_review.app.faults import as_refusal
from handoff_review.app.news import Change
from handoff_review.app.reviews import packing, sending, starting
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.choosing import OfReview, choose_review
from handoff_review.app.reviews.lifecycle import stop_loop
from handoff_review.app.reviews.results import ReviewResult, result_for
from handoff_review.app.reviews.runner import Runner, author_is_busy
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.callers import own_call
from handoff_review.app.sessions.intake import Arrival, Intake
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core import events
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review import auto
from handoff_review.core.review.model import AutoLoop
from handoff_review.core.review.rounds import require_open
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _


class Loop(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        self._book = app.service(Book)
        self._stepping: set[str] = set()
        self._turn_ended: dict[str, float] = {}
        self._stop_all()
        app.news.listen(self._on_change)
        app.service(Intake).listeners.append(self._on_arrival)

    @property
    def working(self) -> bool:
        return any(review.looping for review in self._book.stored.all())

    async def close(self) -> None:
        self._stop_all()

    def _stop_all(self) -> None:
        for review in self._book.stored.all():
            stop_loop(self.app, review.id, _("The hub restarted."))

    def _on_change(self, change: Change) -> None:
        if change.view == "reviews" and change.subject and change.event != "progress":
            self._step(change.subject)

    async def _on_arrival(self, arrival: Arrival) -> None:
        if not arrival.session or not arrival.has(events.Prompted, events.TurnEnded, events.SessionEnded):
            return
        if arrival.has(events.TurnEnded):
            self._turn_ended[arrival.session.id] = arrival.at
        for review in self._book.of_session(arrival.session.id):
            for reason in filter(None, map(auto.stop_on_event, arrival.observation.events)):
                stop_loop(self.app, review.id, reason)
            self._step(review.id)

    def _step(self, review_id: str) -> None:
        """Looks at facts, not at events, so their order doesn't matter."""
        review = self._book.get(review_id)
        busy = review.round.unfinished or self.app.service(Runner).is_busy(review_id)
        if not review.looping or busy or review_id in self._stepping:
            return
        delivery = self._book.standing(review).delivery
        if not delivery:
            step = self._send_feedback(review_id)
        elif (
            delivery.state == "delivered"
            and self._turn_ended.get(delivery.session, 0) > delivery.created
            and not author_is_busy(self.app, review)
        ):
            step = self._send_revision(review_id)
        else:
            return
        self._stepping.add(review_id)
        self.app.spawn("the loop", self._or_stop(review_id, step))

    async def _or_stop(self, review_id: str, step: Awaitable[str | None]) -> None:
        try:
            reason = await step
        except Exception as error:
            reason = as_refusal(error).message
        if reason:
            stop_loop(self.app, review_id, reason)
        self._stepping.discard(review_id)
        self._step(review_id)

    async def _send_feedback(self, review_id: str) -> str | None:
        standing, sessions = self._book.standing(self._book.get(review_id)), self.app.service(Sessions)
        if reason := auto.stop_after_report(standing, self.app.config.current().review):
            return reason
        author = sessions.get(standing.review.recipient)
        if not author or not author.live:
            return _("The author's session ended.")
        if await registry.load(author.agent).author.speaks_as_person(sessions.contact(author)):
            return _("This agent would take the feedback for your own word, so it is yours to send.")
        if self._book.get(review_id).looping:
            await sending.send(own_call(self.app, author), sending.Feedback(review=review_id))
        delivery = self._book.standing(self._book.get(review_id)).delivery
        if delivery and delivery.unsent and not author_is_busy(self.app, standing.review):
            return _("The author's session can't be woken, so the feedback is yours to send.")
        return None

    async def _send_revision(self, review_id: str) -> str | None:
        review, texts = self._book.get(review_id), self._book.texts
        changes = await packing.new_changes(self.app, review)
        if changes.empty:
            return _("No progress: the author changed nothing.")
        earlier = [
            (
                number,
                {f.path: (texts.get_optional(f.before), texts.get_optional(f.after)) for f in packet.files},
            )
            for number, packet in enumerate(review.packets[1:], 2)
        ]
        latest = {file.path: (file.before, file.after) for file in changes.files}
        if reason := auto.stop_before_revision(latest, earlier):
            return reason
        author, review = self.app.service(Sessions).get(review.recipient), self._book.get(review_id)
        if not author:
            return _("The author's session ended.")
        if review.looping and not review.round.unfinished:
            await starting.revise(own_call(self.app, author), starting.Revise(review=review_id))
        return None


def can_loop(standing: Standing) -> bool:
    review = standing.review
    return not review.closed and not review.looping and review.recipient is not None


async def start_loop(call: Call, asked: OfReview) -> ReviewResult:
    review = await choose_review(call, asked, can_loop)
    with call.app.service(Book).editing(review.id) as review:
        require_open(review)
        if not review.recipient:
            raise Refusal(
                Code.NO_SESSION,
                _("--auto needs an author's session."),
                _("Send the feedback to one with --to SESSION."),
            )
        review.auto = AutoLoop()
    return await result_for(call.app, review.id, _("The loop is on."))
