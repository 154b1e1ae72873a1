"""The review job's rows in the command table."""

from typing import Any

from handoff_review.commands.command import Command, always, using
from handoff_review.reviews.automation import loop
from handoff_review.reviews.commands import (
    apply,
    ask,
    comment,
    corrections,
    diff,
    feedback,
    lifecycle,
    open_session,
    rejections,
    sessions,
    start,
    verdicts,
)
from handoff_review.reviews.commands.choose_review import OfReview, is_open
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_
from handoff_review.views.reviews import queries


def _steers(asked: start.Start) -> bool:
    return asked.auto or asked.new or bool(asked.exclude)


def _excludes(asked: diff.Diff) -> bool:
    return bool(asked.exclude)


def _forces(asked: start.Revise) -> bool:
    return asked.force and not asked.dry_run


_decides = verdicts.has_findings

run = using(lambda app: app.reviews)

ROWS: tuple[Command[Any], ...] = (
    Command("sessions", N_("List sessions"), Arguments, run(sessions.list_sessions)),
    Command("diff", N_("Show a session's changes"), diff.Diff, run(diff.diff), _excludes),
    Command("include", N_("Count as the session's"), corrections.Correct, run(corrections.include), always),
    Command("exclude", N_("Leave out of the review"), corrections.Correct, run(corrections.exclude), always),
    Command("review", N_("Hand off for review"), start.Start, run(start.start), _steers),
    Command("status", N_("Show status"), queries.Status, run(queries.status), None, always, slash=True),
    Command("reviews", N_("List reviews"), Arguments, run(queries.list_reviews)),
    Command("show", N_("Show report"), queries.Show, run(queries.show), None, always),
    Command("accept", N_("Accept"), verdicts.Decide, run(verdicts.accept), always, _decides),
    Command("reject", N_("Reject"), verdicts.Decide, run(verdicts.reject), always, _decides),
    Command("edit", N_("Edit"), verdicts.Edit, run(verdicts.edit), always, _decides),
    Command("apply", N_("Apply suggested fix"), apply.Apply, run(apply.apply), always, _decides),
    Command("comment", N_("Add your own finding"), comment.Comment, run(comment.comment), always, is_open),
    Command("ask", N_("Ask the reviewer"), ask.Ask, run(ask.ask), always, ask.can_talk),
    Command(
        "feedback",
        N_("Send feedback"),
        feedback.Feedback,
        run(feedback.send),
        always,
        feedback.can_send,
        slash=True,
    ),
    Command(
        "revision",
        N_("Send revision"),
        start.Revise,
        run(start.revise),
        _forces,
        start.can_revise,
        slash=True,
    ),
    Command("auto", N_("Loop until done"), OfReview, run(loop.start_loop), always, loop.can_loop),
    Command("stop", N_("Stop the loop"), OfReview, run(lifecycle.stop), None, lifecycle.can_stop),
    Command("cancel", N_("Cancel"), OfReview, run(lifecycle.cancel), None, lifecycle.can_cancel),
    Command("retry", N_("Retry"), start.Retry, run(start.retry), None, start.can_retry),
    Command("close", N_("Close review"), OfReview, run(lifecycle.close), always, is_open, slash=True),
    Command(
        "reopen", N_("Reopen review"), OfReview, run(lifecycle.reopen), None, lifecycle.can_reopen, slash=True
    ),
    Command(
        "open",
        N_("Open the reviewer or the author"),
        open_session.Open,
        run(open_session.open_session),
        always,
        always,
    ),
    Command(
        "rejections.list",
        N_("List remembered rejections"),
        Arguments,
        run(rejections.list_rejections),
        default=True,
    ),
    Command(
        "rejections.forget",
        N_("Forget rejections"),
        rejections.Forget,
        run(rejections.forget_rejections),
        always,
    ),
)
