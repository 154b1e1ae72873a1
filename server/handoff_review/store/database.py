"""Opening a SQLite file: its format version, and what happens to one that we can't use."""

import logging
import sqlite3
import time
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

log = logging.getLogger(__name__)

_DAMAGED = {sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB}


def open_database(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    """Migration N upgrades format N to N + 1. A damaged file is set aside, and a newer one refused."""
    try:
        return _open(path, migrations)
    except sqlite3.DatabaseError as error:
        if not is_damage(error):
            raise
    set_aside(path)
    return _open(path, migrations)


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGED


def find_damage(path: Path) -> str | None:
    """Reads the whole file, and says what is wrong with it."""
    try:
        with closing(sqlite3.connect(read_only(path), uri=True)) as database:
            (said,) = database.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.DatabaseError as error:
        return str(error) if is_damage(error) else None
    return None if said == "ok" else str(said)


def read_only(path: Path) -> str:
    return f"{path.as_uri()}?mode=ro"


def set_aside(path: Path) -> Path:
    aside = f"{path}.damaged-{time.time_ns()}"
    for suffix in ("", "-wal", "-shm"):
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(aside + suffix)
    log.error("%s is damaged and was set aside as %s", path, aside)
    return Path(aside)


def _open(path: Path, migrations: Sequence[str]) -> sqlite3.Connection:
    connection = sqlite3.connect(path.as_uri(), uri=True)
    try:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        if version > len(migrations):
            raise Refusal(
                Code.INVALID,
                _("{path} was written by a newer Handoff Review (format {n}).", path=path, n=version),
                _("Upgrade Handoff Review. The file was left as it is."),
            )
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        for number, script in enumerate(migrations[version:], version + 1):
            connection.executescript(f"BEGIN; {script}; PRAGMA user_version = {number}; COMMIT;")
        connection.execute("SELECT count(*) FROM sqlite_schema")
    except BaseException:
        connection.close()
        raise
    return connection
