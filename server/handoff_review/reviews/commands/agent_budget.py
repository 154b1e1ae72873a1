"""What an agent may spend on reviews between two prompts of the person's."""

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import Round
from handoff_review.reviews.model.status import budget_spent
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.text.i18n import _


def require_budget(services: ReviewServices, caller: Caller) -> str | None:
    """Counted over all the task's reviews, or each approval would let an agent go on spending.

    From its shell only tokens count, since a script may have each of many steps reviewed. They count in any
    review that it ran, whoever wrote the code. Returns the agent's session, for `lifecycle.charge_to`.
    """
    sessions, is_request = services.sessions, caller.via == "mcp"
    if not (agent := sessions.get(caller.session) if is_request else calling_session(sessions, caller)):
        return None
    since, limits = sessions.last_prompted(agent.id), services.config.current().review
    task, own, others = set(sessions.ids_in_task(agent.id)), list[Round](), list[Round]()
    for summary in services.reviews.index.active_since(since or agent.started):  # the rest stay on disk
        review = services.reviews.get(summary.id)
        rounds = [each for each in review.rounds if each.tries_since(since)]
        if task & {review.session, review.recipient}:
            own += rounds
        elif task & set(review.agents):
            others += rounds
    reason = budget_spent([*own, *others], limits.max_auto_tokens)
    if is_request and sum(each.tries_since(since) for each in own) >= limits.max_rounds:
        reason = _("There have been {n} rounds since the person's last prompt.", n=limits.max_rounds)
    if reason:
        raise must_stop(Code.MAX_ROUNDS, reason)
    return agent.id


def must_stop(code: Code, reason: str) -> Refusal:
    return Refusal(code, reason, _("Stop, and tell the person where it stands."))
