"""Codex as the author of the work under review."""

import contextlib
import os
from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path
from weakref import WeakValueDictionary

import psutil

from handoff_review.agents.codex import delivery, hooks, parents
from handoff_review.agents.codex.home import NAME, Home
from handoff_review.agents.codex.rollout import past_sessions, text_of, unpack
from handoff_review.agents.codex.watch import RolloutWatcher
from handoff_review.agents.interface import Author, Contact, Env, Handover, HookAnswer, Observation, Payload
from handoff_review.agents.shared.json_lines import read_rows
from handoff_review.sessions.model.events import CommandTyped, Continued, Event
from handoff_review.sessions.model.session import Activity, PastSession, Session, Traits
from handoff_review.text.i18n import _

_CONTEXT_ROOM = 200_000  # our hooks lift Codex's own limit
_SPEAKING_HOOKS = ("SessionStart", "UserPromptSubmit", "PostToolUse", "Stop")


class CodexAuthor(Author):
    def __init__(self) -> None:
        self._watches = WeakValueDictionary[str, RolloutWatcher]()  # an entry lives while it is followed

    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        if not (happened := hooks.events_of(payload)):
            return None
        traits = hooks.traits_of(payload, env, parent_pid)
        observation = Observation(
            payload["session_id"],
            payload["cwd"],
            tuple(happened),
            traits,
            _CONTEXT_ROOM if _takes_context(payload, happened, traits) else 0,
            shows_notices=bool(traits.attended) and payload["hook_event_name"] in _SPEAKING_HOOKS,
        )
        watch = self._watches.get(observation.session)
        return watch.around(payload, observation) if watch else observation

    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        return hooks.output_of(payload, answer)

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        session = contact.session
        if not session.traits.transcript:
            return None
        watch = self._watches[session.id] = RolloutWatcher(session, Path(session.traits.transcript))
        return watch.follow()

    async def deliver(self, contact: Contact, text: str) -> Handover:
        session, home = contact.session, Home.of(contact.session)
        watch = self._watches.get(session.id)
        if hooks.is_shared(session.traits):
            handover = await delivery.as_tool_output(home, session.id, text, watch.in_flight if watch else [])
            return handover or Handover(False, _("The session isn't open. It gets this when you resume it."))
        if not _is_queued_for(session):
            return Handover(False, _("Codex takes it in after its next tool call, or with the next prompt."))
        if not (watch and watch.interrupted) and (program := _program_of(session)):
            return await delivery.as_prompt(program, contact.env or os.environ, home, session.id, text)
        return Handover(False, _("Codex takes it in with your next prompt."))

    def parent_of(self, session: Session, how: Continued, others: Sequence[Session]) -> str | None:
        if how.how == "fork":
            return parents.forked_from(session)
        if hooks.is_shared(session.traits):
            return parents.cleared_on_shared_server(session, others)
        return super().parent_of(session, how, others)

    def hides_login(self, session: Session, env: Env, *, seen: bool) -> bool:
        """`codex exec`, which reviews, prefers this key to the stored login that a chat may be using."""
        has_both = env.get("CODEX_API_KEY") and (Home.named_by(env).folder / "auth.json").exists()
        return bool(has_both) and session.traits.attended is not False

    async def speaks_as_person(self, contact: Contact) -> bool:
        return not hooks.is_shared(contact.session.traits) and _is_queued_for(contact.session)

    def has_received(self, contact: Contact, delivery: str) -> bool:
        transcript = contact.session.traits.transcript
        rows = read_rows(Path(transcript), delivery) if transcript else ()
        # Skip commands' output (rows with a call id), which may quote a message that never arrived.
        given = (body for _kind, body in map(unpack, rows) if not body.get("call_id"))
        return any(
            delivery in text_of(body.get("content") or body.get("output"))
            for body in given
            if body.get("type") == "function_call_output" or body.get("role") in ("user", "developer")
        )

    def was_deleted(self, contact: Contact) -> bool:
        session = contact.session
        transcript = session.traits.transcript
        return bool(
            transcript and not os.path.exists(transcript) and not Home.of(session).rollout(session.id)
        )

    def resume_command(self, session: Session) -> list[str]:
        return [NAME, "resume", session.id]

    def history(self, env: Env) -> Iterator[PastSession]:
        return past_sessions(Home.named_by(env))


def _takes_context(payload: Payload, happened: list[Event], traits: Traits) -> bool:
    """Hook context has a developer's authority, so on the shared server it carries only the journal."""
    if payload.get("agent_id") or isinstance(happened[0], CommandTyped):
        return False
    if hooks.is_shared(traits):
        return payload["hook_event_name"] == "SessionStart" and payload.get("source") != "resume"
    return payload["hook_event_name"] in ("SessionStart", "UserPromptSubmit", "PostToolUse")


def _is_queued_for(session: Session) -> bool:
    """Only idle sessions: a busy one gets hook context, which the guardian doesn't take for the person."""
    return session.activity is Activity.IDLE and session.traits.attended is not False


def _program_of(session: Session) -> str | None:
    """The executable that runs the session. After a hub restart we may have no PATH that finds it."""
    with contextlib.suppress(psutil.Error):
        return psutil.Process(session.traits.pid).exe() if session.traits.pid else None
    return None
