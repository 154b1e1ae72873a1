"""One state of one file, and the steps from state to state."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

from handoff_review.changes.model.encoding import is_binary, is_legacy
from handoff_review.text.redaction.secret_files import is_secret_file

MAX_FILE_BYTES = 5 * 1024 * 1024
MAX_BYTES_AT_ONCE = 64 * 1024 * 1024  # on each side of one checkpoint or one diff
MAX_FILES_IN_A_DIFF = 20_000

# Git's modes.
ABSENT, REGULAR, EXECUTABLE, SYMLINK = 0, 0o100644, 0o100755, 0o120000
_SOURCE_ENDING = re.compile(
    r"\.([cm]?[jt]sx?|py|rb|go|rs|java|kts?|swift|php|cs|[ch](pp)?|cc|lua|pl|sh|ps1|sql|html|vue|svelte)$"
)
# UTF-16 or UTF-32 with no byte order mark, in which redaction would find no secret.
_WIDE_TEXT = re.compile(rb"\0(?:[ -~]\0{1,3}){4}")


class Hidden(StrEnum):
    """Why we don't have a version's content."""

    BINARY = "binary"
    LARGE = "large"
    SECRET = "secret"
    UNREADABLE = "unreadable"
    UNSTORED = "unstored"  # past `MAX_BYTES_AT_ONCE`
    FILTERED = "filtered"  # committed through a filter that we don't run


@dataclass(frozen=True, slots=True)
class Version:
    path: str
    mode: int = ABSENT
    digest: str = ""
    hidden: Hidden | None = None
    # None for an absent or hidden file, and for content that is still in the store.
    data: bytes | None = field(default=None, compare=False, repr=False)

    @property
    def exists(self) -> bool:
        return self.mode != ABSENT

    def with_data(self, data: bytes | None) -> "Version":
        return Version(self.path, self.mode, self.digest, self.hidden, data)


def version_of(path: str, mode: int, data: bytes) -> Version:
    digest = hashlib.sha256(data).hexdigest()[:32]
    if is_secret_file(path):
        return Version(path, mode, digest, Hidden.SECRET)
    if len(data) > MAX_FILE_BYTES:
        return Version(path, mode, digest, Hidden.LARGE)
    if is_binary(data) and not _is_program(path, data):
        return Version(path, mode, digest, Hidden.BINARY)
    return Version(path, mode, digest, data=data)


def _is_program(path: str, data: bytes) -> bool:
    """Otherwise a NUL in a comment would keep code from its reviewer. Videos and installers aren't UTF-8."""
    looks_like_one = data.startswith(b"#!") or _SOURCE_ENDING.search(path)
    return bool(looks_like_one) and not is_legacy(data) and not _WIDE_TEXT.search(data)


class Cause(StrEnum):
    ORIGIN = "origin"  # what there was before we saw any change
    BASELINE = "baseline"  # uncommitted work that we found when we first looked
    WRITE = "write"
    DISCARD = "discard"  # a write that left exactly what is committed
    PERSON = "person"  # saved from an editor
    MOVE = "move"  # git brought content in, or put it aside
    REPLAY = "replay"  # a rebase's commit after a conflict: partly moved, partly written


class CheckoutState(NamedTuple):
    """The checkout's commit and branch when a step was made."""

    head: str | None = None
    branch: str | None = None
    upstream: str | None = None  # the tip of the remote's default branch


@dataclass(frozen=True, slots=True)
class HistoryStep:
    id: int
    at: float  # the checkpoint that found it
    cause: Cause
    version: Version
    checkout: CheckoutState
    agents_idle: bool = False  # we were watching, and knew of no background job that could have made it
