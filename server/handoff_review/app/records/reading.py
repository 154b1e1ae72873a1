"""`handoff records`: the list, one record, and the gates' policies."""

from collections.abc import Collection, Iterable
from dataclasses import asdict
from typing import Annotated, Any

from pydantic import Field, field_validator

from handoff_review.app.command import Arguments, Call, Positional, Result
from handoff_review.app.records.empty import Empty, filtered_out, why_empty
from handoff_review.app.records.keeper import Keeper
from handoff_review.app.sessions.callers import calling_session
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.judgement import Decision
from handoff_review.core.markup import well_formed
from handoff_review.core.records import Record
from handoff_review.core.session import Session
from handoff_review.core.words import ngettext

NO_RISK_GIVEN = "none"


class Filter(Arguments):
    risk: list[str] = Field([], title="RISK", description="only these risks; `none` where it isn't given")
    decision: list[Decision] = Field([], description="only these decisions")

    @field_validator("risk", "decision", mode="before")
    @classmethod
    def _commas_part_them(cls, given: object) -> object:
        if not isinstance(given, list):
            return given
        return [word.strip().lower() for each in given for word in str(each).split(",")]

    def takes(self, record: Record) -> bool:
        risk, decision = (record.judgement.risk or NO_RISK_GIVEN).lower(), record.judgement.decision
        return (not self.risk or risk in self.risk) and (not self.decision or decision in self.decision)


class Listing(Filter):
    session: str | None = Field(None, title="ID", description="only this session's, and unlinked ones")
    all: bool = Field(False, description="those of every workspace")
    follow: bool = Field(False, description="go on printing new ones, until Ctrl-C")


class OfRecord(Arguments):
    id: Annotated[str, Positional("ID")] = Field(description="the record")


class Row(Result):
    id: str
    at: float
    agent: str
    session: str | None
    call: str | None
    tool: str
    mode: str | None
    action: str
    risk: str | None
    decision: Decision
    reason: str | None
    outcome: str | None  # the last thing that the agent did about it


class RecordList(Result):
    records: list[Row]  # oldest first
    empty: Empty | None = None

    def sentence(self) -> str:
        if self.empty:
            return f"{self.empty.message} {self.empty.next}"
        return ngettext("{n} record.", "{n} records.", len(self.records))


class Shown(Result):
    record: dict[str, Any]


class Gate(Result):
    agent: str
    judge: str | None
    provider: str | None
    model: str | None
    policy: str | None


class About(Result):
    gates: list[Gate]


def row_of(record: Record) -> Row:
    return Row.model_validate(_fields(record, Row.model_fields))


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


def in_view(call: Call, workspace: str | None, session: Session | None) -> list[Record]:
    """A session's, else a workspace's, else all. An unlinked record might be anyone's, so none hides it."""
    sessions = call.app.service(Sessions)

    def belongs(key: str) -> bool:
        if session:
            return key == session.id
        return workspace is None or bool((owner := sessions.get(key)) and owner.works_in(workspace))

    return [
        record for record in call.app.service(Keeper).book if not record.session or belongs(record.session)
    ]


async def explain(call: Call, workspace: str, session: Session | None, unfiltered: Iterable[Record]) -> Empty:
    if any(unfiltered):
        return filtered_out()
    live = [each for each in call.app.service(Sessions).in_workspace(workspace) if each.live]
    return await why_empty(call, [session] if session else live)


async def list_records(call: Call, asked: Listing) -> RecordList:
    sessions, workspace = call.app.service(Sessions), await call.workspace()
    current = None if asked.all else sessions.get(call.session) or calling_session(call)
    session = sessions.named(asked.session) if asked.session else current
    records = in_view(call, None if asked.all else workspace, session)
    rows = [row_of(record) for record in records if asked.takes(record)]
    return RecordList(records=rows, empty=None if rows else await explain(call, workspace, session, records))


async def show(call: Call, asked: OfRecord) -> Shown:
    return Shown(record=_fields(call.app.service(Keeper).named(asked.id)))


async def about(call: Call, asked: Arguments) -> About:
    """Each policy once, as its newest record has it."""
    newest = {(record.agent, record.judgement.policy): record for record in call.app.service(Keeper).book}
    explained = {agent for agent, policy in newest if policy}
    return About(
        gates=[
            Gate.model_validate(_fields(record, Gate.model_fields))
            for (agent, policy), record in newest.items()
            if policy or agent not in explained
        ]
    )
