"""`--auto`. A loop lives in one hub: after a restart the person decides again."""

from collections.abc import Awaitable
from dataclasses import replace

from handoff_review.agents import registry
from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.reviews.automation import stop_rules
from handoff_review.reviews.commands import feedback, revise
from handoff_review.reviews.commands.lifecycle import stop_loop
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import rounds_since_pass
from handoff_review.reviews.pipeline.runner import author_is_busy
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.background import BackgroundTasks
from handoff_review.runtime.event_bus import Update
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.callers import hub_caller
from handoff_review.sessions.intake import Arrival
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _


class Loop:
    def __init__(self, services: ReviewServices, tasks: BackgroundTasks) -> None:
        self._services, self._reviews, self._sessions = services, services.reviews, services.sessions
        self._tasks = tasks
        self._stepping: set[str] = set()

    @property
    def working(self) -> bool:
        return any(review.looping for review in self._reviews.open())

    def stop_all(self) -> None:
        for review in self._reviews.open():
            stop_loop(self._services, review.id, _("The hub restarted."), interrupted=True)

    async def close(self) -> None:
        self.stop_all()

    def on_update(self, update: Update) -> None:
        if update.view == "reviews" and update.subject and update.event != "progress":
            self._step(update.subject)

    async def on_arrival(self, arrival: Arrival) -> None:
        if not arrival.session or not arrival.has(events.Prompted, events.TurnEnded, events.SessionEnded):
            return
        for review in self._reviews.open_of(arrival.session.id):
            for reason in filter(None, map(stop_rules.stop_on_event, arrival.observation.events)):
                # Where every task has its loop, the person needn't be told each time that they end one.
                stop_loop(
                    self._services,
                    review.id,
                    reason,
                    announce=not self._services.config.current().review.auto,
                )
            self._step(review.id)

    def _step(self, review_id: str) -> None:
        """Looks at stored facts, not at events, so their order doesn't matter."""
        review = self._reviews.get(review_id)
        is_busy = review.round.unfinished or self._services.runner.is_busy(review_id)
        # An agent's call that waits for this round takes the findings itself.
        if not review.looping or is_busy or review_id in self._stepping | self._services.requested:
            return
        delivery = self._reviews.status_of(review).delivery
        if not delivery or not review.round.sent:
            step = self._send_feedback(review_id)
        elif author_is_busy(self._sessions, review):
            return
        elif delivery.state == "delivered" and review.sent[-1].turn_ended:
            step = self._send_revision(review_id)
        elif delivery.unsent or not self._live_author(review):
            step = self._wake_author(review_id, delivery.id)
        else:
            return
        self._stepping.add(review_id)
        self._tasks.spawn("the loop", self._or_stop(review_id, step))

    async def _or_stop(self, review_id: str, step: Awaitable[str | None]) -> None:
        """Each step returns the reason to stop, or None to go on."""
        try:
            reason = await step
        except Exception as error:
            reason = as_refusal(error).message
        if reason:
            stop_loop(self._services, review_id, reason)
        self._stepping.discard(review_id)
        self._step(review_id)

    async def _send_feedback(self, review_id: str) -> str | None:
        status = await self._services.unreviewed.check(self._reviews.get(review_id))
        limits, prompted = (
            self._services.config.current().review,
            self._sessions.last_prompted(status.review.recipient),
        )
        if reason := stop_rules.stop_after_report(status, limits, prompted):
            is_routine = limits.auto and stop_rules.needs_nobody(status)
            stop_loop(self._services, review_id, reason, announce=not is_routine)
            return None
        if not (author := self._live_author(status.review)):
            return _("The author's session ended.")
        if await registry.load(author.agent).author.speaks_as_person(self._sessions.contact(author)):
            return _("This agent would take the feedback for your own word, so it is yours to send.")
        if self._reviews.get(review_id).looping:
            await feedback.send(
                self._services, hub_caller(self._sessions, author), feedback.Feedback(review=review_id)
            )
        return None

    async def _wake_author(self, review_id: str, delivery_id: str) -> str | None:
        """No turn is running, so the loop would wait for ever unless the feedback starts one."""
        await self._services.outbox.attempt(delivery_id)
        review, delivery = self._reviews.get(review_id), self._services.outbox.stored.get(delivery_id)
        if not self._live_author(review):
            return _("The author's session ended.")
        if not delivery or not delivery.unsent or author_is_busy(self._sessions, review):
            return None
        if delivery.automatic:
            return _("The author's session can't be woken, so the feedback is yours to send.")
        return delivery.waiting_for

    def _live_author(self, review: Review) -> Session | None:
        author = self._sessions.get(review.recipient)
        return author if author and author.live else None

    async def _send_revision(self, review_id: str) -> str | None:
        review = self._reviews.get(review_id)
        changes = (await self._services.unreviewed.for_next_brief(review)).changes
        if changes.empty:
            return stop_rules.disputes(review) or _("No progress: the author changed nothing.")
        if reason := undone_round(self._services, review, changes):
            return reason
        author, review = self._sessions.get(review.recipient), self._reviews.get(review_id)
        if not author:
            return _("The author's session ended.")
        if review.looping and not review.round.unfinished:
            caller = hub_caller(self._sessions, author)
            caller = replace(caller, env=self._services.loop_askers.get(review_id, caller.env))
            await revise.revise(self._services, caller, revise.Revise(review=review_id))
        return None


def undone_round(services: ReviewServices, review: Review, changes: ChangeSet) -> str | None:
    """Says so if the changes take back an earlier round's fix."""
    texts = services.reviews.texts
    # The round after a pass holds new work, so only later ones hold fixes that could be undone.
    first_fix = len(review.snapshots) - rounds_since_pass(review) + 2
    earlier = [
        (
            number,
            {f.path: (texts.get_optional(f.before), texts.get_optional(f.after)) for f in snapshot.files},
        )
        for number, snapshot in enumerate(review.snapshots, 1)
        if number >= first_fix
    ]
    latest = {file.path: (file.before, file.after) for file in changes.files}
    return stop_rules.stop_before_revision(latest, earlier)
