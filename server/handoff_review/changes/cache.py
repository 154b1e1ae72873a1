"""A cache bounded by the weight of what it holds."""

from typing import Generic, TypeVar

K = TypeVar("K")
V = TypeVar("V")


class Cache(Generic[K, V]):
    """Drops the least recently put entries, but never the newest."""

    def __init__(self, capacity: int) -> None:
        self._room = capacity
        self._entries: dict[K, tuple[V, int]] = {}

    def get(self, key: K) -> V | None:
        return self._entries[key][0] if key in self._entries else None

    def put(self, key: K, value: V, weight: int) -> None:
        self.drop(key)
        while self._entries and self._room < weight:
            self.drop(next(iter(self._entries)))
        self._entries[key] = value, weight
        self._room -= weight

    def drop(self, key: K) -> None:
        if key in self._entries:
            self._room += self._entries.pop(key)[1]
