"""The line in an editor's status bar."""

from dataclasses import dataclass, replace

from handoff_review.reviews.export import terms
from handoff_review.reviews.model.review import Failure, Review
from handoff_review.reviews.model.status import PASSES, CheckedStatus, ReviewState
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import names, notices
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.editor.window import Current, Window
from handoff_review.views.elements import Action
from handoff_review.views.reviews import wording


@dataclass(frozen=True)
class StatusBar:
    text: str = ""
    tooltip: str = ""
    icon: str = ""
    tone: str = ""
    click: Action | None = None  # else the menu


def failure_look(failure: Failure) -> tuple[str, str]:
    return ("circle-slash", "muted") if failure.cancelled else ("error", "bad")


def look(status: CheckedStatus) -> tuple[str, str]:
    """An icon and a tone."""
    if status.review.closed:
        return "archive", "muted"
    if status.running or status.review.looping:
        return "sync~spin", ""
    if status.failure:
        return failure_look(status.failure)
    if status.review.loop_interrupted:
        return "debug-disconnect", "warning"
    if status.author_finished:
        return "bell-dot", "warning"
    if status.delivery:
        return ("send", "") if status.delivery.state == "delivered" else ("clock", "warning")
    if status.review.kept:
        return "comment-discussion", "warning"
    if status.outdated_pass:
        return "unverified", "warning"
    return ("pass", "good") if status.outcome in PASSES else ("comment-discussion", "")


def state(status: CheckedStatus) -> str:
    """As in "3 findings". It says whose turn it is, or what failed."""
    review, text = status.review, wording.state_text(status)
    has_findings_only = not status.outdated_pass and (review.kept or status.outcome not in PASSES)
    if status.state is ReviewState.FEEDBACK_READY and not status.delivery and has_findings_only:
        count = ngettext("{n} finding", "{n} findings", len(review.kept))
        count = count if review.kept or review.reviewers else ""
        missing = wording.no_model(review) or wording.missing_reports(review.round)
        text = " · ".join(filter(None, (missing, count)))
    elif status.author_finished and not status.failure and not review.looping:
        text = _("your turn: author finished")
    return f"{_('loop stopped')} · {text}" if review.loop_interrupted and not review.closed else text


def round_term(status: CheckedStatus) -> str:
    return _("round {n}", n=status.review.round.number)


def details(reviews: ReviewRepository, status: CheckedStatus) -> str:
    review, delivery = status.review, status.delivery
    lines = [one_line(reviews.title_of(review)), wording.headline(status)]
    lines += [
        f"{reviewer.name}: {wording.protection(reviewer.protection)}"
        for reviewer in review.reviewers
        if reviewer.protection
    ]
    lines += wording.why_no_lab(each.protection for each in review.reviewers)
    lines += notices.causes(status)
    lines += [delivery.waiting_for] if delivery and delivery.state == "queued" else []
    lines += [review.auto.stopped_because or ""] if review.auto else []
    lines += [terms.cost(review.usage)] if review.usage.tokens else []
    return "\n".join(one_line(line, 400) for line in lines if line)


def stop_loop(services: EditorServices, review: Review) -> Action:
    """For a loop that isn't the current session's."""
    title = _("Stop the loop: {name}", name=names.of_review(services, review))
    return Action(title, "stop", {"review": review.id})


async def status_bar(window: Window, current: Current) -> StatusBar:
    """It names the session that commands act on. A loop can be stopped from here, whoever's it is."""
    shown = await _of_current(window.services, current)
    if current.session and window.pinned(current.workspace) == current.session.id:
        shown = replace(
            shown,
            text=_("{text} (pinned)", text=shown.text or names.of_session(window.services, current.session)),
        )
    loops = [each for each in window.reviews() if each.looping]
    if not loops:
        return shown
    stop = Action(_("Stop the loop"), "stop", {"review": loops[0].id} if len(loops) == 1 else {})
    if len(loops) == 1 and (not current.review or current.review.id != loops[0].id):
        stop = stop_loop(window.services, loops[0])
    text = " · ".join(filter(None, (shown.text, stop.title)))
    return StatusBar(text, shown.tooltip, "sync~spin", "bad" if shown.tone == "bad" else "", stop)


async def _of_current(services: EditorServices, current: Current) -> StatusBar:
    if review := current.review:
        status = await services.cache.status(review)
        text = f"{names.of_review(services, review)} · {round_term(status)} · {state(status)}"
        return StatusBar(text, details(services.reviews, status), *look(status))
    if session := current.session:
        changes = await services.cache.changes(session, current.workspace)
        if changes.files:
            files = ngettext("{n} changed file", "{n} changed files", len(changes.files))
            tooltip = f"{session.agent}: {one_line(session.title)}"
            return StatusBar(f"{names.of_session(services, session)} · {files}", tooltip, "git-compare")
    return StatusBar()
