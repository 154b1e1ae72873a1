"""How events change what we know of a session."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TypeGuard

from handoff_review.sessions.model import events
from handoff_review.sessions.model.delivery import delivery_ids_in
from handoff_review.sessions.model.session import Activity, LogKind, LogLine, Session, Traits
from handoff_review.sessions.model.verification import checks_in
from handoff_review.text.markup import one_line, shorten, well_formed
from handoff_review.text.redaction import redact
from handoff_review.text.redaction.secret_files import SHELL_WORD, secret_files_named

_MAX_TEXT = 20_000
_MAX_COMMAND = 500
_MAX_OUTPUT = 600
_REDACTION_MARGIN = 8000  # read past a cut, so that a key that straddles it is still seen whole


def session_after(
    session: Session, cwd: str, happened: Sequence[events.Event], traits: Traits, at: float
) -> Session:
    told = {name: value for name, value in vars(traits).items() if value is not None}
    if "title" in told:
        told["title"] = _title(told["title"])
    activity, first_prompt = session.activity, session.first_prompt
    for event in happened:
        activity = _activity_after(activity, event)
        if not first_prompt and is_typed(event):
            first_prompt = _title(event.text)
    is_used = any(
        is_typed(event) or isinstance(event, events.CommandTyped | events.PlanApproved) for event in happened
    )
    return replace(
        session,
        cwd=cwd or session.cwd,
        activity=activity,
        first_prompt=first_prompt,
        traits=replace(session.traits, **told),
        last_activity=max(at, session.last_activity),
        last_used=max(at, session.last_used) if is_used else session.last_used,
    )


def _activity_after(activity: Activity, event: events.Event) -> Activity:
    match event:
        case events.SessionEnded():
            return Activity.ENDED
        case events.Prompted():
            return Activity.BUSY
        case events.TurnEnded() if activity is Activity.BUSY:
            return Activity.IDLE
        # A call alone doesn't make it busy: a subagent may outlive the turn, and no turn end follows.
        case events.SessionStarted() | events.CommandTyped() | events.CallStarted() if (
            activity is Activity.ENDED
        ):
            return Activity.IDLE
    return activity


def is_typed(event: events.Event) -> TypeGuard[events.Prompted]:
    """Whether the person typed it. Some agents report our messages as typed, so look for our id too."""
    return isinstance(event, events.Prompted) and event.by_person and not delivery_ids_in(event.text)


def log_line(event: events.Event, started: events.CallStarted | None, at: float) -> LogLine | None:
    """The part of an event that a brief or the journal may need, redacted before it is truncated."""
    match event:
        case events.Prompted(text) if is_typed(event) and text.strip():
            return LogLine(at, LogKind.PROMPT, _head(text, _MAX_TEXT))
        case events.PlanApproved(text):
            return LogLine(at, LogKind.PLAN, _head(text, _MAX_TEXT))
        case events.PlanningEnded(text):
            return LogLine(at, LogKind.PLAN, _head(text, _MAX_TEXT), succeeded=False)
        case events.Answered(question, text):
            return LogLine(at, LogKind.ANSWER, _head(text, _MAX_TEXT), output=_head(question, _MAX_TEXT))
        case events.TurnEnded(reply) if reply.strip():
            return LogLine(at, LogKind.REPLY, _head(reply, _MAX_TEXT))
        case events.CallEnded() if started and started.command.strip():
            line = LogLine(at, LogKind.COMMAND, _command(started.command, _MAX_COMMAND), event.succeeded)
            # Any other command may print a secret file without naming it, as `grep -r` does.
            is_safe = checks_in([line]) and not _touches_secret_file(started.command)
            return replace(line, output=_tail(event.output, _MAX_OUTPUT)) if is_safe else line
    return None


def storable(event: events.Event) -> events.Event | None:
    """The event as it may be written to the spool. None for auto-review records, which never are."""
    match event:
        case events.Prompted(text) | events.PlanApproved(text) | events.PlanningEnded(text):
            return replace(event, text=_head(text, _MAX_TEXT))
        case events.Answered(question, text):
            return events.Answered(_head(question, _MAX_TEXT), _head(text, _MAX_TEXT))
        case events.TurnEnded(reply):
            return replace(event, reply=_head(reply, _MAX_TEXT))
        case events.CallStarted():
            return replace(event, command=_command(event.command, _MAX_TEXT))
        case events.CallEnded():
            return replace(event, output="")
        case events.Judged() | events.HostActed():
            return None
    return event


def _touches_secret_file(command: str) -> bool:
    """Such a command may hold the file's content, and its output may show it."""
    return bool(secret_files_named(command))


def _command(command: str, limit: int) -> str:
    if _touches_secret_file(command):
        return f"{_head(SHELL_WORD.findall(command[:_MAX_TEXT])[0], 40)} … (touches a secret file)"
    return _head(command, limit)


def _head(text: str, limit: int) -> str:
    return shorten(redact(well_formed(text[: limit + _REDACTION_MARGIN])), limit)


def _tail(text: str, limit: int) -> str:
    return redact(well_formed(text[-limit - _REDACTION_MARGIN :]))[-limit:]


def _title(text: str) -> str:
    return one_line(_head(text.lstrip(), 200), 80)
