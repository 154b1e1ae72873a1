"""Dropping the bulky versions that no session made or built on, such as a notebook's earlier outputs."""

from itertools import groupby

from handoff_review.changes.model.owners import owners
from handoff_review.changes.model.versions import Cause, HistoryStep
from handoff_review.changes.record.state import TimelineState

DUE_AFTER_BYTES = 1024 * 1024
_WORTH_DROPPING_BYTES = 32 * 1024  # compressed, in one file. Edits by hand take far less, and are all kept
_UNOWNED = (Cause.BASELINE, Cause.WRITE, Cause.DISCARD, Cause.PERSON)


def thin(state: TimelineState, since: float) -> None:
    """Of versions in a row that no session owns, keep the last. Looks at files changed after `since`."""
    store, has_dropped = state.store, False
    for file in store.bulky_files(since, _WORTH_DROPPING_BYTES):
        claims = store.claims(file)
        owned = {
            step
            for step, some in claims.items()
            if owners(some) or any(claim.call.is_in_front for claim in some)
        }
        steps = store.steps(file)
        kinds = {s.id: (s.cause in _UNOWNED and s.id not in owned, s.version.path) for s in steps}
        for (is_unowned, _path), group in groupby(steps, lambda step: kinds[step.id]):  # noqa: B023
            *earlier, last = run = list(group)
            if is_unowned and store.stored_bytes(step.version for step in earlier) >= _WORTH_DROPPING_BYTES:
                by_hand = all(_is_by_hand(step) and step.id not in claims for step in run)
                cause = Cause.WRITE if last.cause is Cause.PERSON and not by_hand else last.cause
                store.merge_steps((step.id for step in earlier), last.id, cause, agents_idle=by_hand)
                state.touch([state.files[file]])
                has_dropped = True
    store.compact(has_dropped=has_dropped)


def _is_by_hand(step: HistoryStep) -> bool:
    return step.cause is Cause.PERSON or (step.agents_idle and step.cause is not Cause.BASELINE)
