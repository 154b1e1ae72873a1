"""A review's state in words, the same in every front end."""

from collections.abc import Iterable, Sequence

from handoff_review.reviews.export.schema import FileView, ReviewView
from handoff_review.reviews.export.terms import STATES, term
from handoff_review.reviews.model.review import CHECKS, Failure, Review, Round, Run
from handoff_review.reviews.model.status import CheckedStatus, ReviewState
from handoff_review.reviews.pipeline.reviewer_session import ReviewerSessions, session_title
from handoff_review.sandbox.protection import Protection
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line


def outcome_text(status: CheckedStatus) -> str:
    """Empty while there is none."""
    if not status.outdated_pass:
        return term(status.outcome) if status.outcome else ""
    outcome = term(status.outdated_pass)
    if status.unreviewed is None:
        return _(
            "{outcome} in round {n}, not known for today's files",
            outcome=outcome,
            n=status.review.round.number,
        )
    lines = sum(file.lines for file in status.unreviewed)
    return ngettext(
        "{outcome}, {n} line changed since", "{outcome}, {n} lines changed since", lines, outcome=outcome
    )


def failure_term(failure: Failure) -> str:
    return _("cancelled") if failure.cancelled else _("failed")


def missing_reports(shown: Round) -> str:
    """As in "codex failed", for a round in which another reviewer's report stands."""
    failed = [(run.reviewer, run.failure) for run in shown.runs if run.failure and shown.reported]
    return ", ".join(f"{name} {failure_term(failure)}" for name, failure in failed)


def no_model(review: Review) -> str:
    return "" if review.reviewers else _("not reviewed: checks only")


def state_text(status: CheckedStatus) -> str:
    if status.state is ReviewState.FAILED and status.failure:
        return failure_term(status.failure)
    if status.state is ReviewState.FEEDBACK_READY:
        if status.delivery:
            return _("feedback queued")
        parts = no_model(status.review), missing_reports(status.review.round), outcome_text(status)
        return " · ".join(filter(None, parts)) or _(STATES[status.state])
    return _(STATES[status.state])


def headline(status: CheckedStatus) -> str:
    review = status.review
    is_reported = review.reviewers and status.state is ReviewState.FEEDBACK_READY
    kept = len(review.kept) if review.kept or is_reported else None
    text = joined(review.id, review.round.number, state_text(status), kept)
    disputed = sum(finding.disputed for finding in review.findings)
    return f"{text} · {_('{n} disputed', n=disputed)}" if disputed else text


def joined(review: str, number: int, state: str, findings: int | None) -> str:
    count = [] if findings is None else [ngettext("{n} finding", "{n} findings", findings)]
    return " · ".join([_("Review {id}", id=review), _("round {n}", n=number), state, *count])


def only_checks_ran(reviewers: list[str]) -> str:
    if reviewers != [CHECKS]:
        return ""
    return _(
        "Only the built-in checks ran. For a model's review add --reviewer AGENT, or run `handoff setup`."
    )


def why_no_lab(protections: Iterable[Protection | None]) -> list[str]:
    """Once for all the reviewers that it concerns."""
    return list(dict.fromkeys(held.why_no_lab for held in protections if held and held.why_no_lab))


def protection(held: Protection) -> str:
    return ", ".join(
        (
            _("write tools off") if held.tools_limited else _("tools not limited"),
            _("{name} sandbox", name=held.sandbox) if held.sandbox else _("no sandbox"),
            *([_("with its own shell")] if held.shell else []),
            _("runs commands in the lab")
            if held.lab
            else _("no lab")
            if held.shell
            else _("runs no commands"),
        )
    )


def activity(sessions: ReviewerSessions, review: Review, run: Run) -> str:
    if not review.round.snapshot:
        return _("waiting for the author's turn to end")
    doing = sessions.activity.get((review.id, run.reviewer))
    return one_line(doing, 100) if doing else _("starting") if run.state == "starting" else _("reviewing")


def size_of_files(files: Sequence[FileView]) -> str:
    added, removed = sum(file.added for file in files), sum(file.removed for file in files)
    return f"{ngettext('{n} file', '{n} files', len(files))} +{added} -{removed}"


def parts_done(current: Round) -> list[str]:
    """Empty unless several parts are at work."""
    awake = {run.part for run in current.model_runs if not run.asleep}
    done = awake - {run.part for run in current.model_runs if run.unfinished}
    return [_("{done} of {n} parts done", done=len(done), n=len(awake))] if len(awake) > 1 else []


def author_session(review: ReviewView) -> str:
    """Empty for a range that has no author."""
    return _("Author: {title} ({id})", title=review.title, id=review.session) if review.session else ""


def reviewer_sessions(review: ReviewView) -> list[str]:
    """By the title that its agent lists it under, which is known before the session has an id."""
    parts = {each.reviewer: each.number for each in review.parts}
    return [
        _(
            "Reviewer ({name}): {title}",
            name=each.name,
            title=session_title(review.title, review.round, parts.get(each.name, 1)),
        )
        + (f" ({each.session})" if each.session else "")
        for each in review.reviewers
        if each.name != CHECKS
    ]
