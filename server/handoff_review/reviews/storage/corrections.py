"""The paths that the person has counted in or out with `include` and `exclude`."""

import sqlite3
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

from handoff_review.store.documents import Documents


@dataclass(frozen=True)
class Correction:
    id: str  # a session's id, or the repository's path for what holds for all of it
    repository: str
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()


class CorrectionStore:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._stored = Documents(database, "corrections", Correction)

    def included(self, session: str | None) -> tuple[str, ...]:
        own = self._stored.get(session or "")
        return own.include if own else ()

    def excluded(self, repository: str, session: str | None) -> tuple[str, ...]:
        """For a session's changes. With no session, for a range, which may hold anyone's."""
        return tuple(
            dict.fromkeys(path for each in self._applying(repository, session) for path in each.exclude)
        )

    def include(self, repository: str, session: str, paths: Sequence[str]) -> None:
        own = self._stored.get(session) or Correction(session, repository)
        self._stored.put(replace(own, include=_joined(own.include, paths)))

    def let_back_in(self, repository: str, session: str | None, paths: Sequence[str]) -> None:
        applying = self._applying(repository, session)
        self._stored.put(*(replace(each, exclude=_without(each.exclude, paths)) for each in applying))

    def exclude(self, repository: str, session: str | None, paths: Sequence[str]) -> None:
        """An included path is only taken out again. With no session, the rest hold for the repository."""
        applying, key = self._applying(repository, session), session or repository
        included = {path for each in applying for path in each.include}
        changed = {each.id: replace(each, include=_without(each.include, paths)) for each in applying}
        own = changed.get(key) or Correction(key, repository)
        changed[key] = replace(own, exclude=_joined(own.exclude, _without(paths, included)))
        self._stored.put(*changed.values())

    def _applying(self, repository: str, session: str | None) -> list[Correction]:
        if session:
            return list(filter(None, map(self._stored.get, (repository, session))))
        return [each for each in self._stored.all() if each.repository == repository]


def _without(paths: Sequence[str], unwanted: Collection[str]) -> tuple[str, ...]:
    return tuple(path for path in paths if path not in unwanted)


def _joined(first: Sequence[str], second: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys((*first, *second)))
