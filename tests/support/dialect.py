"""Model requests and replies apart from any wire format, and what a format must provide."""

import json
import time
import uuid
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

# What each reply claims to have cost.
INPUT_TOKENS = 120
OUTPUT_TOKENS = 30


@dataclass(frozen=True)
class Message:
    role: str  # "system", "user", "assistant", or "tool" for a tool's result
    text: str


@dataclass
class Request:
    path: str
    headers: dict[str, str]  # names in lower case
    body: Any
    messages: list[Message] = field(default_factory=list)
    tools: list[str] = field(default_factory=list)
    model: str = ""
    agent: str = ""
    role: str = ""
    at: float = field(default_factory=time.monotonic)

    @property
    def text(self) -> str:
        """All that the model can read."""
        return "\n".join(message.text for message in self.messages)

    @property
    def news(self) -> str:
        """What was added since the model last spoke: a prompt, or tools' results."""
        roles = [message.role for message in self.messages]
        start = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
        return "\n".join(message.text for message in self.messages[start:])

    @property
    def results(self) -> list[str]:
        return [message.text for message in self.messages if message.role == "tool"]

    def __repr__(self) -> str:
        return f"<{self.agent} {self.role}: {self.news[-400:]!r}>"


@dataclass(frozen=True)
class ToolCall:
    name: str
    arguments: Any
    id: str = field(default_factory=lambda: f"call_{uuid.uuid4().hex[:20]}")
    extra: dict[str, Any] = field(default_factory=dict)  # for one dialect's own fields


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    reasoning: str = ""
    extra: dict[str, Any] = field(default_factory=dict)  # for one dialect's own fields


class Dialect(ABC):
    @abstractmethod
    def read(self, request: Request) -> bool:
        """Fill in `messages`, `tools` and `model`. False for a path that is no model call: it gets a 404."""

    @abstractmethod
    def stream(self, reply: Reply, request: Request) -> Iterator[bytes]:
        """The response, an event at a time."""

    def content_type(self, request: Request) -> str:
        return "text/event-stream"

    def error(self, status: int, message: str) -> Any:
        return {"error": {"message": message, "code": status}}


def server_event(data: Any, name: str | None = None) -> bytes:
    return ((f"event: {name}\n" if name else "") + f"data: {json.dumps(data)}\n\n").encode()
