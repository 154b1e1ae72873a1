"""Finding the JSON object in a model's reply, which may have prose around it."""

import json
import re
from typing import Any

MAX_REPORT_CHARS = 2_000_000
_OBJECT_START = re.compile(r'\{\s*"')
_MAX_BROKEN_OBJECTS = 200  # each costs a pass over the reply


class BadReport(ValueError):
    """Its message is shown to the person and, once, to the reviewer."""


def check_length(text: str) -> None:
    if len(text) > MAX_REPORT_CHARS:
        raise BadReport(f"it is over {MAX_REPORT_CHARS:,} characters long")


def last_json_object(reply: str) -> dict[str, Any]:
    """A broken object after a whole one wins, so that an example never stands in for a cut-off report."""
    check_length(reply)
    decoder = json.JSONDecoder(strict=False)
    found: dict[str, Any] | None = None
    position = broken = 0
    while broken < _MAX_BROKEN_OBJECTS and (start := _OBJECT_START.search(reply, position)):
        try:
            found, position = decoder.raw_decode(reply, start.start())
        except (ValueError, RecursionError) as error:
            found, broken = None, broken + 1
            position = max(start.end(), getattr(error, "pos", len(reply)))
    if found is not None:
        return found
    if broken:
        raise BadReport("its JSON is cut off or malformed")
    raise BadReport("it holds no JSON object" if reply.strip() else "it is empty")
