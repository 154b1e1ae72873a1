"""`--auto`. A loop lives in one hub: after a restart the person decides again."""

from collections.abc import Awaitable

from handoff_review.agents import registry
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.automation import stop_rules
from handoff_review.reviews.commands import feedback, start
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.lifecycle import stop_loop
from handoff_review.reviews.model.review import AutoLoop
from handoff_review.reviews.model.rounds import require_open
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.pipeline import build_brief
from handoff_review.reviews.pipeline.runner import author_is_busy
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.event_bus import Update
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import Caller, hub_caller
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.text.i18n import _
from handoff_review.views.reviews.results import ReviewResult, result_for


class Loop:
    def __init__(self, services: ReviewServices) -> None:
        self.services = services
        self._reviews = services.reviews
        self._stepping: set[str] = set()
        self._turn_ended: dict[str, float] = {}
        self._stop_all()

    @property
    def working(self) -> bool:
        return any(review.looping for review in self._reviews.stored.all())

    async def close(self) -> None:
        self._stop_all()

    def _stop_all(self) -> None:
        for review in self._reviews.stored.all():
            stop_loop(self.services, review.id, _("The hub restarted."))

    def on_update(self, change: Update) -> None:
        if change.view == "reviews" and change.subject and change.event != "progress":
            self._step(change.subject)

    async def on_arrival(self, arrival: Arrival) -> None:
        if not arrival.session or not arrival.has(events.Prompted, events.TurnEnded, events.SessionEnded):
            return
        if arrival.has(events.TurnEnded):
            self._turn_ended[arrival.session.id] = arrival.at
        for review in self._reviews.of_session(arrival.session.id):
            for reason in filter(None, map(stop_rules.stop_on_event, arrival.observation.events)):
                stop_loop(self.services, review.id, reason)
            self._step(review.id)

    def _step(self, review_id: str) -> None:
        """Looks at facts, not at events, so their order doesn't matter."""
        review = self._reviews.get(review_id)
        busy = review.round.unfinished or self.services.runner.is_busy(review_id)
        if not review.looping or busy or review_id in self._stepping:
            return
        delivery = self._reviews.standing(review).delivery
        if not delivery:
            step = self._send_feedback(review_id)
        elif (
            delivery.state == "delivered"
            and self._turn_ended.get(delivery.session, 0) > delivery.created
            and not author_is_busy(self.services, review)
        ):
            step = self._send_revision(review_id)
        else:
            return
        self._stepping.add(review_id)
        self.services.tasks.spawn("the loop", self._or_stop(review_id, step))

    async def _or_stop(self, review_id: str, step: Awaitable[str | None]) -> None:
        try:
            reason = await step
        except Exception as error:
            reason = as_refusal(error).message
        if reason:
            stop_loop(self.services, review_id, reason)
        self._stepping.discard(review_id)
        self._step(review_id)

    async def _send_feedback(self, review_id: str) -> str | None:
        standing, sessions = (
            self._reviews.standing(self._reviews.get(review_id)),
            self.services.sessions,
        )
        if reason := stop_rules.stop_after_report(standing, self.services.config.current().review):
            return reason
        author = sessions.get(standing.review.recipient)
        if not author or not author.live:
            return _("The author's session ended.")
        if await registry.load(author.agent).author.speaks_as_person(sessions.contact(author)):
            return _("This agent would take the feedback for your own word, so it is yours to send.")
        if self._reviews.get(review_id).looping:
            await feedback.send(
                self.services, hub_caller(self.services.sessions, author), feedback.Feedback(review=review_id)
            )
        delivery = self._reviews.standing(self._reviews.get(review_id)).delivery
        if delivery and delivery.unsent and not author_is_busy(self.services, standing.review):
            return _("The author's session can't be woken, so the feedback is yours to send.")
        return None

    async def _send_revision(self, review_id: str) -> str | None:
        review, texts = self._reviews.get(review_id), self._reviews.texts
        changes = await build_brief.new_changes(self.services, review)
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
        if reason := stop_rules.stop_before_revision(latest, earlier):
            return reason
        author, review = self.services.sessions.get(review.recipient), self._reviews.get(review_id)
        if not author:
            return _("The author's session ended.")
        if review.looping and not review.round.unfinished:
            await start.revise(
                self.services, hub_caller(self.services.sessions, author), start.Revise(review=review_id)
            )
        return None


def can_loop(standing: ReviewStatus) -> bool:
    review = standing.review
    return not review.closed and not review.looping and review.recipient is not None


async def start_loop(services: ReviewServices, caller: Caller, asked: OfReview) -> ReviewResult:
    review = await choose_review(services, caller, asked, can_loop)
    with services.reviews.editing(review.id) as review:
        require_open(review)
        if not review.recipient:
            raise Refusal(
                Code.NO_SESSION,
                _("--auto needs an author's session."),
                _("Send the feedback to one with --to SESSION."),
            )
        review.auto = AutoLoop()
    return await result_for(services, review.id, _("The loop is on."))
