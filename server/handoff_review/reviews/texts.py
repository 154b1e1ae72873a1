"""Texts that reviews refer to by digest: file versions, briefs and diffs."""

import hashlib
import sqlite3
import zlib
from collections.abc import Mapping


def digest_of(text: str) -> str:
    return hashlib.blake2b(_encode(text), digest_size=16).hexdigest()


def _encode(text: str) -> bytes:
    return text.encode("utf-8", "surrogatepass")


class Packer:
    """Collects texts for `Texts.add`. It is the slow half, and may run in a thread."""

    def __init__(self) -> None:
        self.packed: dict[str, bytes] = {}

    def pack(self, text: str) -> str:
        digest = digest_of(text)
        self.packed[digest] = zlib.compress(_encode(text), 1)
        return digest

    def pack_optional(self, text: str | None) -> str | None:
        return None if text is None else self.pack(text)


class Texts:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def add(self, packed: Mapping[str, bytes]) -> None:
        with self._database:
            self._database.executemany("INSERT OR IGNORE INTO texts VALUES (?, ?)", packed.items())

    def get(self, digest: str) -> str:
        (body,) = self._database.execute("SELECT body FROM texts WHERE digest = ?", (digest,)).fetchone()
        return zlib.decompress(body).decode("utf-8", "surrogatepass")

    def get_optional(self, digest: str | None) -> str | None:
        return None if digest is None else self.get(digest)
