"""What we have left on disk, and who can read it."""

import contextlib
import sqlite3
import stat
import zlib
from collections.abc import Iterator
from pathlib import Path

import zstandard


def exposed_in(folder: Path) -> set[Path]:
    """The files that another user could read if the folder itself let them in."""
    exposed = set()
    for path in folder.iterdir():
        with contextlib.suppress(FileNotFoundError):
            if path.stat().st_mode & (stat.S_IRWXG | stat.S_IRWXO):
                exposed |= exposed_in(path) if path.is_dir() else {path}
    return exposed


def kept_in(*folders: Path) -> Iterator[tuple[str, str]]:
    """Each file's bytes by its path, and each compressed value in a database as well."""
    for file in [path for folder in folders for path in folder.rglob("*") if path.is_file()]:
        with contextlib.suppress(FileNotFoundError):
            data = file.read_bytes()
            yield str(file), data.decode(errors="replace")
            if data.startswith(b"SQLite format"):
                yield from ((str(file), blob.decode(errors="replace")) for blob in _unpacked(file))


def _unpacked(file: Path) -> Iterator[bytes]:
    with contextlib.closing(sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True)) as database:
        for (table,) in database.execute("SELECT name FROM sqlite_master WHERE type = 'table'").fetchall():
            values = [value for row in database.execute(f"SELECT * FROM {table}") for value in row]
            for blob in (value for value in values if isinstance(value, bytes)):
                with contextlib.suppress(zlib.error):
                    yield zlib.decompress(blob)
                with contextlib.suppress(zstandard.ZstdError):
                    yield zstandard.decompress(blob)
