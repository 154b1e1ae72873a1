"""What the records commands return."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Any, Literal

from handoff_review.records.model import Record
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.model.judgement import GateDecision
from handoff_review.text.i18n import ngettext
from handoff_review.text.markup import well_formed


class EmptyReason(Result):
    state: Literal["not_enabled", "not_in_use", "not_connected", "waiting", "filtered"]
    message: str
    next: str


class RecordRow(Result):
    id: str
    at: float
    agent: str
    session: str | None
    call: str | None
    tool: str
    mode: str | None
    action: str
    risk: str | None
    decision: GateDecision
    reason: str | None
    outcome: str | None  # the last thing that the agent did about it


class RecordList(Result):
    records: list[RecordRow]  # oldest first
    empty: EmptyReason | None = None

    def sentence(self) -> str:
        if self.empty:
            return f"{self.empty.message} {self.empty.next}"
        return ngettext("{n} record.", "{n} records.", len(self.records))


class RecordDetails(Result):
    record: dict[str, Any]


class GateSummary(Result):
    agent: str
    judge: str | None
    provider: str | None
    model: str | None
    policy: str | None


class GateList(Result):
    gates: list[GateSummary]


def row_of(record: Record) -> RecordRow:
    return RecordRow.model_validate(fields_of(record, RecordRow.model_fields))


def fields_of(record: Record, wanted: Collection[str] | None = None) -> dict[str, Any]:
    outcome = record.outcomes[-1].what if record.outcomes else None
    known = {"id": record.id, "at": record.at, "agent": record.agent, "session": record.session}
    known |= vars(record.judgement) | {"outcome": outcome, "outcomes": [*map(asdict, record.outcomes)]}
    return {name: _encodable(value) for name, value in known.items() if wanted is None or name in wanted}


def _encodable(value: Any) -> Any:
    if isinstance(value, dict):
        return {_encodable(key): _encodable(each) for key, each in value.items()}
    if isinstance(value, list):
        return [*map(_encodable, value)]
    return well_formed(value) if isinstance(value, str) else value


def gates_of(records: Iterable[Record]) -> GateList:
    """Each policy once, as its newest record has it."""
    newest = {(record.agent, record.judgement.policy): record for record in records}
    explained = {agent for agent, policy in newest if policy}
    return GateList(
        gates=[
            GateSummary.model_validate(fields_of(record, GateSummary.model_fields))
            for (agent, policy), record in newest.items()
            if policy or agent not in explained
        ]
    )
