"""Which review a command means."""

from collections.abc import Callable, Sequence

from pydantic import Field

from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.storage.index import ReviewSummary
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.workspace.git.roots import require_folder

_CLOSED_CANDIDATES = 20


class OfReview(Arguments):
    review: str | None = Field(None, title="ID", description="the review, such as R3")
    session: str | None = Field(None, title="ID", description="the review's author")


def is_open(status: ReviewStatus) -> bool:
    return not status.review.closed


async def choose_review(
    services: ReviewServices,
    caller: Caller,
    asked: OfReview,
    applies: Callable[[ReviewStatus], bool] = is_open,
    findings: Sequence[str] = (),
) -> Review:
    """With none that the command applies to, the nearest is chosen, so that it can say why not."""
    reviews = services.reviews
    named = {key.upper().partition(".")[0] for key in findings if "." in key}
    named |= {asked.review.upper()} if asked.review else set()
    if len(named) > 1:
        raise Refusal(
            Code.INVALID,
            _("Those ids belong to different reviews."),
            _("Give ids from one review at a time."),
        )
    if named:
        return await services.watcher.catch_up(reviews.get(named.pop()).id)
    candidates = await _candidates(services, caller, asked.session)
    if not candidates:
        for session in services.sessions.in_workspace(await caller.workspace(services.timelines)):
            for each in reviews.index.of_session(session.id):
                if not each.closed and not session.works_in(each.workspace):  # it moved with its folder
                    require_folder(each.workspace)
        raise Refusal(
            Code.NOT_FOUND, _("There is no review here yet."), _("Start one with `handoff review`.")
        )

    def fitting_of(some: Sequence[ReviewSummary]) -> list[ReviewSummary]:
        return [each for each in some if applies(reviews.status_of(reviews.get(each.id)))]

    opened = [each for each in candidates if not each.closed]
    closed = [each for each in candidates if each.closed]
    fitting = fitting_of(opened)
    # Closed reviews are read from disk, so one shows first whether the command takes any.
    if not fitting and fitting_of(closed[:1]):
        fitting = fitting_of(closed[:_CLOSED_CANDIDATES])
    fitting = fitting or opened or candidates[:1]
    live = [each for each in fitting if (author := services.sessions.get(each.recipient)) and author.live]
    # A review of a git range has no session to end, so a live author doesn't outrank it.
    fitting = [each for each in fitting if each in live or not each.recipient] if live else fitting
    if len(fitting) > 1:
        choices = {
            each.id: f"{reviews.title_of(each)} ({reviews.status_of(reviews.get(each.id)).state})"
            for each in fitting
        }
        raise Ambiguous(
            _("Several reviews fit: {ids}.", ids=", ".join(list(choices)[:10])),
            _("Choose one with --review ID."),
            "review",
            choices,
        )
    return await services.watcher.catch_up(fitting[0].id)


async def _candidates(services: ReviewServices, caller: Caller, session: str | None) -> list[ReviewSummary]:
    """The latest review of each author or range, and any other that is open."""
    index, sessions = services.reviews.index, services.sessions
    if session:
        found = _of_task(services, sessions.named(session).id)
    elif caller.session and (reviewed := sessions.log.claimed_by(caller.session)):
        found = index.named([reviewed])
    else:
        found = services.reviews.all_in(await caller.workspace(services.timelines))
        if caller.session:
            # Typed in one session, a command never reaches another's review.
            found = _of_task(services, caller.session) or [each for each in found if not each.recipient]
    latest = {(sessions.task_of(each.session), each.base): each.id for each in reversed(found)}
    return [each for each in found if not each.closed or each.id in latest.values()]


def _of_task(services: ReviewServices, session: str) -> list[ReviewSummary]:
    """With the open reviews that it was joined to by hand."""
    reviews, task = services.reviews, set(services.sessions.ids_in_task(session))
    joined = [each.id for each in reviews.open() if not task.isdisjoint(each.selection.joined)]
    return list(dict.fromkeys([*reviews.index.named(joined), *reviews.of_task(session)]))
