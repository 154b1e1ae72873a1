"""Files that are secret by their content: what `mv .env old` or `cp .env notes` leaves."""

import json
import os
import threading
from contextlib import suppress
from pathlib import Path

from handoff_review.changes.model.encoding import unwrap
from handoff_review.changes.model.versions import Hidden, Version
from handoff_review.files import write_atomically
from handoff_review.text.redaction.secret_files import is_code_or_template, is_renamed_env_file

_MIN_BYTES = 8  # anything shorter may be the same by chance
_MOST_DIGESTS = 20_000


class SecretCopies:
    """The hashes of the secret files that we have seen, and the copies found. Any thread may use it."""

    def __init__(self) -> None:
        self._file: Path | None = None
        self._written: dict[str, float] = {}  # by hash, when a secret file first had that content
        self._copies: set[str] = set()
        self._lock = threading.Lock()
        self._is_saved = True

    def keep_in(self, file: Path) -> None:
        self._file, self._written, self._copies = file, {}, set()
        with suppress(OSError, ValueError, KeyError, TypeError):
            stored = json.loads(file.read_bytes())
            self._written, self._copies = (
                dict(stored["hashes"]),
                set(filter(os.path.exists, stored["copies"])),
            )

    def judge(self, full: str, version: Version, status: os.stat_result) -> Version:
        """The version just read from `full`, without its content if that is secret. Learns from it too."""
        if version.hidden is Hidden.SECRET:
            self._learn(version.digest, status)
            return version
        # A template that the secret file was made from is older than it, and no copy.
        is_copy = status.st_ctime > self._written.get(version.digest, float("inf"))
        if full in self._copies and not is_code_or_template(full):
            is_copy = True  # an edit leaves the other lines secret
        is_copy = is_copy or is_renamed_env_file(full, unwrap(version.data or b"")[1])
        if is_copy != (full in self._copies):
            with self._lock:
                self._copies ^= {full}
                self._is_saved = False
            self.save()
        if not is_copy:
            return version
        self._learn(version.digest, status)
        return Version(version.path, version.mode, version.digest, Hidden.SECRET)

    def _learn(self, digest: str, status: os.stat_result) -> None:
        if status.st_size >= _MIN_BYTES and digest not in self._written:
            with self._lock:
                self._written[digest], self._is_saved = status.st_mtime, False

    def within(self, root: str) -> list[str]:
        with self._lock:
            return [path for path in self._copies if path.startswith(f"{root}/")]

    def save(self) -> None:
        with self._lock, suppress(OSError):  # on a full disk, they still hold while the hub lives
            if self._file and not self._is_saved:
                hashes = list(self._written.items())[-_MOST_DIGESTS:]
                write_atomically(
                    self._file, json.dumps({"hashes": hashes, "copies": [*self._copies]}).encode()
                )
                self._is_saved = True


# One for the process, so that no way of reading a file can miss it, whichever workspace it was copied from.
SECRET_COPIES = SecretCopies()
