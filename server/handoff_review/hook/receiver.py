"""From one agent's payload to the answer in that agent's format."""

import json
from typing import Any

from handoff_review.agents import registry
from handoff_review.agents.interface import Link, Payload
from handoff_review.app.services import App
from handoff_review.app.sessions.intake import Intake
from handoff_review.connection import Connection
from handoff_review.core.refusal import Code, Refusal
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
            raise Refusal(Code.INVALID, f"{self._agent.name} sent something that isn't a JSON object", "")
        return message

    async def receive(
        self, payload: Payload, *, at: float | None = None, late: bool = False, link: Link | None = None
    ) -> Payload | None:
        author, env = self._agent.author, self._connection.env
        observation = author.parse(payload, env, self._connection.parent_pid)
        if observation is None:
            return None
        answer = await self.app.service(Intake).take(
            self._agent,
            unanswerable(observation) if late else observation,
            env=env,
            link=link,
            at=at,
            late=late,
        )
        return author.format_answer(payload, answer)
