"""Merging steps that nobody will ask about one by one, so that the store and a file's history stay small."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from handoff_review.changes.model.owners import Claim, owners
from handoff_review.changes.model.versions import Cause, HistoryStep
from handoff_review.changes.record.state import TimelineState
from handoff_review.changes.storage.timeline import TimelineStore

RECENT_STEPS = 200  # of a file. A diff reads them all, at about 2 kB of memory each
_DUE_AFTER_BYTES = 1024 * 1024
_WORTH_DROPPING_BYTES = 32 * 1024  # compressed, in one file. Edits by hand take far less
_UNOWNED = (Cause.BASELINE, Cause.WRITE, Cause.DISCARD, Cause.PERSON)


def is_due(store: TimelineStore) -> bool:
    return store.fresh_bytes > _DUE_AFTER_BYTES or store.fresh_steps > RECENT_STEPS


def thin(state: TimelineState, since: float) -> None:
    """Of steps in a row with one owner keep the last, if they are old, or bulky and no session's.

    A notebook's earlier outputs are bulky. This looks at the files that changed after `since`.
    """
    store, has_dropped = state.store, False
    for file in store.large_histories(since, _WORTH_DROPPING_BYTES, RECENT_STEPS):
        steps, claims = store.steps(file), store.claims(file)
        for run in list(_mergeable(store, steps, claims)):
            *earlier, last = run
            by_hand = all(_is_by_hand(step) and step.id not in claims for step in run)
            cause = Cause.WRITE if last.cause is Cause.PERSON and not by_hand else last.cause
            store.merge_steps((step.id for step in earlier), last.id, cause, agents_idle=by_hand)
            state.touch([state.files[file]])
            has_dropped = True
    store.compact(has_dropped=has_dropped)


def _mergeable(
    store: TimelineStore, steps: Sequence[HistoryStep], claims: Mapping[int, list[Claim]]
) -> Iterator[list[HistoryStep]]:
    def kind(step: HistoryStep) -> tuple[bool, object]:
        """Whether no session owns it, and what must be the same for it to merge."""
        own = claims.get(step.id, [])
        if step.cause not in _UNOWNED or any(claim.call.is_in_front for claim in own):
            return False, step.id
        if not (found := owners(own)):
            return True, step.version.path
        if step.cause is not Cause.WRITE or step.version.hidden:
            return False, step.id
        return False, (found, step.version.path, step.checkout.branch, step.checkout.upstream)

    first_recent = steps[-RECENT_STEPS:][0].id
    for (is_unowned, _same), group in groupby(steps, kind):
        run = list(group)
        if not is_unowned or store.stored_bytes(step.version for step in run[:-1]) < _WORTH_DROPPING_BYTES:
            run = [step for step in run if step.id < first_recent]
        if len(run) > 1:
            yield run


def _is_by_hand(step: HistoryStep) -> bool:
    return step.cause is Cause.PERSON or (step.agents_idle and step.cause is not Cause.BASELINE)
