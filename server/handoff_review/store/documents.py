"""A table of small objects, each one JSON row, read once and then served from memory."""

import sqlite3
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from functools import cached_property
from typing import Generic, Protocol, TypeVar

from pydantic import TypeAdapter


class Identified(Protocol):
    @property
    def id(self) -> str: ...


T = TypeVar("T", bound=Identified)


class Documents(Generic[T]):
    """Memory changes only after the commit, so it never shows what a crash would lose.

    Objects handed out are snapshots: change one only inside `editing`.
    """

    def __init__(self, database: sqlite3.Connection, table: str, shape: type[T]) -> None:
        self._database = database
        self._table = table
        self._shape = shape

    @cached_property
    def _codec(self) -> TypeAdapter[T]:
        return TypeAdapter(self._shape)

    @cached_property
    def _by_id(self) -> dict[str, T]:
        rows = self._database.execute(f"SELECT id, body FROM {self._table} ORDER BY rowid")
        return {key: self._codec.validate_json(body) for key, body in rows}

    def get(self, key: str) -> T | None:
        return self._by_id.get(key)

    def all(self) -> list[T]:
        """Oldest first."""
        return list(self._by_id.values())

    def put(self, *documents: T) -> None:
        with self.adding(*documents):
            pass

    @contextmanager
    def adding(self, *documents: T) -> Iterator[None]:
        """Stores these in the same commit as the next `put` or `editing` inside. Don't await inside."""
        known = self._by_id
        with self._database:
            self._database.executemany(
                f"INSERT INTO {self._table} VALUES (?, ?) ON CONFLICT DO UPDATE SET body = excluded.body",
                # A value of the wrong type would be stored with a warning, and then never read again.
                [(each.id, self._codec.dump_json(each, warnings="error").decode()) for each in documents],
            )
            yield
        known.update((document.id, document) for document in documents)

    @contextmanager
    def editing(self, key: str) -> Iterator[T]:
        """Yield a copy to change, and store it unless the block raises. Don't await inside."""
        (body,) = self._database.execute(f"SELECT body FROM {self._table} WHERE id = ?", (key,)).fetchone()
        document = self._codec.validate_json(body)
        yield document
        self.put(document)

    def delete(self, keys: Collection[str]) -> None:
        with self._database:
            self._database.executemany(f"DELETE FROM {self._table} WHERE id = ?", [(key,) for key in keys])
        for key in keys:
            self._by_id.pop(key, None)
