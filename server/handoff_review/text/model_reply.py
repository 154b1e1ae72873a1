"""Finding the JSON object in a model's reply, which may have prose around it."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

MAX_REPORT_CHARS = 2_000_000
MALFORMED = "its JSON is cut off or malformed"
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_BROKEN_OBJECTS = 200  # each costs a pass over the reply


class BadReport(ValueError):
    """Its message is shown to the person and, once, to the reviewer."""


def check_length(text: str) -> None:
    if len(text) > MAX_REPORT_CHARS:
        raise BadReport(f"it is over {MAX_REPORT_CHARS:,} characters long")


class JsonObject(NamedTuple):
    start: int
    end: int
    value: dict[str, Any] | None  # None if it is cut off or malformed


def json_objects(reply: str) -> Iterator[JsonObject]:
    """At least one, in order. Those after a malformed one may be parts of it."""
    check_length(reply)
    if not _OBJECT_START.search(reply):
        raise BadReport("it holds no JSON object" if reply.strip() else "it is empty")
    decoder = json.JSONDecoder(strict=False, object_pairs_hook=_without_repeated_keys)
    position = broken = 0
    while broken < _MAX_BROKEN_OBJECTS and (start := _OBJECT_START.search(reply, position)):
        try:
            value, position = decoder.raw_decode(reply, start.start())
        except (ValueError, RecursionError) as error:
            value, broken = None, broken + 1
            position = max(start.end(), getattr(error, "pos", len(reply)))
        yield JsonObject(start.start(), position, value)


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if any(found[key] is not value and found[key] != value for key, value in pairs):
        raise ValueError("the second value would silently replace the first")
    return found


def last_json_object(reply: str) -> dict[str, Any]:
    """A broken object after a whole one wins, so that an example never stands in for a cut-off answer."""
    *_, last = json_objects(reply)
    if last.value is None:
        raise BadReport(MALFORMED)
    return last.value
