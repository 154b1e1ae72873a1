"""A cache for results that follow from a file's content."""

from collections.abc import Callable
from typing import Any, TypeVar

from cachetools import LRUCache

ENTRIES_PER_FILE = 8  # one file is compared with several bases, and may be in several worktrees

K = TypeVar("K")
V = TypeVar("V")


class FileCache(LRUCache[K, V]):
    """Keeps only each file's newest entries, or a long session would fill it with versions that are gone."""

    def __init__(self, max_size: int, size_of: Callable[[V], int], path_of: Callable[[Any], str]) -> None:
        super().__init__(max_size, size_of)
        self._path_of = path_of
        self._keys: dict[str, dict[K, None]] = {}

    def __setitem__(self, key: K, value: V) -> None:
        super().__setitem__(key, value)
        keys = self._keys.setdefault(self._path_of(key), {})
        keys[key] = None
        if len(keys) > ENTRIES_PER_FILE:
            del self[next(iter(keys))]

    def __delitem__(self, key: K) -> None:
        super().__delitem__(key)
        path = self._path_of(key)
        del self._keys[path][key]
        if not self._keys[path]:
            del self._keys[path]
