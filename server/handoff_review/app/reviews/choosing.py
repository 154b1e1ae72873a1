"""Which review a command means."""

from collections.abc import Callable, Sequence

from pydantic import Field

from handoff_review.app.command import Arguments, Call
from handoff_review.app.reviews.book import Book
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.refusal import Ambiguous, Code, Refusal
from handoff_review.core.review.model import Review
from handoff_review.core.review.standing import Standing
from handoff_review.core.words import _


class OfReview(Arguments):
    review: str | None = Field(None, title="ID", description="the review, such as R3")
    session: str | None = Field(None, title="ID", description="the review's author")


def is_open(standing: Standing) -> bool:
    return not standing.review.closed


async def choose_review(
    call: Call, asked: OfReview, applies: Callable[[Standing], bool] = is_open, findings: Sequence[str] = ()
) -> Review:
    """With none that the command applies to, the nearest is chosen, so that it can say why not."""
    book = call.app.service(Book)
    named = {key.upper().partition(".")[0] for key in findings if "." in key}
    named |= {asked.review.upper()} if asked.review else set()
    if len(named) > 1:
        raise Refusal(
            Code.INVALID,
            _("Those ids belong to different reviews."),
            _("Give ids from one review at a time."),
        )
    if named:
        return book.get(named.pop())
    reviews = await _candidates(call, asked.session)
    if not reviews:
        raise Refusal(
            Code.NOT_FOUND, _("There is no review here yet."), _("Start one with `handoff review`.")
        )
    fitting = [review for review in reviews if applies(book.standing(review))]
    fitting = fitting or [review for review in reviews if not review.closed] or reviews[:1]
    sessions = call.app.service(Sessions)
    live = [each for each in fitting if (author := sessions.get(each.recipient)) and author.live]
    # A review of a git range has no session to end, so a live author doesn't outrank it.
    fitting = [each for each in fitting if each in live or not each.recipient] if live else fitting
    if len(fitting) > 1:
        choices = {each.id: f"{book.title_of(each)} ({book.standing(each).state})" for each in fitting}
        raise Ambiguous(
            _("Several reviews fit: {ids}.", ids=", ".join(list(choices)[:10])),
            _("Choose one with --review ID."),
            "review",
            choices,
        )
    return fitting[0]


async def _candidates(call: Call, session: str | None) -> list[Review]:
    """The latest review of each author or range, and any other that is open."""
    book, sessions = call.app.service(Book), call.app.service(Sessions)
    if session:
        reviews = book.of_session(sessions.named(session).id)
    elif call.session and (reviewed := sessions.log.claimed_by(call.session)):
        reviews = [book.get(reviewed)]
    elif call.session:
        # Typed in one session, a command never reaches another's review.
        ranges = [each for each in book.in_workspace(await call.workspace()) if not each.recipient]
        reviews = book.of_session(call.session) or ranges
    else:
        reviews = book.in_workspace(await call.workspace())
    latest = {(review.session, review.base): review.id for review in reversed(reviews)}
    return [each for each in reviews if not each.closed or latest[each.session, each.base] == each.id]
