"""The author side of an agent that loads our plugin. `plugin_link.mjs` is the other end."""

import asyncio
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from typing import ClassVar

from handoff_review.agents.interface import Author, Contact, Env, Handover, HookAnswer, Observation, Payload
from handoff_review.agents.shared.questions import answered
from handoff_review.agents.shared.tool_calls import shell_command
from handoff_review.sessions.model import events
from handoff_review.sessions.model.events import CallKind, Event
from handoff_review.sessions.model.session import Traits
from handoff_review.text.i18n import _

EVENTS = (
    *("ping", "start", "context", "traits", "prompt", "plan", "answers"),
    *("call", "waiting", "result", "turn", "command", "end"),
)
OUR_TOOLS = ("review_items", "handoff", "request_review")
_CONTEXT_ROOM = 100_000
_NOTICE_SECONDS = 5


class PluginAuthor(Author):
    reading_tools: ClassVar[tuple[str, ...]]
    waiting_tools: ClassVar[tuple[str, ...]]

    @abstractmethod
    def edited_paths(self, tool: str, arguments: Payload, cwd: str) -> tuple[str, ...]:
        """Absolute. Empty for a tool that isn't an editor."""

    @abstractmethod
    def address(self, env: Env) -> dict[str, str]:
        """Where the agent stores its sessions."""

    @classmethod
    def unawaited_tools(cls) -> list[str]:
        """Tools that change no file, which the plugin lets run without waiting for the hub."""
        return [*cls.reading_tools, *cls.waiting_tools, *OUR_TOOLS]

    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        return Observation(
            payload.get("session", ""),
            payload.get("cwd", ""),
            tuple(self.translate(payload)),
            self.traits(payload, env),
            context_room=_CONTEXT_ROOM if payload["kind"] == "context" else 0,
        )

    def traits(self, payload: Payload, env: Env) -> Traits:
        return Traits(**payload.get("traits", {}), address=self.address(env))

    def translate(self, payload: Payload) -> Iterable[Event]:
        yield from self._course(payload)
        match payload["kind"]:
            case "start" if payload.get("from"):
                yield events.Continued(payload["from"], payload.get("parent"))
            case "plan":
                yield events.PlanningEnded(payload["text"])
            case "answers":
                yield from answered(payload["questions"], payload["answers"])

    def _course(self, payload: Payload) -> Iterable[Event]:
        """Starts, turns and calls."""
        match payload["kind"]:
            case "start":
                yield events.SessionStarted(payload["resumed"])
            case "context" if payload.get("resumed"):
                yield events.SessionStarted(resumed=True)
            case "end":
                yield events.SessionEnded()
            case "prompt":
                yield events.Prompted(payload["text"], payload["byPerson"])
            case "call":
                yield self._call_started(payload)
            case "waiting":
                yield events.CallWaiting(payload["call"], payload["waiting"])
            case "result":
                succeeded = not payload.get("failed") and payload.get("exitCode", 0) == 0
                yield events.CallEnded(
                    payload["call"], succeeded, payload.get("output") or "", payload.get("ran")
                )
            case "turn":
                yield events.TurnEnded(payload["reply"], payload.get("interrupted", False))
            case "command":
                yield events.CommandTyped(payload["words"])

    def _call_started(self, payload: Payload) -> events.CallStarted:
        call, tool, given = payload["call"], payload["tool"], payload.get("arguments")
        arguments = given if isinstance(given, Mapping) else {}
        if tool in self.unawaited_tools():
            return events.CallStarted(
                call, tool, CallKind.READ if tool in self.reading_tools else CallKind.WAIT
            )
        if paths := self.edited_paths(tool, arguments, payload["cwd"]):
            return events.CallStarted(call, tool, CallKind.EDIT, paths)
        return events.CallStarted(call, tool, CallKind.COMMAND, command=shell_command(tool, arguments))

    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        return {"context": "\n\n".join(answer.context), "output": answer.command_output}

    async def deliver(self, contact: Contact, text: str) -> Handover:
        return await hand_over(contact, text)

    async def notify(self, contact: Contact, text: str) -> bool:
        try:
            reply = await asyncio.wait_for(request(contact, "notify", text=text), _NOTICE_SECONDS)
        except (ConnectionError, TimeoutError):
            return False
        return bool(reply.get("done"))


async def request(contact: Contact, kind: str, **fields: object) -> Payload:
    """Send the plugin a request. The reply is empty if it isn't connected or lacks the session."""
    if contact.link is None:
        return {}
    return await contact.link.request({"kind": kind, "session": contact.session.id, **fields})


def unreachable() -> Handover:
    return Handover(False, _("The session isn't connected. It gets this when you open it or type in it."))


async def hand_over(contact: Contact, text: str, *, waiting_for: str = "") -> Handover:
    """Deliver text. With `waiting_for`, it waits for the next prompt instead of waking the session."""
    try:
        # Ping first: if that fails, the text certainly wasn't sent and can safely be retried.
        if not (await request(contact, "ping")).get("done"):
            return unreachable()
    except ConnectionError:
        return unreachable()
    reply = await request(contact, "deliver", text=text, wake=not waiting_for)
    return Handover(True, waiting_for) if reply.get("done") else unreachable()
