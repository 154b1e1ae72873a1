"""Digests of files that we only name. The same content has the same digest on disk and in a commit."""

import functools
import hashlib
import io
import os
import re
from typing import IO

from handoff_review.changes.model.encoding import is_binary
from handoff_review.changes.model.versions import EXECUTABLE, MAX_FILE_BYTES, REGULAR, SYMLINK
from handoff_review.workspace.files.disk import DiskReader, is_settled, open_unfollowed

DELETED = "deleted"
MAX_HASHED_BYTES = 128 * 1024 * 1024  # a larger file goes by its time and size, or by its id in git
LFS_POINTER = re.compile(rb"version https://git-lfs\S+\noid sha256:([0-9a-f]{64})\nsize \d+\n")


def content_digest(file: IO[bytes]) -> str:
    start = file.read(MAX_FILE_BYTES)
    if pointer := LFS_POINTER.fullmatch(start):
        return pointer[1].decode()[:32]  # the same hash, of the content that it stands for
    is_small_text = len(start) < MAX_FILE_BYTES and not is_binary(start)
    digest = hashlib.sha256(start.replace(b"\r\n", b"\n") if is_small_text else start)  # for autocrlf
    while chunk := file.read(1024 * 1024):
        digest.update(chunk)
    return digest.hexdigest()[:32]


def with_mode(mode: int, digest: str) -> str:
    return f"{mode:o}:{digest}"


def disk_digest(root: str, path: str) -> str:
    """For a file that hasn't changed since it was last hashed, this reads no content."""
    stamp = DiskReader(root).stamp(path)
    return (_hash_file if is_settled(stamp) else _hash_file.__wrapped__)(f"{root}/{path}", stamp)


@functools.lru_cache(4096)
def _hash_file(full: str, stamp: str) -> str:
    if not stamp or not (os.path.islink(full) or os.path.isfile(full)):
        return DELETED
    try:
        if os.path.islink(full):
            return with_mode(SYMLINK, content_digest(io.BytesIO(os.fsencode(os.readlink(full)))))
        with open_unfollowed(full) as file:
            status = os.fstat(file.fileno())
            is_huge = status.st_size > MAX_HASHED_BYTES
            digest = f"{status.st_mtime_ns}:{status.st_size}" if is_huge else content_digest(file)
        return with_mode(EXECUTABLE if status.st_mode & 0o100 else REGULAR, digest)
    except OSError:
        return stamp.rstrip("?")
