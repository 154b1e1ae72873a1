"""Auto-review records, and which are dropped when there are too many."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property

from cachetools import FIFOCache

from handoff_review.sessions.model.events import CallEnded, HostActed
from handoff_review.sessions.model.judgement import Judgement
from handoff_review.text.markup import shorten

PER_SESSION = 50
IN_ALL = 200
_MAX_OUTCOMES = 8
_MAX_OUTPUT_CHARS = 20_000


@dataclass(frozen=True)
class Outcome:
    """One thing that the agent did about a judged call."""

    what: str  # a HostActed's outcome, or "succeeded", "failed" or "ended" for a call that ran
    detail: str = ""


@dataclass(frozen=True)
class Record:
    id: str
    at: float
    agent: str
    session: str | None
    judgement: Judgement
    outcomes: list[Outcome] = field(default_factory=list)
    workspace: str | None = None

    @cached_property
    def _arguments(self) -> dict[str, object]:
        given = json.loads(self.judgement.arguments or "{}")
        return given if isinstance(given, dict) else {}

    @property
    def description(self) -> str:
        """What the agent said that the call is for."""
        said = self._arguments.get("description") or self._arguments.get("justification")
        return said if isinstance(said, str) and said != self.judgement.action else ""

    @property
    def short_action(self) -> str:
        """Files in the workspace by their relative paths. A command is never altered."""
        action, root = self.judgement.action, f"{self.workspace}/"
        if not action.startswith(root) or self._arguments.keys() & {"command", "argv"}:
            return action
        return action.removeprefix(root).replace(f", {root}", ", ")


class RecordStore:
    def __init__(self) -> None:
        self._records: dict[str, Record] = {}
        # An agent may tell us how a call ended before it tells us how the call was judged.
        self._early = FIFOCache[tuple[str, str], list[Outcome]](IN_ALL)

    def __iter__(self) -> Iterator[Record]:
        """Oldest first."""
        return iter(self._records.values())

    def get(self, key: str) -> Record | None:
        return self._records.get(key)

    def add(self, record: Record) -> None:
        if record.session and record.judgement.call:
            record.outcomes.extend(self._early.pop((record.session, record.judgement.call), ()))
        self._make_room([each for each in self if each.session == record.session], PER_SESSION)
        self._make_room(list(self), IN_ALL)
        self._records[record.id] = record

    def _make_room(self, records: list[Record], limit: int) -> None:
        if len(records) >= limit:
            allows = (record for record in records if record.judgement.decision == "allow")
            del self._records[next(allows, records[0]).id]

    def note(self, session: str, event: HostActed | CallEnded) -> Record | None:
        """Add a call's outcome to its newest record. Returns the record if it changed."""
        newest_first = reversed(self._records.values())
        record = next(
            (r for r in newest_first if (r.session, r.judgement.call) == (session, event.call)), None
        )
        outcomes = record.outcomes if record else self._early.setdefault((session, event.call), [])
        return record if _extend(outcomes, _outcome_of(event)) else None


def _outcome_of(event: HostActed | CallEnded) -> Outcome:
    if isinstance(event, HostActed):
        return Outcome(event.outcome, shorten(event.detail, _MAX_OUTPUT_CHARS))
    what = {True: "succeeded", False: "failed", None: "ended"}[event.succeeded]
    return Outcome(what, shorten(event.output, _MAX_OUTPUT_CHARS))


_STOPPED = ("declined", "blocked", "cancelled")
_RAN = ("succeeded", "failed", "ended")


def _extend(outcomes: list[Outcome], new: Outcome) -> bool:
    """Add an outcome in logical order, since hooks and transcripts may report them in any order."""
    if len(outcomes) >= _MAX_OUTCOMES or any(outcome.what == new.what for outcome in outcomes):
        return False
    outcomes.append(new)
    outcomes.sort(key=lambda outcome: (outcome.what in _RAN, outcome.what != "asked"))
    # Agents report a call that they stopped as one that failed. It never ran.
    stop = next((index for index, outcome in enumerate(outcomes) if outcome.what in _STOPPED), None)
    if stop is not None and outcomes[-1].what in ("failed", "ended"):
        told = outcomes.pop().detail
        outcomes[stop] = Outcome(outcomes[stop].what, outcomes[stop].detail or told)
    return True
