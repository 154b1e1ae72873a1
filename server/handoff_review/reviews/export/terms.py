"""The words for a review's states, verdicts and costs."""

from handoff_review.reviews.model.review import Finding
from handoff_review.reviews.model.status import ReviewState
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
# Severities, verdicts, statuses, outcomes, sessions' states and speakers, by their names in JSON.
_TERMS = {
    "blocker": N_("blocker"),
    "major": N_("major"),
    "minor": N_("minor"),
    "nit": N_("nit"),
    "pending": N_("undecided"),
    "accept": N_("accepted"),
    "reject": N_("rejected"),
    "edit": N_("edited"),
    "defer": N_("deferred"),
    "disputed": N_("disputed"),
    "open": N_("open"),
    "fixed": N_("fixed"),
    "withdrawn": N_("withdrawn"),
    "outdated": N_("outdated"),
    "changed": N_("lines changed"),
    "formatting": N_("formatting only"),
    "minified": N_("minified"),
    "generated": N_("generated"),
    "approve": N_("approved"),
    "request_changes": N_("changes requested"),
    "cleared": N_("cleared by you"),
    "busy": N_("busy"),
    "idle": N_("idle"),
    "ended": N_("ended"),
    "person": N_("you"),
    "author": N_("the author"),
}


def term(name: str) -> str:
    return _(_TERMS[name]) if name in _TERMS else name


def verdict_term(finding: Finding) -> str:
    return term("disputed" if finding.disputed else finding.verdict)


def relations(finding: Finding) -> list[str]:
    """How it stands to other findings."""
    found = [_("duplicate of {id}", id=finding.duplicate_of)] if finding.duplicate_of else []
    if finding.like:
        found.append(
            _("like {id}, which you rejected", id=finding.like)
            if finding.like_rejected
            else _("like {id}", id=finding.like)
        )
    found += [_("carried from {id}", id=finding.carried_from)] if finding.carried_from else []
    return found + ([_("carried to {id}", id=finding.carried_to)] if finding.carried_to else [])


def line_count(lines: int) -> str:
    return ngettext("{n} line", "{n} lines", lines)


def cost(usage: Usage) -> str:
    text = _(
        "{n:,} tokens ({read:,} in, {written:,} out)",
        n=usage.tokens,
        read=usage.input_tokens,
        written=usage.output_tokens,
    )
    return f"{text}, ${usage.dollars:.2f}" if usage.dollars and usage.dollars >= 0.005 else text
