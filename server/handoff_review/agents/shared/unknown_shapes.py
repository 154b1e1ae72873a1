"""Counting what agents send in shapes that we don't know, for `doctor`. Only names are kept."""

import asyncio
import json
import re
import threading
import time
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from handoff_review import places
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.files import write_atomically

Source = Literal["event", "reply", "transcript"]

KEPT_DAYS = 7
_MOST_KINDS = 100
_NAME = re.compile(r"[A-Za-z][A-Za-z_./-]{0,39}")


class Shape(NamedTuple):
    agent: str  # its title
    source: Source
    name: str  # empty if a known kind had the wrong fields


class Sightings(NamedTuple):
    times: int
    last: float


_lock, _saving = threading.Lock(), threading.Lock()
_unsaved: dict[Shape, Sightings] = {}


def note(agent: str, source: Source, name: object = "") -> None:
    shape = Shape(agent, source, name if isinstance(name, str) and _NAME.fullmatch(name) else "")
    with _lock:
        _add(_unsaved, shape, Sightings(1, time.time()))


def note_unless_among(known: Collection[str], agent: str, source: Source, name: object) -> None:
    if not (isinstance(name, str) and name in known):
        note(agent, source, name)


@contextmanager
def skipping(agent: str, source: Source) -> Iterator[None]:
    """Go on after a message that can't be read, and count it."""
    try:
        yield
    except SHAPE_ERRORS:
        note(agent, source)


def saved() -> dict[Shape, Sightings]:
    """Those seen lately. They are in a file because the hub exits when it is idle."""
    with suppress(OSError, *SHAPE_ERRORS):
        rows = json.loads(_file().read_bytes())
        since = time.time() - KEPT_DAYS * 86400
        return {Shape(*shape): Sightings(times, last) for shape, (times, last) in rows if last > since}
    return {}


async def save() -> None:
    if _unsaved:
        await asyncio.to_thread(_save)


def _save() -> None:
    with _saving:
        seen = saved()
        with _lock:
            while _unsaved:
                _add(seen, *_unsaved.popitem())
        write_atomically(_file(), json.dumps(list(seen.items())).encode())


def _add(seen: dict[Shape, Sightings], shape: Shape, more: Sightings) -> None:
    if shape not in seen and len(seen) >= _MOST_KINDS:
        shape = shape._replace(name="")
    seen[shape] = Sightings(more.times + (seen[shape].times if shape in seen else 0), more.last)


def _file() -> Path:
    return Path(places.state_folder(), "unknown-shapes.json")
