"""`handoff records`: the list, one record, and the gates' policies."""

from typing import Annotated

from pydantic import Field, field_validator

from handoff_review.records.empty import why_empty
from handoff_review.records.model import Record
from handoff_review.records.results import GateList, RecordDetails, RecordList, fields_of, gates_of, row_of
from handoff_review.records.services import RecordServices
from handoff_review.runtime.arguments import Arguments, Positional
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.sessions.model.judgement import GateDecision
from handoff_review.sessions.model.session import Session

NO_RISK_GIVEN = "none"


class RecordFilter(Arguments):
    risk: list[str] = Field([], title="RISK", description="only these risks; `none` where it isn't given")
    decision: list[GateDecision] = Field([], description="only these decisions")

    @field_validator("risk", "decision", mode="before")
    @classmethod
    def _split_at_commas(cls, given: object) -> object:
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


def in_view(services: RecordServices, workspace: str | None, session: Session | None) -> list[Record]:
    """A session's records, else a workspace's, else all. Those linked to no session are always included."""

    def belongs(key: str) -> bool:
        if session:
            return key == session.id
        return workspace is None or bool((owner := services.sessions.get(key)) and owner.works_in(workspace))

    return [record for record in services.collector.records if not record.session or belongs(record.session)]


async def list_records(services: RecordServices, caller: Caller, asked: ListRecords) -> RecordList:
    sessions, workspace = services.sessions, await caller.workspace(services.timelines)
    current = None if asked.all else sessions.get(caller.session) or calling_session(sessions, caller)
    session = sessions.named(asked.session) if asked.session else current
    records = in_view(services, None if asked.all else workspace, session)
    if rows := [row_of(record) for record in records if asked.takes(record)]:
        return RecordList(records=rows)
    empty = await why_empty(sessions, caller.env, workspace, session, filtered=bool(records))
    return RecordList(records=[], empty=empty)


async def show(services: RecordServices, caller: Caller, asked: OfRecord) -> RecordDetails:
    return RecordDetails(record=fields_of(services.collector.named(asked.id)))


async def about(services: RecordServices, caller: Caller, asked: Arguments) -> GateList:
    return gates_of(services.collector.records)
