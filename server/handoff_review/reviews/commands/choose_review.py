"""Which review a command means."""

from collections.abc import Callable, Sequence

from pydantic import Field

from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _


class OfReview(Arguments):
    review: str | None = Field(None, title="ID", description="the review, such as R3")
    session: str | None = Field(None, title="ID", description="the review's author")


def is_open(standing: ReviewStatus) -> bool:
    return not standing.review.closed


async def choose_review(
    services: ReviewServices,
    caller: Caller,
    asked: OfReview,
    applies: Callable[[ReviewStatus], bool] = is_open,
    findings: Sequence[str] = (),
) -> Review:
    """With none that the command applies to, the nearest is chosen, so that it can say why not."""
    review_repo = services.reviews
    named = {key.upper().partition(".")[0] for key in findings if "." in key}
    named |= {asked.review.upper()} if asked.review else set()
    if len(named) > 1:
        raise Refusal(
            Code.INVALID,
            _("Those ids belong to different reviews."),
            _("Give ids from one review at a time."),
        )
    if named:
        return review_repo.get(named.pop())
    reviews = await _candidates(services, caller, asked.session)
    if not reviews:
        raise Refusal(
            Code.NOT_FOUND, _("There is no review here yet."), _("Start one with `handoff review`.")
        )
    fitting = [review for review in reviews if applies(review_repo.standing(review))]
    fitting = fitting or [review for review in reviews if not review.closed] or reviews[:1]
    sessions = services.sessions
    live = [each for each in fitting if (author := sessions.get(each.recipient)) and author.live]
    # A review of a git range has no session to end, so a live author doesn't outrank it.
    fitting = [each for each in fitting if each in live or not each.recipient] if live else fitting
    if len(fitting) > 1:
        choices = {
            each.id: f"{review_repo.title_of(each)} ({review_repo.standing(each).state})" for each in fitting
        }
        raise Ambiguous(
            _("Several reviews fit: {ids}.", ids=", ".join(list(choices)[:10])),
            _("Choose one with --review ID."),
            "review",
            choices,
        )
    return fitting[0]


async def _candidates(services: ReviewServices, caller: Caller, session: str | None) -> list[Review]:
    """The latest review of each author or range, and any other that is open."""
    review_repo, sessions = services.reviews, services.sessions
    if session:
        reviews = review_repo.of_session(sessions.named(session).id)
    elif caller.session and (reviewed := sessions.log.claimed_by(caller.session)):
        reviews = [review_repo.get(reviewed)]
    elif caller.session:
        # Typed in one session, a command never reaches another's review.
        ranges = [
            each
            for each in review_repo.in_workspace(await caller.workspace(services.timelines))
            if not each.recipient
        ]
        reviews = review_repo.of_session(caller.session) or ranges
    else:
        reviews = review_repo.in_workspace(await caller.workspace(services.timelines))
    latest = {(review.session, review.base): review.id for review in reversed(reviews)}
    return [each for each in reviews if not each.closed or latest[each.session, each.base] == each.id]
