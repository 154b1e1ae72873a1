"""The review job's rows in the command table."""

from typing import Any

from handoff_review.app.command import Arguments, Command, Job, always
from handoff_review.app.reviews import (
    comments,
    corrections,
    dialogue,
    diffs,
    editor,
    fixes,
    lifecycle,
    loop,
    opening,
    reading,
    rejections,
    sending,
    session_list,
    starting,
    verdicts,
)
from handoff_review.app.reviews.choosing import OfReview, is_open
from handoff_review.app.reviews.notices import Notices
from handoff_review.app.reviews.pruning import Pruning
from handoff_review.app.reviews.replies import Replies
from handoff_review.app.reviews.runner import Runner
from handoff_review.app.reviews.triggers import Triggers
from handoff_review.core.words import N_


def _steers(asked: starting.Start) -> bool:
    return asked.auto or asked.new or bool(asked.exclude)


def _excludes(asked: diffs.Diff) -> bool:
    return bool(asked.exclude)


def _forces(asked: starting.Revise) -> bool:
    return asked.force and not asked.dry_run


_decides = verdicts.has_findings

# fmt: off
_COMMANDS: tuple[Command[Any], ...] = (
    Command("sessions", N_("List sessions"), Arguments, session_list.list_sessions),
    Command("diff", N_("Show a session's changes"), diffs.Diff, diffs.diff, _excludes),
    Command("include", N_("Count as the session's"), corrections.Correct, corrections.include, always),
    Command("exclude", N_("Leave out of the review"), corrections.Correct, corrections.exclude, always),
    Command("review", N_("Hand off for review"), starting.Start, starting.start, _steers),
    Command("status", N_("Show status"), reading.Status, reading.status, None, always, slash=True),
    Command("reviews", N_("List reviews"), Arguments, reading.list_reviews),
    Command("show", N_("Show report"), reading.Show, reading.show, None, always),
    Command("accept", N_("Accept"), verdicts.Decide, verdicts.accept, always, _decides),
    Command("reject", N_("Reject"), verdicts.Decide, verdicts.reject, always, _decides),
    Command("edit", N_("Edit"), verdicts.Edit, verdicts.edit, always, _decides),
    Command("apply", N_("Apply suggested fix"), fixes.Apply, fixes.apply, always, _decides),
    Command("comment", N_("Add your own finding"), comments.Comment, comments.comment, always, is_open),
    Command("ask", N_("Ask the reviewer"), dialogue.Ask, dialogue.ask, always, dialogue.can_talk),
    Command("feedback", N_("Send feedback"), sending.Feedback, sending.send, always, sending.can_send,
            slash=True),
    Command("revision", N_("Send revision"), starting.Revise, starting.revise, _forces, starting.can_revise,
            slash=True),
    Command("auto", N_("Loop until done"), OfReview, loop.start_loop, always, loop.can_loop),
    Command("stop", N_("Stop the loop"), OfReview, lifecycle.stop, None, lifecycle.can_stop),
    Command("cancel", N_("Cancel"), OfReview, lifecycle.cancel, None, lifecycle.can_cancel),
    Command("retry", N_("Retry"), starting.Retry, starting.retry, None, starting.can_retry),
    Command("close", N_("Close review"), OfReview, lifecycle.close, always, is_open, slash=True),
    Command("reopen", N_("Reopen review"), OfReview, lifecycle.reopen, None, lifecycle.can_reopen,
            slash=True),
    Command("open", N_("Open the reviewer or the author"), opening.Open, opening.open_session, always,
            always),
    Command("rejections.list", N_("List remembered rejections"), Arguments, rejections.list_rejections,
            default=True),
    Command("rejections.forget", N_("Forget rejections"), rejections.Forget, rejections.forget_rejections,
            always),
)
# fmt: on

JOB = Job(_COMMANDS, (Runner, Replies, loop.Loop, Notices, Triggers, Pruning), editor.TREES, editor.DOCUMENTS)
