"""The rejections that each repository remembers. They follow from the verdicts, so no command writes one."""

import json
import sqlite3
import time
from collections.abc import Collection

from pydantic import TypeAdapter

from handoff_review.reviews.model.repeats import Point, Rejection, only_adds_words
from handoff_review.reviews.model.review import CHECKS, PERSON, Finding, Review

_CODEC = TypeAdapter(Rejection)


class RejectionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def of(self, repository: str) -> list[Rejection]:
        """Oldest first."""
        query = "SELECT body FROM rejections WHERE json_extract(body, '$.repository') = ? ORDER BY rowid"
        return [_CODEC.validate_json(body) for (body,) in self._database.execute(query, (repository,))]

    def with_ids(self, ids: Collection[str]) -> list[Rejection]:
        query = "SELECT body FROM rejections WHERE id IN (SELECT value FROM json_each(?))"
        return [
            _CODEC.validate_json(body) for (body,) in self._database.execute(query, (json.dumps(list(ids)),))
        ]

    def has_any(self) -> bool:
        return bool(self._database.execute("SELECT 1 FROM rejections").fetchone())

    def forget(self, ids: Collection[str]) -> None:
        with self._database:
            self._delete(ids)

    def follow_verdicts(self, old: Review, new: Review) -> None:
        """Inside the caller's transaction. The person's newest verdict replaces what an older one left."""
        for was, now in zip(old.findings, new.findings, strict=False):
            if was is now or _decision(was) == _decision(now):
                continue
            key = f"{new.id}.{now.id}"
            self._delete([key])
            if now.verdict != "reject" or now.duplicate_of:
                standing = self.of(new.repository) if now.accepted or now.like_rejected else []
                self._delete([each.id for each in standing if _may_be_same(each.point, Point.of(now))])
            elif now.reviewer not in (CHECKS, PERSON):
                self.put(Rejection(key, new.repository, Point.of(now), now.note, time.time()))

    def put(self, rejection: Rejection) -> None:
        """Inside the caller's transaction."""
        self._database.execute(
            "INSERT INTO rejections VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
            (rejection.id, _CODEC.dump_json(rejection).decode()),
        )

    def _delete(self, ids: Collection[str]) -> None:
        self._database.executemany("DELETE FROM rejections WHERE id = ?", [(key,) for key in ids])


def _may_be_same(first: Point, second: Point) -> bool:
    """In doubt a rejection is forgotten: the person is then asked again, which hides nothing."""
    one, other = first.anchor, second.anchor
    is_apart = (
        one
        and other
        and one.version == other.version
        and (one.end_line < other.line or other.end_line < one.line)
    )
    return first.path == second.path and not is_apart and only_adds_words(first.title, second.title)


def _decision(finding: Finding) -> object:
    return finding.verdict, finding.duplicate_of, finding.auto_rejected, finding.note
