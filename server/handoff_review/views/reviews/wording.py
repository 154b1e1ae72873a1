"""A review's state and next step in words, the same in every door."""

from handoff_review.reviews.model.review import CHECKS
from handoff_review.reviews.model.status import ReviewState, ReviewStatus
from handoff_review.sandbox.protection import Protection
from handoff_review.text.i18n import N_, _, ngettext
from handoff_review.usage import Usage

STATES = {
    ReviewState.CREATING: N_("starting"),
    ReviewState.REVIEWING: N_("reviewing"),
    ReviewState.FEEDBACK_READY: N_("ready"),
    ReviewState.FEEDBACK_SENT: N_("feedback sent"),
    ReviewState.FAILED: N_("failed"),
    ReviewState.STALE: N_("stale"),
    ReviewState.CLOSED: N_("closed"),
    ReviewState.OPEN: N_("reopened"),
}
# Severities, verdicts, statuses, outcomes and speakers, by their names in JSON.
_TERMS = {
    "blocker": N_("blocker"),
    "major": N_("major"),
    "minor": N_("minor"),
    "nit": N_("nit"),
    "pending": N_("undecided"),
    "accept": N_("accepted"),
    "reject": N_("rejected"),
    "edit": N_("edited"),
    "open": N_("open"),
    "fixed": N_("fixed"),
    "withdrawn": N_("withdrawn"),
    "outdated": N_("outdated"),
    "approve": N_("approved"),
    "request_changes": N_("changes requested"),
    "person": N_("you"),
    "author": N_("the author"),
}


def term(name: str) -> str:
    return _(_TERMS[name]) if name in _TERMS else name


def headline(standing: ReviewStatus) -> str:
    review = standing.review
    parts = [_("Review {id}", id=review.id), _("round {n}", n=review.round.number)]
    if standing.state is ReviewState.FEEDBACK_READY and standing.delivery:
        parts.append(_("feedback queued"))
    elif standing.state is ReviewState.FEEDBACK_READY and standing.outcome:
        parts.append(term(standing.outcome))
    else:
        parts.append(_(STATES[standing.state]))
    kept = sum(finding.kept for finding in review.findings)
    if kept or standing.state is ReviewState.FEEDBACK_READY:
        parts.append(ngettext("{n} finding", "{n} findings", kept))
    return " · ".join(parts)


def next_step(standing: ReviewStatus) -> str:
    review = standing.review
    if review.closed:
        return _("Run `handoff reopen` to go on with it.")
    if review.looping:
        return _("The loop runs by itself. `handoff stop` ends it.")
    if standing.running:
        if not review.round.packet:
            return _("It starts when the author's turn ends.")
        return _("`handoff cancel` stops the reviewer.")
    if standing.failure:
        return standing.failure.next_step
    if standing.delivery:
        return standing.delivery.waiting_for or _("After the fixes, run `handoff revision`.")
    if any(finding.kept for finding in review.findings):
        if not review.recipient:
            return _(
                "Fix them and run `handoff revision`, or send them with `handoff feedback --to SESSION`."
            )
        if any(finding.kept and finding.verdict == "pending" for finding in review.findings):
            return _("Accept, reject or edit the findings, then run `handoff feedback`.")
        return _("Run `handoff feedback` to send them.")
    return _("Nothing is left to send. `handoff close` ends the review.")


def only_checks_ran(reviewers: list[str]) -> str:
    if reviewers != [CHECKS]:
        return ""
    return _(
        "Only the built-in checks ran. For a model's review add --reviewer AGENT, or run `handoff setup`."
    )


def cost(usage: Usage) -> str:
    text = _(
        "{n:,} tokens ({read:,} in, {written:,} out)",
        n=usage.tokens,
        read=usage.input_tokens,
        written=usage.output_tokens,
    )
    return f"{text}, ${usage.dollars:.2f}" if usage.dollars and usage.dollars >= 0.005 else text


def protection(held: Protection) -> str:
    return ", ".join(
        (
            _("write tools off") if held.tools_limited else _("tools not limited"),
            _("{name} sandbox", name=held.sandbox) if held.sandbox else _("no sandbox"),
            _("with a shell") if held.shell else _("no shell"),
        )
    )
