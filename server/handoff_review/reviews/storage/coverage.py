"""The changes that models have reported on. They belong to the repository, and are never pruned."""

import json
import sqlite3
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

from handoff_review.changes.model.change_set import LeftOut
from handoff_review.reviews.model.review import Review, RoundFile, Snapshot, StoredFile

_RECENT_CHANGES = 200
_UNREAD = "text:"  # in `named_changes`, before the digest of a text that we have and didn't show


class ReviewedChange(NamedTuple):
    review: str
    at: float
    before: StoredFile
    after: StoredFile


class CoverageStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self.generation = 0  # grows with each addition

    def add(self, review: Review, snapshots: Iterable[Snapshot]) -> None:
        """Inside the caller's transaction."""
        for snapshot in snapshots:
            self.generation += 1
            lead = review.repository, review.id
            self._database.executemany(
                "INSERT OR IGNORE INTO reviewed_changes VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [
                    (*lead, snapshot.taken_at, *_columns(old), *_columns(f.result))
                    for f in snapshot.files
                    for old in _old_sides(f)
                ],
            )
            self._database.executemany(
                "INSERT OR IGNORE INTO named_changes VALUES (?, ?, ?, ?)",
                [
                    (*lead, each.path, each.digest)
                    for each in snapshot.left_out
                    if each.unseen_work and each.digest
                ]
                + [(*lead, f.path, _UNREAD + f.after) for f in snapshot.files if f.is_unread and f.after],
            )

    def of_paths(self, repository: str, paths: Collection[str]) -> dict[str, list[ReviewedChange]]:
        """By path, newest first."""
        found = defaultdict(list)
        condition = "AND path IN (SELECT value FROM json_each(?)) ORDER BY at DESC"
        for change in self._select(condition, repository, json.dumps(list(paths))):
            found[change.after.path].append(change)
        return dict(found)

    def recent(self, repository: str) -> list[ReviewedChange]:
        return self._select("ORDER BY at DESC LIMIT ?", repository, _RECENT_CHANGES)

    def has_any(self, repository: str) -> bool:
        query = " UNION ALL ".join(
            f"SELECT 1 FROM {table} WHERE repository = ?1" for table in ("reviewed_changes", "named_changes")
        )
        return bool(self._database.execute(query, (repository,)).fetchone())

    def told_of(self, repository: str, entry: LeftOut) -> set[str]:
        """The reviews whose models were told of this very change."""
        query = "SELECT review FROM named_changes WHERE repository = ? AND path = ? AND digest = ?"
        return {review for (review,) in self._database.execute(query, (repository, entry.path, entry.digest))}

    def unread(self, repository: str, paths: Collection[str]) -> dict[str, set[str]]:
        """By path, the digests of generated files' texts that count as reviewed and were only named."""
        query = (
            "SELECT path, digest FROM named_changes "
            "WHERE repository = ? AND path IN (SELECT value FROM json_each(?)) AND digest LIKE ? || '%'"
        )
        found = defaultdict(set)
        for path, digest in self._database.execute(query, (repository, json.dumps(list(paths)), _UNREAD)):
            found[path].add(digest.removeprefix(_UNREAD))
        return dict(found)

    def _select(self, rest: str, *values: Any) -> list[ReviewedChange]:
        rows = self._database.execute(f"SELECT * FROM reviewed_changes WHERE repository = ? {rest}", values)
        return [ReviewedChange(row[1], row[2], StoredFile(*row[3:6]), StoredFile(*row[6:])) for row in rows]


def _columns(file: StoredFile) -> tuple[str, int, str | None]:
    return file.path, file.mode, file.digest


def _old_sides(file: RoundFile) -> list[StoredFile]:
    """The whole change's, and the round's own, which becomes the base once the earlier work is pushed."""
    if file.before in (None, file.origin.digest):
        return [file.origin]
    return [file.origin, StoredFile(file.old_path or file.path, file.mode or file.origin.mode, file.before)]
