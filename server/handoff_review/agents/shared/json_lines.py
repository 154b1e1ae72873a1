"""Agents' transcripts: files of one JSON object a line, which grow while we read them."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from handoff_review.sessions.model.session import PastSession

Row = dict[str, Any]

POLL_SECONDS = 0.05
HISTORY_OUTPUT_CHARS = 10_000  # more than is kept in the end, so that redaction sees a whole secret
# What reading a row raises when a later version of the agent has changed its shape.
SHAPE_ERRORS = (LookupError, TypeError, ValueError, AttributeError)


def read_rows(path: Path, *holding: str) -> Iterator[Row]:
    """Lazily. With `holding`, lines that contain none of these strings are skipped unparsed."""
    return Tail(path, holding=holding).read()


def time_of(row: Row) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp()


def read_sessions(
    paths: Iterable[Path], read: Callable[[Path, float], PastSession | None]
) -> Iterator[PastSession]:
    """Newest first. A transcript in an unknown format is skipped, so that it doesn't hide the others."""
    for changed, path in newest_first(paths):
        with suppress(OSError, *SHAPE_ERRORS):
            if session := read(path, changed):
                yield session


def newest_first(paths: Iterable[Path]) -> list[tuple[float, Path]]:
    """Pairs of modification time and path."""
    dated = []
    for path in paths:
        with suppress(OSError):
            dated.append((path.stat().st_mtime, path))
    return sorted(dated, reverse=True)


class Tail:
    """Yields each complete line once. A missing file is empty, and lines that aren't objects are skipped."""

    def __init__(self, path: Path, offset: int = 0, holding: tuple[str, ...] = ()) -> None:
        self.path = path
        self.offset = offset
        self._holding = [text.encode() for text in holding]

    @classmethod
    def from_end(cls, path: Path, holding: tuple[str, ...] = ()) -> "Tail":
        return cls(path, _size(path), holding)

    @property
    def unread(self) -> int:
        """In bytes."""
        return max(_size(self.path) - self.offset, 0)

    def read(self) -> Iterator[Row]:
        """The rows added since the last call."""
        if not self.unread:
            return
        with suppress(OSError), self.path.open("rb") as file:
            file.seek(self.offset)
            for line in file:
                if not line.endswith(b"\n"):
                    return
                self.offset += len(line)
                wanted = not self._holding or any(text in line for text in self._holding)
                if wanted and (row := parse_row(line)):
                    yield row

    async def follow(self) -> AsyncIterator[Row]:
        """Runs until it is cancelled or closed. Reads off the event loop."""
        while True:
            if self.unread:
                for row in await asyncio.to_thread(list, self.read()):
                    yield row
            await asyncio.sleep(POLL_SECONDS)


def _size(path: Path) -> int:
    try:
        return path.stat().st_size
    except OSError:
        return 0


def parse_row(line: bytes) -> Row | None:
    """None for anything but a JSON object."""
    try:
        row = json.loads(line)
    except (ValueError, RecursionError):
        return None
    return row if isinstance(row, dict) else None
