"""Gemini CLI as the author of the work under review. It can be reached only through its hooks' answers."""

import os
import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import replace
from pathlib import Path
from weakref import WeakValueDictionary

from handoff_review.agents.gemini import hooks, private_home, tools, transcript
from handoff_review.agents.gemini.home import NAME, TITLE, gemini_folder
from handoff_review.agents.gemini.hooks import Turn
from handoff_review.agents.interface import Author, Contact, Env, Handover, HookAnswer, Observation, Payload
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.hooks import hook_output
from handoff_review.agents.shared.json_lines import Row, Tail, read_rows, time_of
from handoff_review.sessions.model import events
from handoff_review.sessions.model.delivery import delivery_ids_in
from handoff_review.sessions.model.events import CallKind, Event
from handoff_review.sessions.model.session import PastSession, Session, Traits
from handoff_review.text.i18n import _

_ESCAPED = "In the text above, &lt; and &gt; stand for angle brackets."
_CANCELLED = "Request cancelled."


class GeminiAuthor(Author):
    def __init__(self) -> None:
        # An entry lives while its session is followed.
        self._turns: WeakValueDictionary[str, Turn] = WeakValueDictionary()

    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        return hooks.observe(payload, self._turns.get(payload["session_id"]) or Turn(), parent_pid)

    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        if answer.command_output is not None:
            # Stopping the turn instead would leave the command in the model's history.
            aside = _("(Gemini CLI calls this a failed request only because no model was asked.)")
            return {"decision": "deny", "reason": "\n".join([*answer.notices, answer.command_output, aside])}
        if any(re.search("[<>]", text) for text in answer.context):
            answer = replace(answer, context=[*answer.context, _ESCAPED])
        return hook_output(payload["hook_event_name"], answer)

    async def deliver(self, contact: Contact, text: str) -> Handover:
        return Handover(
            False, _("Gemini CLI can't be woken. It gets this with your next prompt or its next tool call.")
        )

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        session = contact.session
        if not session.traits.transcript:
            return None
        turn = self._turns[session.id] = Turn()
        tail = Tail.from_end(
            Path(session.traits.transcript), (_CANCELLED, "<hook_context>", "toolCalls", "summary")
        )
        return _follow(session, tail, turn)

    def has_received(self, contact: Contact, delivery: str) -> bool:
        path = contact.session.traits.transcript
        return bool(
            path and any(delivery in transcript.context_in(row) for row in read_rows(Path(path), delivery))
        )

    def was_deleted(self, contact: Contact) -> bool:
        path = contact.session.traits.transcript
        return bool(path and not os.path.exists(path))

    def projects_login(self, folder: Path, env: Env) -> Path | None:
        return private_home.projects_login(folder, env)

    def resume_command(self, session: Session) -> list[str]:
        return [NAME, "--resume", session.id]

    def history(self, env: Env) -> Iterator[PastSession]:
        return transcript.past_sessions(gemini_folder(env))


async def _follow(session: Session, tail: Tail, turn: Turn) -> AsyncIterator[Observation]:
    traits = session.traits
    async for row in tail.follow():
        with unknown_shapes.skipping(TITLE, "transcript"):
            happened = tuple(_events_in(row, turn))
            title, model = transcript.title_in(row) or traits.title, _writing_model(row) or traits.model
            if happened or (title, model) != (traits.title, traits.model):
                traits = Traits(title=title, model=model)
                yield Observation(session.id, "", happened, traits)


def _events_in(message: Row, turn: Turn) -> Iterator[Event]:
    yield from map(events.Delivered, delivery_ids_in(transcript.context_in(message)))
    # No hook fires for Esc or for a refused permission.
    cancelled = (message.get("type"), message.get("content")) == ("info", _CANCELLED)
    if cancelled and time_of(message) > turn.began:
        yield events.TurnEnded(interrupted=True)


def _writing_model(message: Row) -> str | None:
    """The model, if this message edits files. Gemini may pick one per prompt, and that one reviews."""
    calls = (tools.call_start("", call["name"], {}, "") for call in message.get("toolCalls", ()))
    return message.get("model") if any(call.kind is CallKind.EDIT for call in calls) else None
