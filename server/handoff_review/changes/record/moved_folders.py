"""Recognising a workspace after its folder was renamed or moved."""

import os
import sqlite3
from collections.abc import Callable, Collection
from contextlib import closing, suppress
from pathlib import Path

from handoff_review.store.database import read_only
from handoff_review.workspace.files.disk import is_same, stamp

_MOST_COMPARED = 20


def earlier_name(workspace: str, known: Collection[str], database_of: Callable[[str], Path]) -> str | None:
    """The known workspace that is gone, and whose files are now here.

    Moving a folder leaves its files' inodes and change times as they were. No copy or clone has those.
    """
    for other in known:
        if not os.path.isdir(other) or os.path.realpath(other) == workspace:
            stamps = _stamps(database_of(other))
            if any(is_same(stamp(f"{workspace}/{os.fsdecode(path)}"), then) for path, then in stamps):
                return other
    return None


def _stamps(database: Path) -> list[tuple[bytes, str]]:
    query = "SELECT path, stamp FROM files JOIN steps ON steps.id = step WHERE mode AND stamp != ''"
    with suppress(sqlite3.Error), closing(sqlite3.connect(read_only(database), uri=True)) as connection:
        return connection.execute(f"{query} ORDER BY step DESC LIMIT {_MOST_COMPARED}").fetchall()
    return []
