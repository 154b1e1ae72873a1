"""File contents, compressed. A version is stored against an earlier one, so an edit costs about its size."""

import sqlite3

import zstandard

_WORTH_A_BASE_BYTES = 4096


class ContentStore:
    """A delta's base is always stored in full, so reading never follows a chain."""

    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db
        self.fresh_bytes = 0
        self._compressor = zstandard.ZstdCompressor(level=1)
        self._decompressor = zstandard.ZstdDecompressor()

    def put(self, digest: str, data: bytes, earlier: str) -> None:
        """`earlier` is the digest of the file's last version."""
        if self._base_for(digest):
            return
        base = self._base_for(earlier) if len(data) > _WORTH_A_BASE_BYTES else None
        packed = base and self._against(base, data)
        values = (digest, base, packed) if packed else (digest, None, self._compressor.compress(data))
        self._db.execute("INSERT INTO contents VALUES (?, ?, ?)", values)
        self.fresh_bytes += len(values[2])

    def size(self, digest: str) -> int:
        query = "SELECT length(data) FROM contents WHERE digest = ?"
        return next((size for (size,) in self._db.execute(query, (digest,))), 0)

    def get(self, digest: str) -> bytes:
        query = "SELECT base, data FROM contents WHERE digest = ?"
        base, packed = self._db.execute(query, (digest,)).fetchone()
        if base:
            return zstandard.ZstdDecompressor(dict_data=_dictionary(self.get(base))).decompress(packed)
        return self._decompressor.decompress(packed)

    def drop_unused(self) -> None:
        used = "SELECT digest FROM steps"
        bases = f"SELECT base FROM contents WHERE base NOT NULL AND digest IN ({used})"
        self._db.execute(f"DELETE FROM contents WHERE digest NOT IN ({used} UNION {bases})")

    def _against(self, base: str, data: bytes) -> bytes | None:
        """A delta, or None if the two differ so much that this version should be stored in full."""
        whole = self.get(base)
        # The match table must be large enough to reach all of the base.
        reach = min(max(len(whole).bit_length() - 1, 10), 22)
        settings = zstandard.ZstdCompressionParameters.from_level(
            1, window_log=24, hash_log=reach, source_size=len(data), dict_size=len(whole)
        )
        compressor = zstandard.ZstdCompressor(dict_data=_dictionary(whole), compression_params=settings)
        packed = compressor.compress(data)
        return packed if len(packed) < len(data) / 16 else None

    def _base_for(self, digest: str) -> str | None:
        """The digest of its base, or its own if it is stored in full. None if it isn't stored."""
        query = "SELECT coalesce(base, digest) FROM contents WHERE digest = ?"
        return next((base for (base,) in self._db.execute(query, (digest,))), None)


def _dictionary(data: bytes) -> zstandard.ZstdCompressionDict:
    return zstandard.ZstdCompressionDict(data, dict_type=zstandard.DICT_TYPE_RAWCONTENT)
