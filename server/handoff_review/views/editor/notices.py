"""The notifications and progress messages that an editor shows for a review."""

from handoff_review.reviews.commands.revise import can_retry
from handoff_review.reviews.model.review import CHECKS, Review
from handoff_review.reviews.model.status import PASSES
from handoff_review.reviews.pipeline.build_brief import unchanged_since
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions, addresses
from handoff_review.views.editor.cache import ViewCache
from handoff_review.views.elements import Action, Notice
from handoff_review.views.reviews import wording


async def notice_of(cache: ViewCache, review: Review, event: str) -> Notice | None:
    """A running loop gives no notices. It gives one when it stops."""
    if event == "answered" and review.questions:
        return _answer(review)
    if event == "unchanged":
        return Notice(unchanged_since(review))
    if review.looping or review.closed or event not in ("settled", "auto_stopped"):
        return None
    status = await cache.status(review)
    parts = [wording.headline(status) + "."]
    parts += [review.auto.stopped_because or ""] if event == "auto_stopped" and review.auto else []
    offers = [] if status.running else [actions.show_report(review.id)]
    if review.kept:
        offers.insert(0, Action(_("Go to findings"), "editor.next", {"review": review.id}))
    elif status.outcome in PASSES or status.outdated_pass:
        offers += actions.next_steps(status)[:1]
    if failure := status.failure:
        parts += [one_line(failure.message, 400), failure.next_step]
        if can_retry(status):
            offers.insert(0, Action(_("Retry"), "retry", {"review": review.id}))
    parts.append(wording.only_checks_ran([reviewer.name for reviewer in review.reviewers] or [CHECKS]))
    return Notice(" ".join(filter(None, parts)), "bad" if failure else "", tuple(offers))


def _answer(review: Review) -> Notice:
    question = review.questions[-1]
    if question.failure:
        return Notice(one_line(question.failure.message, 400), "bad")
    page = (
        addresses.finding(review.id, question.finding)
        if question.finding
        else addresses.report(review.id, review.round.number)
    )
    text = _("{name} answered: {answer}", name=question.reviewer, answer=one_line(question.answer or ""))
    return Notice(text, offers=(Action(_("Read the answer"), "editor.open", {"document": page}),))


def progress_of(sessions: ReviewerSessions, review: Review) -> str | None:
    """What is being waited for, or None if nothing is."""
    if review.round.unfinished:
        runs = [run for run in review.round.runs if run.unfinished]
        runs = [run for run in runs if run.reviewer != CHECKS] or runs
        return "; ".join(f"{run.reviewer}: {wording.activity(sessions, review, run)}" for run in runs)
    if question := next((each for each in review.questions if each.waiting), None):
        return _("{name} is answering", name=question.reviewer)
    return _("the author is working on the feedback") if review.looping else None
