"""From one agent's payload to the answer in that agent's format."""

from typing import Any

from handoff_review.agents import registry
from handoff_review.agents.interface import Link, Observation, Payload
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.json_lines import parse_row
from handoff_review.commands import slash
from handoff_review.commands.application import Application
from handoff_review.connection import Connection
from handoff_review.hook.checking import checked, malformed
from handoff_review.hook.missed import unanswerable
from handoff_review.runtime.faults import BadEvent
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.events import CommandTyped


class Receiver:
    def __init__(self, app: Application, connection: Connection) -> None:
        name = connection.arguments[0] if connection.arguments else ""
        if name not in registry.names():
            raise BadEvent(f"{name!r} is none of {', '.join(registry.names())}")
        self.app = app
        self._agent = registry.load(name)
        self._connection = connection

    def decode(self, data: bytes) -> dict[str, Any]:
        if (message := parse_row(data)) is None:
            self.note_unreadable()
            raise malformed(self._agent.name, "it isn't a JSON object")
        return message

    def note_unreadable(self, name: object = "") -> None:
        unknown_shapes.note(self._agent.title, "event", name)

    async def receive(
        self, payload: Payload, *, at: float | None = None, late: bool = False, link: Link | None = None
    ) -> Payload | None:
        name = payload.get("hook_event_name") or payload.get("kind")
        try:
            observation = self._observe(payload)
        except BadEvent:
            self.note_unreadable(name)
            raise
        unknown_shapes.note_unless_among(self._agent.events, self._agent.title, "event", name)
        if observation is None:
            return None
        observation = unanswerable(observation) if late else observation
        answer = await self.app.intake.take(
            self._agent, observation, env=self._connection.env, link=link, at=at, late=late
        )
        for event in observation.events:
            if isinstance(event, CommandTyped):
                caller = Caller("slash", observation.cwd, self._connection.env, session=observation.session)
                answer.command_output = await slash.run(self.app, caller, event.words)
        if observation.shows_notices:
            answer.notices += await self.app.notifier.take_waiting(observation.session)
        return self._agent.author.format_answer(payload, answer)

    def _observe(self, payload: Payload) -> Observation | None:
        agent, connection = self._agent, self._connection
        try:
            observation = agent.author.parse(payload, connection.env, connection.parent_pid)
        except KeyError as missing:
            raise malformed(agent.name, f"it lacks {missing}") from None
        except (AttributeError, TypeError, ValueError):
            raise malformed(agent.name, "a field has the wrong type") from None
        return observation and checked(agent.name, observation)
