"""One workspace's timeline on disk: file versions, the steps between them, and who was running."""

import json
import os
from collections.abc import Collection, Iterable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from handoff_review.changes.model.owners import Claim, RecordedCall
from handoff_review.changes.model.versions import Cause, CheckoutState, Hidden, HistoryStep, Version
from handoff_review.changes.storage.contents import ContentStore
from handoff_review.sessions.model.events import CallKind
from handoff_review.store.database import open_database

# Paths are bytes, as a name needn't be UTF-8.
_FORMATS = (
    """
    CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
    CREATE TABLE contents (digest TEXT PRIMARY KEY, base TEXT, data BLOB NOT NULL);
    CREATE TABLE files (id INTEGER PRIMARY KEY, step INTEGER NOT NULL, stamp TEXT NOT NULL);
    CREATE TABLE steps (
        id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER NOT NULL, at REAL NOT NULL, written REAL NOT NULL,
        cause TEXT NOT NULL, upstream TEXT,
        path BLOB NOT NULL, mode INTEGER NOT NULL, digest TEXT NOT NULL, hidden TEXT
    );
    CREATE INDEX steps_by_file ON steps (file);
    CREATE INDEX steps_by_time ON steps (at);
    CREATE INDEX steps_by_path ON steps (path);
    CREATE TABLE calls (
        id INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, open INTEGER NOT NULL, body TEXT NOT NULL
    );
    CREATE INDEX calls_by_session ON calls (session);
    CREATE TABLE claims (
        step INTEGER NOT NULL, call INTEGER NOT NULL, named INTEGER NOT NULL, PRIMARY KEY (step, call)
    ) WITHOUT ROWID;
    CREATE INDEX claims_by_call ON claims (call);
    CREATE TABLE arrivals (session TEXT PRIMARY KEY, at REAL NOT NULL);
    CREATE TABLE notes (
        session TEXT NOT NULL, path BLOB NOT NULL, kind TEXT NOT NULL, at REAL NOT NULL,
        PRIMARY KEY (session, path, kind)
    ) WITHOUT ROWID
    """,
    "ALTER TABLE steps ADD COLUMN head TEXT; ALTER TABLE steps ADD COLUMN branch BLOB",
    "ALTER TABLE steps ADD COLUMN agents_idle INTEGER NOT NULL DEFAULT 0",
)
_VERSION = "steps.path, mode, digest, hidden"
_CLAIMABLE = "cause IN ('baseline', 'write', 'discard', 'replay')"


@dataclass(slots=True)
class FollowedFile:
    """A file that we follow, under whatever name it has now."""

    id: int
    version: Version  # without its content
    stamp: str
    revision: int = 0  # in memory only: the generation in which its steps or their owners last changed
    written: float | None = None  # in memory only: its ctime at its last step
    during: frozenset[int] = frozenset()  # in memory only: the calls that were open then


class StoredWrite(NamedTuple):
    step: int
    file: int
    path: str
    at: float


