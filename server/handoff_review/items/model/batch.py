"""A batch of an agent's proposals."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import count

from handoff_review.refusal import Code, Refusal
from handoff_review.text.markup import one_line, well_formed
from handoff_review.text.redaction import find_secrets, redact

MAX_ITEMS = 1000
MAX_CHARS = 1_000_000  # in all of a batch's text
MAX_ID_CHARS = 200


class Decision(StrEnum):
    PENDING = "pending"
    ACCEPT = "accept"
    REJECT = "reject"
    EDIT = "edit"


@dataclass(frozen=True)
class Item:
    id: str
    title: str
    detail: str = ""


@dataclass(frozen=True)
class Verdict:
    id: str
    decision: Decision = Decision.PENDING
    final_title: str | None = None
    final_detail: str | None = None
    annotation: str | None = None

    def decided(self, decision: Decision, note: str | None) -> "Verdict":
        """A new note goes below the one that is there."""
        notes = (
            [self.annotation] if f"\n{note}\n" in f"\n{self.annotation or ''}\n" else [self.annotation, note]
        )
        return replace(self, decision=decision, annotation="\n".join(filter(None, notes)) or None)


class BatchState(StrEnum):
    WAITING = "waiting"
    SETTLED = "settled"
    DISMISSED = "dismissed"


@dataclass
class Batch:
    id: str
    title: str
    items: tuple[Item, ...]
    key: str  # identifies the tool call, which the relay repeats if the hub dies
    session: str | None
    repository: str
    created: float
    call: str | None = None  # the agent's own id for that call
    state: BatchState = BatchState.WAITING
    verdicts: tuple[Verdict, ...] = ()  # in the items' order, once settled
    closed: float | None = None
    released: bool = False  # the tool call ended without the verdicts
    answered: bool = False  # the tool call returned the verdicts
    delivery: str | None = None  # the id of the message that carries the verdicts instead

    @property
    def waiting(self) -> bool:
        return self.state is BatchState.WAITING

    @property
    def owed(self) -> bool:
        """Whether there are verdicts that neither the tool call nor a message has taken to the session."""
        return (
            self.state is BatchState.SETTLED
            and bool(self.session)
            and not self.answered
            and not self.delivery
        )

    @property
    def outcome(self) -> tuple[Verdict, ...]:
        return self.verdicts or tuple(Verdict(item.id) for item in self.items)


def sanitized(text: str) -> str:
    """Text as we store and send it."""
    return redact(well_formed(text))


def title_of(given: str) -> str:
    return one_line(sanitized(given[:10_000]))


def check_size(items: int, chars: int = 0) -> None:
    if items > MAX_ITEMS or chars > MAX_CHARS:
        raise Refusal(
            Code.TOO_LARGE,
            f"A batch holds at most {MAX_ITEMS:,} items and {MAX_CHARS:,} characters.",
            "Split it into several calls.",
        )


def proposals(given: Sequence[Item]) -> tuple[Item, ...]:
    """Validate a model's items and give each an id. The refusals are worded for that model."""
    check_size(len(given), sum(len(item.title) + len(item.detail) for item in given))
    given = [replace(item, id=well_formed(item.id).strip()) for item in given]
    taken: set[str] = set()
    for number, item in enumerate(given, 1):
        if fault := _fault(item, taken):
            raise Refusal(Code.INVALID, f"Item {number} {fault}.", "Correct it and call again.")
        taken.add(item.id)
    items = []
    for number, item in enumerate(given, 1):
        name = item.id or next(free for n in count(number) if (free := f"item-{n}") not in taken)
        taken.add(name)
        items.append(Item(name, sanitized(item.title), sanitized(item.detail)))
    return tuple(items)


def _fault(item: Item, taken: set[str]) -> str | None:
    if not item.title.strip():
        return "has no title"
    if len(item.id) > MAX_ID_CHARS:
        return f"has an id of over {MAX_ID_CHARS} characters"
    if any(secret.certain for secret in find_secrets(item.id)):
        return "has a secret as its id"
    return f"repeats the id {item.id!r}" if item.id and item.id in taken else None
