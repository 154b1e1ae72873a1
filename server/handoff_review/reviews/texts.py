"""Texts that reviews refer to by digest: file versions, briefs and diffs."""

import hashlib
import sqlite3
import zlib
from collections.abc import Mapping
from contextlib import suppress

from cachetools import LRUCache

_CACHED_CHARS = 8_000_000


def digest_of(text: str) -> str:
    return hashlib.blake2b(_encode(text), digest_size=16).hexdigest()


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


def unpack(packed: bytes) -> str:
    return zlib.decompress(packed).decode("utf-8", "surrogatepass")


class Packer:
    """Collects texts for `Texts.add`. It is the slow half, and may run in a thread."""

    def __init__(self) -> None:
        self._digests: dict[str, str] = {}

    def add(self, text: str) -> str:
        if text not in self._digests:
            self._digests[text] = digest_of(text)
        return self._digests[text]

    def add_optional(self, text: str | None) -> str | None:
        return None if text is None else self.add(text)

    def packed(self) -> dict[str, bytes]:
        return {digest: zlib.compress(_encode(text), 1) for text, digest in self._digests.items()}


class Texts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._recent: LRUCache[str, str] = LRUCache(_CACHED_CHARS, lambda text: len(text) + 200)

    def add(self, packed: Mapping[str, bytes]) -> None:
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", packed.items())

    def get(self, digest: str) -> str:
        if (text := self._recent.get(digest)) is None:
            text = unpack(self.get_packed(digest))
            with suppress(ValueError):  # larger than the whole cache
                self._recent[digest] = text
        return text

    def get_packed(self, digest: str) -> bytes:
        """For a thread to `unpack`, since only the event loop may use the database."""
        row = self._database.execute("SELECT body FROM texts WHERE digest = ?", (digest,)).fetchone()
        if row is None:
            raise KeyError(digest)
        return bytes(row[0])

    def find(self, digest: str) -> str | None:
        """None for a text that was lost with a damaged store."""
        with suppress(KeyError):
            return self.get(digest)
        return None

    def get_optional(self, digest: str | None) -> str | None:
        return None if digest is None else self.get(digest)
