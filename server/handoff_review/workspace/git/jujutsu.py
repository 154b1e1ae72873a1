"""What jj has done to a checkout that it shares with git.

Git's reflog shows only that HEAD moved. jj's operation log has each state of the working copy, as a git
commit. We read its files, as `jj` itself may write, and needn't be on the hub's PATH.
"""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from handoff_review.changes.model.git_moves import MAX_TRANSITIONS, Operation
from handoff_review.workspace.files.disk import open_unfollowed

# Field numbers in jj's protocol buffers.
_CHECKOUT_OPERATION, _CHECKOUT_WORKSPACE = 2, 3
_OPERATION_VIEW, _OPERATION_PARENTS, _OPERATION_METADATA = 1, 2, 3
_METADATA_DESCRIPTION = 3
_VIEW_WORKING_COPIES = 8
_KEY, _VALUE = 1, 2

# To git, a commit with conflicts has its first side's files, and beside them these, which are never on disk.
CONFLICT_FILES = (".jjconflict-", "JJ-CONFLICT-README")
CONFLICT_BASE, CONFLICT_SIDE = ".jjconflict-base-0", ".jjconflict-side-1"

_MAX_BYTES = 64 * 1024 * 1024
_UNREADABLE = (OSError, LookupError, ValueError)


class WorkingCopy(NamedTuple):
    operation: str
    commit: str


class OperationLog:
    def __init__(self, checkout: str) -> None:
        self.state_file = f"{checkout}/.jj/working_copy/checkout"
        self.lock_file = f"{checkout}/.jj/working_copy/working_copy.lock"
        self._store = Path(checkout, ".jj/repo/op_store")

    def working_copy(self) -> WorkingCopy | None:
        """What the files were last brought in line with. None without jj, or in an unknown format."""
        try:
            name, operation = next(self._newest_first())
        except (*_UNREADABLE, StopIteration):
            return None
        return WorkingCopy(name, operation.commit)

    def since(self, earlier: str) -> list[Operation] | None:
        """The operations after that one, oldest first. None if it is too far back, or gone."""
        found: list[Operation] = []
        try:
            for name, operation in self._newest_first():
                if name == earlier:
                    return found[::-1]
                if len(found) == MAX_TRANSITIONS:
                    break
                found.append(operation)
        except _UNREADABLE:
            pass
        return None

    def _newest_first(self) -> Iterator[tuple[str, Operation]]:
        checkout = _message_in(self.state_file)
        name = checkout[_CHECKOUT_OPERATION][0].hex()
        while True:
            operation = _message_in(self._store / "operations" / name)
            view = _message_in(self._store / "views" / operation[_OPERATION_VIEW][0].hex())
            commits = {
                entry[_KEY][0]: entry[_VALUE][0] for entry in map(_message, view[_VIEW_WORKING_COPIES])
            }
            description = _message(operation[_OPERATION_METADATA][0]).get(_METADATA_DESCRIPTION, [b""])[0]
            commit = commits[checkout[_CHECKOUT_WORKSPACE][0]].hex()
            yield name, Operation(commit, description.decode(errors="replace"))
            name = operation[_OPERATION_PARENTS][0].hex()


def uses_jj(checkout: str) -> bool:
    return os.path.isdir(f"{checkout}/.jj")


def _message_in(path: str | Path) -> dict[int, list[bytes]]:
    with open_unfollowed(str(path)) as file:
        return _message(file.read(min(os.fstat(file.fileno()).st_size, _MAX_BYTES)))


def _message(data: bytes) -> dict[int, list[bytes]]:
    """A protocol buffer's strings and inner messages, by field number. Numbers are skipped."""
    fields: dict[int, list[bytes]] = {}
    at = 0
    while at < len(data):
        key, at = _varint(data, at)
        value, at = _varint(data, at)
        if key & 7 == 2:
            fields.setdefault(key >> 3, []).append(data[at : at + value])
            at += value
        elif key & 7:
            raise ValueError("jj uses no fixed-width field")
    return fields


def _varint(data: bytes, at: int) -> tuple[int, int]:
    value = 0
    for count, byte in enumerate(data[at : at + 10]):
        value |= (byte & 127) << 7 * count
        if byte < 128:
            return value, at + count + 1
    raise ValueError("a number is cut short")
