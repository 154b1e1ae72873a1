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
                like = now.like if now.like and "." in now.like else f"{new.id}.{now.like}"
                overruled = self.with_ids([like]) if now.like_rejected else []
                title = Point.of(now).title
                self._delete([each.id for each in overruled if only_adds_words(each.point.title, title)])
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


def _decision(finding: Finding) -> object:
    return finding.verdict, finding.duplicate_of, finding.auto_rejected, finding.note