class TimelineStore:
    """Use it from one thread. Nothing is durable until `commit`."""

    def __init__(self, path: Path) -> None:
        os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
        self._db = open_database(path, _FORMATS)
        self._contents = ContentStore(self._db)
        self.fresh_steps = 0  # added since the last `compact`

    def commit(self) -> None:
        self._db.commit()

    def close(self) -> None:
        self._db.close()

    def fact(self, name: str) -> Any:
        row = self._db.execute("SELECT value FROM facts WHERE name = ?", (name,)).fetchone()
        return row and json.loads(row[0])

    def set_fact(self, name: str, value: object) -> None:
        self._db.execute("REPLACE INTO facts VALUES (?, ?)", (name, json.dumps(value)))

    # Files and their steps.

    def files(self) -> list[FollowedFile]:
        query = f"SELECT files.id, stamp, {_VERSION} FROM files JOIN steps ON steps.id = step ORDER BY step"
        return [FollowedFile(row[0], _version(*row[2:]), row[1]) for row in self._db.execute(query)]

    def add_file(self, origin: Version, at: float) -> FollowedFile:
        file = FollowedFile(self._insert("INSERT INTO files (step, stamp) VALUES (0, '')"), origin, "")
        self.add_step(file, origin, Cause.ORIGIN, at, at, CheckoutState())
        return file

    def add_step(
        self,
        file: FollowedFile,
        version: Version,
        cause: Cause,
        at: float,
        written: float,
        checkout: CheckoutState,
        *,
        agents_idle: bool = False,
    ) -> int:
        self.fresh_steps += 1
        file.version = self.keep(version, like=file.version.digest)
        columns = os.fsencode(version.path), version.mode, version.digest, version.hidden
        head, branch, upstream = checkout
        query = "INSERT INTO steps VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"
        step = self._insert(
            query,
            file.id,
            at,
            written,
            cause,
            upstream,
            *columns,
            head,
            branch and os.fsencode(branch),
            agents_idle,
        )
        self._db.execute("UPDATE files SET step = ? WHERE id = ?", (step, file.id))
        return step

    def keep(self, version: Version, like: str = "") -> Version:
        """Store its content, and return the version without it. `like` is a similar version's digest."""
        if version.data is None:
            return version
        self._contents.put(version.digest, version.data, like)
        return version.with_data(None)

    def set_stamp(self, file: FollowedFile, stamp: str) -> None:
        if file.stamp != stamp:
            file.stamp = stamp
            self._db.execute("UPDATE files SET stamp = ? WHERE id = ?", (stamp, file.id))

    def set_cause(self, step: int, cause: Cause) -> None:
        """Correct a step's cause to one that no session can own, and drop its claims."""
        self._db.execute("UPDATE steps SET cause = ? WHERE id = ?", (cause, step))
        self._db.execute("DELETE FROM claims WHERE step = ?", (step,))

    def doubt_idleness(self) -> list[int]:
        """After a gap, any step may have been an agent's. Returns the files that this concerns."""
        files = [file for (file,) in self._db.execute("SELECT DISTINCT file FROM steps WHERE agents_idle")]
        self._db.execute("UPDATE steps SET agents_idle = 0 WHERE agents_idle")
        return files

    def drop_step(self, step: int) -> None:
        """A file's last step must be replaced at once."""
        self._db.execute("DELETE FROM steps WHERE id = ?", (step,))
        self._db.execute("DELETE FROM claims WHERE step = ?", (step,))

    def with_content(self, version: Version) -> Version:
        if version.data is not None or version.hidden or not version.exists:
            return version
        return version.with_data(self._contents.get(version.digest))

    def steps(self, file: int) -> list[HistoryStep]:
        query = (
            f"SELECT id, at, cause, head, branch, upstream, agents_idle, {_VERSION} FROM steps"
            " WHERE file = ? ORDER BY id"
        )
        return [
            HistoryStep(
                step,
                at,
                Cause(cause),
                _version(*columns),
                CheckoutState(head, branch and os.fsdecode(branch), upstream),
                bool(idle),
            )
            for step, at, cause, head, branch, upstream, idle, *columns in self._db.execute(query, (file,))
        ]

    def writes_since(self, at: float, written_after: float = -1) -> list[StoredWrite]:
        """Steps that a call could have made."""
        query = f"SELECT id, file, path, written FROM steps WHERE at > ? AND written > ? AND {_CLAIMABLE}"
        rows = self._db.execute(query, (at, written_after))
        return [StoredWrite(step, file, os.fsdecode(path), when) for step, file, path, when in rows]

    def files_unclaimed_since(self, at: float) -> list[int]:
        query = """SELECT DISTINCT file FROM steps WHERE at > :at AND written >= :at
                   AND cause IN ('write', 'discard') AND id NOT IN (SELECT step FROM claims)"""
        return [file for (file,) in self._db.execute(query, {"at": at})]

    def versions_at(self, at: float, stepped_since: float) -> dict[str, Version]:
        """By path, the files that existed at that time, among those with a step since the other."""
        query = f"""SELECT {_VERSION} FROM steps WHERE mode != 0 AND id IN (
                        SELECT max(id) FROM steps WHERE file IN (SELECT file FROM steps WHERE at > ?)
                        AND (min(at, written) <= ? OR cause = 'origin') GROUP BY file) ORDER BY id"""
        versions = (_version(*row) for row in self._db.execute(query, (stepped_since, at)))
        return {version.path: version for version in versions}

    def last_file_at(self, path: str) -> int | None:
        query = "SELECT file FROM steps WHERE path = ? AND mode != 0 ORDER BY id DESC LIMIT 1"
        row = self._db.execute(query, (os.fsencode(path),)).fetchone()
        return row[0] if row else None

    # Calls and their claims.

    def add_call(self, call: RecordedCall) -> None:
        call.id = self._insert("INSERT INTO calls VALUES (NULL, ?, 1, '')", call.session)
        self.save_call(call)

    def save_call(self, call: RecordedCall) -> None:
        row = call.ended is None, json.dumps(asdict(call)), call.id
        self._db.execute("UPDATE calls SET open = ?, body = ? WHERE id = ?", row)

    def drop_call(self, call: RecordedCall) -> None:
        self._db.execute("DELETE FROM calls WHERE id = ?", (call.id,))

    def open_calls(self) -> list[RecordedCall]:
        return [_call(body) for (body,) in self._db.execute("SELECT body FROM calls WHERE open")]

    def add_claims(self, claims: Iterable[tuple[int, int, bool]]) -> None:
        self._db.executemany("INSERT OR IGNORE INTO claims VALUES (?, ?, ?)", claims)

    def claims(self, file: int) -> dict[int, list[Claim]]:
        query = """SELECT step, body, named, written, path FROM steps JOIN claims ON step = steps.id
                   JOIN calls ON calls.id = call WHERE file = ?"""
        found: dict[int, list[Claim]] = {}
        for step, body, named, written, path in self._db.execute(query, (file,)):
            found.setdefault(step, []).append(Claim(_call(body), bool(named), written, os.fsdecode(path)))
        return found

    def files_claimed_by(self, call: RecordedCall) -> list[int]:
        query = "SELECT DISTINCT file FROM claims JOIN steps ON steps.id = step WHERE call = ?"
        return [file for (file,) in self._db.execute(query, (call.id,))]

    def files_of(self, session: str, since: float) -> list[int]:
        query = """SELECT DISTINCT file FROM calls JOIN claims ON call = calls.id
                   JOIN steps ON steps.id = step WHERE session = ? AND at > ?"""
        return [file for (file,) in self._db.execute(query, (session, since))]

    # Sessions.

    def arrivals(self) -> dict[str, float]:
        return dict(self._db.execute("SELECT session, at FROM arrivals"))

    def add_arrival(self, session: str, at: float) -> None:
        self._db.execute("INSERT OR IGNORE INTO arrivals VALUES (?, ?)", (session, at))

    def add_note(self, session: str, path: str, kind: str, at: float) -> None:
        self._db.execute("REPLACE INTO notes VALUES (?, ?, ?, ?)", (session, os.fsencode(path), kind, at))

    def notes(self, session: str, since: float) -> dict[tuple[str, str], float]:
        """When each was last made, by path and kind."""
        query = "SELECT path, kind, at FROM notes WHERE session = ? AND at > ?"
        return {(os.fsdecode(path), kind): at for path, kind, at in self._db.execute(query, (session, since))}

    def prune(self, keep: Collection[str]) -> None:
        """A file's history is kept from just before the first step that a kept session could ask about."""
        gone = "session NOT IN (SELECT value FROM json_each(:keep))"
        claimed = "SELECT file, min(step) AS first FROM claims JOIN steps ON steps.id = step"
        statements = f"""
            CREATE TEMP TABLE others AS
                {claimed} WHERE call IN (SELECT id FROM calls WHERE {gone}) GROUP BY file;
            UPDATE steps SET agents_idle = 0 WHERE id IN (SELECT step FROM claims);
            DELETE FROM claims WHERE call IN (SELECT id FROM calls WHERE {gone});
            DELETE FROM calls WHERE {gone};
            DELETE FROM notes WHERE {gone};
            DELETE FROM arrivals WHERE {gone};
            CREATE TEMP TABLE ours (file INTEGER PRIMARY KEY, first INTEGER);
            INSERT INTO ours {claimed} GROUP BY file;
            CREATE TEMP TABLE origins (file INTEGER PRIMARY KEY, step INTEGER);
            INSERT INTO origins SELECT file, max(id) FROM steps LEFT JOIN ours USING (file)
                WHERE (first IS NULL OR id < first)
                AND (at < (SELECT min(at) FROM arrivals) OR file IN (SELECT file FROM others)) GROUP BY file;
            DELETE FROM steps WHERE id < (SELECT step FROM origins WHERE origins.file = steps.file);
            UPDATE steps SET cause = 'origin' WHERE id IN (SELECT step FROM origins);
            DROP TABLE others; DROP TABLE ours; DROP TABLE origins
        """
        for statement in statements.split(";"):
            self._db.execute(statement, {"keep": json.dumps(list(keep))})
        self._contents.drop_unused()
        self._shrink()

    @property
    def fresh_bytes(self) -> int:
        """Stored since the last `compact`."""
        return self._contents.fresh_bytes

    def large_histories(self, since: float, least_bytes: int, most_steps: int) -> list[int]:
        """Files that changed after then, and have that many bytes besides their largest, or more steps."""
        query = """SELECT file FROM steps LEFT JOIN contents USING (digest)
                   WHERE file IN (SELECT file FROM steps WHERE at > ?) GROUP BY file
                   HAVING count(*) > 2 AND sum(length(data)) - max(length(data)) >= ? OR count(*) > ?"""
        return [file for (file,) in self._db.execute(query, (since, least_bytes, most_steps))]

    def stored_bytes(self, versions: Iterable[Version]) -> int:
        return sum(map(self._contents.size, {version.digest for version in versions}))

    def merge_steps(self, earlier: Iterable[int], last: int, cause: Cause, *, agents_idle: bool) -> None:
        """Make one step of several in a row."""
        for step in earlier:
            self.drop_step(step)
        self._db.execute(
            "UPDATE steps SET cause = ?, agents_idle = ? WHERE id = ?", (cause, agents_idle, last)
        )

    def compact(self, *, has_dropped: bool) -> None:
        self._contents.fresh_bytes = self.fresh_steps = 0
        if has_dropped:
            self._contents.drop_unused()
            self._shrink()

    def _shrink(self) -> None:
        self._db.commit()
        (free,), (pages,) = (
            self._db.execute(f"PRAGMA {n}").fetchone() for n in ("freelist_count", "page_count")
        )
        if free > pages / 4:
            self._db.execute("VACUUM")
        self._db.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    def _insert(self, query: str, *values: object) -> int:
        return self._db.execute(query, values).lastrowid or 0


def _version(path: bytes, mode: int, digest: str, hidden: str | None) -> Version:
    return Version(os.fsdecode(path), mode, digest, Hidden(hidden) if hidden else None)


def _call(body: str) -> RecordedCall:
    values = json.loads(body)
    return RecordedCall(**values | {"kind": CallKind(values["kind"])})
