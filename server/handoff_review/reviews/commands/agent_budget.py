"""What an agent may spend on reviews between two prompts of the person's."""

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.status import budget_spent
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.text.i18n import _


def require_budget(services: ReviewServices, caller: Caller) -> None:
    """Counted over all the task's reviews, or each approval would let an agent go on spending.

    From its shell only tokens count, since a script may have each of many steps reviewed.
    """
    sessions, is_request = services.sessions, caller.via == "mcp"
    if not (agent := sessions.get(caller.session) if is_request else calling_session(sessions, caller)):
        return
    since, limits = sessions.last_prompted(agent.id), services.config.current().review
    reviews = (
        services.reviews.get(each.id)
        for each in services.reviews.of_task(agent.id)
        if not each.closed or max(each.created, each.reported_at or 0) >= since  # the others stay on disk
    )
    rounds = [each for review in reviews for each in review.rounds if each.tries_since(since)]
    reason = budget_spent(rounds, limits.max_auto_tokens)
    if is_request and sum(each.tries_since(since) for each in rounds) >= limits.max_rounds:
        reason = _("There have been {n} rounds since the person's last prompt.", n=limits.max_rounds)
    if reason:
        raise must_stop(Code.MAX_ROUNDS, reason)


def must_stop(code: Code, reason: str) -> Refusal:
    return Refusal(code, reason, _("Stop, and tell the person where it stands."))
