"""The notifications and progress messages that an editor shows for a review."""

from handoff_review.reviews.commands.lifecycle import can_loop
from handoff_review.reviews.commands.revise import can_retry
from handoff_review.reviews.model.review import CHECKS, Review
from handoff_review.reviews.model.status import PASSES, ReviewStatus
from handoff_review.reviews.pipeline.build_brief import unchanged_since
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions, addresses, names
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.elements import Action, Notice
from handoff_review.views.reviews import wording


def about(review: Review) -> Action:
    """In advice about a review, a bare option such as --reviewer goes with a retry."""
    return Action("", "retry", {"review": review.id, "folder": review.workspace})


def stage_of(status: ReviewStatus) -> object:
    """When this changes, the last notice about the review is out of date. A verdict doesn't change it."""
    review = status.review
    return review.round.number, status.running, status.failure, review.looping, len(review.sent)


async def notice_of(services: EditorServices, review: Review, event: str) -> Notice | None:
    """A running loop gives no notices. It gives one when it stops."""
    if event == "answered" and review.questions:
        return _answer(review)
    if event == "unchanged":
        return Notice(unchanged_since(review))
    if review.looping or review.closed or event not in ("settled", "auto_stopped", "author_finished"):
        return None
    if event == "author_finished" and not services.reviews.status_of(review).author_finished:
        return None
    return await standing(services, review, with_loop=event == "auto_stopped")


async def standing(services: EditorServices, review: Review, *, with_loop: bool = True) -> Notice:
    """Where the review stands, what went wrong, and what to do next."""
    status = await services.cache.status(review)
    failure = status.failure
    parts = [names.heading(services, review), wording.headline(status) + ".", *causes(status)]
    parts += [review.auto.stopped_because or ""] if with_loop and review.auto else []
    parts += [_("The author has finished with the feedback.")] if status.author_finished else []
    offers = [Action(_("Retry"), "retry", {"review": review.id})] if can_retry(status) else []
    if review.loop_interrupted and can_loop(status):
        offers.append(Action(_("Loop until done"), "auto", {"review": review.id}))
    if status.author_finished or (not review.kept and (status.outcome in PASSES or status.outdated_pass)):
        offers += actions.next_steps(status)[:1]
    if review.kept and not review.closed:
        offers.append(Action(_("Go to findings"), "editor.next", {"review": review.id}))
    offers += [] if status.running or failure else [actions.show_report(review.id)]
    text = " ".join(filter(None, parts))
    if failure:
        return Notice(
            text,
            "" if failure.cancelled else "bad",
            tuple(offers),
            failure.next_step,
            about(review),
            review.id,
        )
    advice = wording.only_checks_ran([reviewer.name for reviewer in review.reviewers] or [CHECKS])
    option, _space, value = (review.base or "").partition(" ")
    if option.startswith("--"):
        subject: dict[str, object] = {option[2:]: int(value) if option == "--pr" else value or True}
    else:
        subject = {"base": review.base} if review.base else {"session": review.session}
    again = Action("", "review", {"new": True, "folder": review.workspace, **subject})
    return Notice(text, "", tuple(offers), advice, again if advice else about(review), review.id)


def causes(status: ReviewStatus) -> list[str]:
    """Why it failed: for each reviewer by name, where there are several."""
    review, failure = status.review, status.failure
    if not failure or failure.cancelled:
        return []
    failed = {
        run.reviewer: run.failure for run in review.round.runs if run.failure and not run.failure.cancelled
    }
    if len(review.reviewers) < 2 or failure not in failed.values():
        return [one_line(failure.message, 400)]
    return [f"{name}: {one_line(each.message, 400)}" for name, each in failed.items()]


def _answer(review: Review) -> Notice:
    question = review.questions[-1]
    if question.failure:
        return Notice(one_line(question.failure.message, 400), "" if question.failure.cancelled else "bad")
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
        doing = [f"{run.reviewer}: {wording.activity(sessions, review, run)}" for run in runs]
        return "; ".join([*wording.parts_done(review.round), *doing])
    if question := next((each for each in review.questions if each.waiting), None):
        return _("{name} is answering", name=question.reviewer)
    return _("the author is working on the feedback") if review.looping else None
