"""A message on its way into a session."""

import re
import secrets
from dataclasses import dataclass
from typing import Literal

from handoff_review.text.markup import printable

_ID = re.compile(r"\bhandoff-[0-9a-f]{12}\b")


def new_delivery_id() -> str:
    return f"handoff-{secrets.token_hex(6)}"


def delivery_ids_in(text: str) -> list[str]:
    return _ID.findall(text)


@dataclass
class Delivery:
    id: str
    session: str
    view: str  # whose message it is: "reviews" or "items"
    subject: str  # the review's or batch's id
    body: str  # dropped once it is no longer queued
    created: float
    automatic: bool = False  # sent by `--auto`, so the agent must not take it for the person's words
    state: Literal["queued", "delivered", "withdrawn"] = "queued"
    handed_over: bool = False  # stored before sending, so that a crash can't cause a second send
    waiting_for: str = ""

    @property
    def text(self) -> str:
        return f"[Handoff Review, message {self.id}]\n{printable(self.body)}"

    @property
    def unsent(self) -> bool:
        return self.state == "queued" and not self.handed_over
