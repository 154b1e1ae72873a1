"""Who added or removed each line that still stands that way."""

from collections.abc import Mapping, Sequence

from handoff_review.changes.model.change_set import PERSON
from handoff_review.changes.model.encoding import readable
from handoff_review.changes.model.owners import Owners
from handoff_review.changes.model.undo import replaced_lines
from handoff_review.changes.model.versions import Cause, HistoryStep
from handoff_review.changes.model.weave import Weave


def line_owners(
    weave: Weave, steps: Sequence[HistoryStep], claimed: Mapping[int, Owners]
) -> dict[str, frozenset[str]]:
    """The lines' texts, by owner, with "" for doubt. `claimed` has every step that a call was open for."""
    owner_of = {step.id: _owner(step, claimed.get(step.id)) for step in steps}
    # Format-on-save must not make an agent's lines the person's.
    doubtful = {
        step.id: True for step in steps if owner_of[step.id] != PERSON and step.cause is not Cause.BASELINE
    }
    rewritten = replaced_lines(weave, doubtful)
    live, lines = set(weave.live), list(weave.edits)
    texts = readable("".join(text.rstrip("\r\n") + "\n" for text in weave.lines(lines)).encode("latin-1"))[0]
    found: dict[str | None, set[str]] = {}
    for line, text in zip(lines, texts.split("\n"), strict=False):
        last = weave.edits[line][-1]
        if last.added == (line in live):
            owner = owner_of[last.step]
            found.setdefault(
                None if owner == PERSON and (line, last.step) in rewritten else owner, set()
            ).add(text)
    # Callers match by text, so one that someone else wrote too isn't known to be the person's.
    own = found.pop(PERSON, set())
    found[PERSON] = own.difference(*found.values())
    return {owner or "": frozenset(some) for owner, some in found.items() if some}


def _owner(step: HistoryStep, owners: Owners | None) -> str | None:
    if owners is not None:
        return next((session for session, certain in owners.items() if certain), None)
    is_by_hand = step.cause in (Cause.WRITE, Cause.DISCARD) and step.agents_idle
    return PERSON if is_by_hand or step.cause is Cause.PERSON else None
