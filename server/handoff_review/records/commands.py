"""`handoff records`: the list, one record, and the gates' policies."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field, field_validator

from handoff_review.records.empty import Empty, filtered_out, why_empty
from handoff_review.records.model import Record
from handoff_review.records.services import RecordServices
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.sessions.model.judgement import GateDecision
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import ngettext
from handoff_review.text.markup import well_formed

NO_RISK_GIVEN = "none"


class RecordFilter(Arguments):
    risk: list[str] = Field([], title="RISK", description="only these risks; `none` where it isn't given")
    decision: list[GateDecision] = Field([], description="only these decisions")

    @field_validator("risk", "decision", mode="before")
    @classmethod
    def _commas_part_them(cls, given: object) -> object:
        if not isinstance(given, list):
            return given
        return [word.strip().lower() for each in given for word in str(each).split(",")]

    def takes(self, record: Record) -> bool:
        risk, decision = (record.judgement.risk or NO_RISK_GIVEN).lower(), record.judgement.decision
        return (not self.risk or risk in self.risk) and (not self.decision or decision in self.decision)


class ListRecords(RecordFilter):
    session: str | None = Field(None, title="ID", description="only this session's, and unlinked ones")
    all: bool = Field(False, description="those of every workspace")
    follow: bool = Field(False, description="go on printing new ones, until Ctrl-C")


class OfRecord(Arguments):
    id: Annotated[str, Positional("ID")] = Field(description="the record")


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
    empty: Empty | None = None

    def sentence(self) -> str:
        if self.empty:
            return f"{self.empty.message} {self.empty.next}"
        return ngettext("{n} record.", "{n} records.", len(self.records))


class RecordDetails(Result):
    record: dict[str, Any]


class Gate(Result):
    agent: str
    judge: str | None
    provider: str | None
    model: str | None
    policy: str | None


class About(Result):
    gates: list[Gate]


def row_of(record: Record) -> RecordRow:
    return RecordRow.model_validate(_fields(record, RecordRow.model_fields))


def _fields(record: Record, wanted: Collection[str] | None = None) -> dict[str, Any]:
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


def in_view(
    services: RecordServices, caller: Caller, workspace: str | None, session: Session | None
) -> list[Record]:
    """A session's, else a workspace's, else all. An unlinked record might be anyone's, so none hides it."""
    sessions = services.sessions

    def belongs(key: str) -> bool:
        if session:
            return key == session.id
        return workspace is None or bool((owner := sessions.get(key)) and owner.works_in(workspace))

    return [record for record in services.collector.records if not record.session or belongs(record.session)]


async def explain(
    services: RecordServices,
    caller: Caller,
    workspace: str,
    session: Session | None,
    unfiltered: Iterable[Record],
) -> Empty:
    if any(unfiltered):
        return filtered_out()
    live = [each for each in services.sessions.in_workspace(workspace) if each.live]
    return await why_empty(services, caller, [session] if session else live)


async def list_records(services: RecordServices, caller: Caller, asked: ListRecords) -> RecordList:
    sessions, workspace = services.sessions, await caller.workspace(services.timelines)
    current = (
        None if asked.all else sessions.get(caller.session) or calling_session(services.sessions, caller)
    )
    session = sessions.named(asked.session) if asked.session else current
    records = in_view(services, caller, None if asked.all else workspace, session)
    rows = [row_of(record) for record in records if asked.takes(record)]
    return RecordList(
        records=rows, empty=None if rows else await explain(services, caller, workspace, session, records)
    )


async def show(services: RecordServices, caller: Caller, asked: OfRecord) -> RecordDetails:
    return RecordDetails(record=_fields(services.collector.named(asked.id)))


async def about(services: RecordServices, caller: Caller, asked: Arguments) -> About:
    """Each policy once, as its newest record has it."""
    newest = {(record.agent, record.judgement.policy): record for record in services.collector.records}
    explained = {agent for agent, policy in newest if policy}
    return About(
        gates=[
            Gate.model_validate(_fields(record, Gate.model_fields))
            for (agent, policy), record in newest.items()
            if policy or agent not in explained
        ]
    )
