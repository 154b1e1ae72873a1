"""From one agent's payload to the answer in that agent's format."""

import json
from typing import Any

from handoff_review.agents import registry
from handoff_review.agents.interface import Link, Observation, Payload
from handoff_review.app.services import App
from handoff_review.app.sessions.intake import Intake
from handoff_review.connection import Connection
from handoff_review.core.refusal import Code, Refusal
from handoff_review.hook.checking import checked, malformed
from handoff_review.hook.missed import unanswerable


class Receiver:
    def __init__(self, app: App, connection: Connection) -> None:
        name = connection.arguments[0] if connection.arguments else ""
        if name not in registry.names():
            raise Refusal(Code.INVALID, f"{name!r} is none of {', '.join(registry.names())}", "")
        self.app = app
        self._agent = registry.load(name)
        self._connection = connection

    def decode(self, data: bytes) -> dict[str, Any]:
        try:
            message = json.loads(data)
        except (ValueError, RecursionError):
            message = None
        if not isinstance(message, dict):
            raise malformed(self._agent.name, "it isn't a JSON object")
        return message

    async def receive(
        self, payload: Payload, *, at: float | None = None, late: bool = False, link: Link | None = None
    ) -> Payload | None:
        observation = self._observe(payload)
        if observation is None:
            return None
        answer = await self.app.service(Intake).take(
            self._agent,
            unanswerable(observation) if late else observation,
            env=self._connection.env,
            link=link,
            at=at,
            late=late,
        )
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
