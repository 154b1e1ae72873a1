"""When `--auto` stops. Each function gives the reason, or None to go on."""

from collections import Counter
from collections.abc import Iterable, Mapping

from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import CheckedStatus, budget_spent, rounds_since_pass
from handoff_review.sessions.model import events
from handoff_review.sessions.model.updates import is_typed
from handoff_review.settings import ReviewSettings
from handoff_review.text.i18n import _

# By path: a file's text before and after one round.
Edits = Mapping[str, tuple[str | None, str | None]]


def stop_on_event(event: events.Event) -> str | None:
    if is_typed(event):
        return _("You wrote to the author.")
    if isinstance(event, events.SessionEnded):
        return _("The author's session ended.")
    if isinstance(event, events.TurnEnded) and event.interrupted:
        return _("The author's turn was interrupted.")
    return None


def stop_after_report(status: CheckedStatus, limits: ReviewSettings, prompted: float = 0) -> str | None:
    """`prompted` is when the person last typed to the author."""
    review = status.review
    number, kept = review.round.number, review.kept
    if status.failure:
        return _("A reviewer failed.")
    if status.outdated_pass:
        return _("The round passed, but not for the files as they are now.")
    if status.outcome == "approve":
        return _("The reviewer approved.")
    if all(finding.severity is Severity.NIT for finding in kept):
        return _("Only nits are left.") if kept else _("No findings are left to send.")
    if rounds_since_pass(review) >= limits.max_rounds:
        return _("This review has had its {n} rounds.", n=limits.max_rounds)
    counted = [*(each for each in review.rounds[:-1] if each.tries_since(prompted)), review.round]
    if reason := budget_spent(counted, limits.max_auto_tokens):
        return reason
    if all(each.disputed for each in kept if each.severity is not Severity.NIT):
        return disputes(review)
    was_sent = rounds_since_pass(review) > 1 and review.rounds[-2].sent
    if was_sent and not any(finding.settled_round == number for finding in review.findings):
        return _("No progress: the last round settled no finding.")
    return None


def disputes(review: Review) -> str | None:
    ids = ", ".join(each.id for each in review.findings if each.disputed)
    return _("The author disputes {ids}, which is yours to decide.", ids=ids) if ids else None


def needs_nobody(status: CheckedStatus) -> bool:
    """Whether a loop that stops here has ended well."""
    is_settled = all(each.severity is Severity.NIT and not each.disputed for each in status.review.kept)
    return not (status.failure or status.outdated_pass) and (status.outcome == "approve" or is_settled)


def stop_before_revision(latest: Edits, earlier_revisions: Iterable[tuple[int, Edits]]) -> str | None:
    for number, edits in earlier_revisions:
        for path in edits.keys() & latest.keys():
            added, removed = _line_changes(*edits[path])
            added_now, removed_now = _line_changes(*latest[path])
            if (added or removed) and added <= removed_now and removed <= added_now:
                return _("The last change to {path} undoes round {n}.", path=path, n=number)
    return None


def _line_changes(before: str | None, after: str | None) -> tuple[Counter[str], Counter[str]]:
    old, new = (
        Counter(line for line in (text or "").split("\n") if line.strip()) for text in (before, after)
    )
    return new - old, old - new
