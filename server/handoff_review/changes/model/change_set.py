"""A set of changed files, whether from a session's timeline or from a git range."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from handoff_review.changes.model.versions import Version

FileStatus = Literal["added", "modified", "deleted", "renamed"]

PERSON = "person"  # as an owner of lines, beside session ids


@dataclass(frozen=True)
class FileChange:
    path: str  # from the workspace's root, with forward slashes
    status: FileStatus
    before: str | None  # decoded, lines ending in "\n"; None where the file didn't exist
    after: str | None
    patch: str  # for reading
    raw_patch: bytes  # what `git apply -R` takes, in the file's own encoding and line endings
    added: int
    removed: int
    certain: bool = True
    old_path: str | None = None
    # In a revision, who else changed the file: session ids, or "" for the person and anyone unknown.
    others: tuple[str, ...] = ()
    modes: tuple[int, int] = (0, 0)  # git's, before and after; 0 where the file is absent
    guessed_encoding: str | None = None  # what its text was read as, if nothing declares that


@dataclass(frozen=True)
class ShownLeftOut:
    """The public fields of a `LeftOut`. A result that declares this type serialises only these."""

    path: str
    reason: str
    unseen_work: bool = True  # False when the session changed nothing there, as for others' edits


@dataclass(frozen=True)
class LeftOut(ShownLeftOut):
    digest: str = ""  # identifies the unseen work, to compare it later; empty if nothing can
    excluded: bool = False
    # Of a file whose content we lack: its path and digest before the session's work. No digest: no file.
    was: tuple[str, str] | None = None


@dataclass(frozen=True)
class Discarded:
    """Someone else's uncommitted lines that the session threw away."""

    path: str
    lines: int


@dataclass(frozen=True)
class ChangeSet:
    workspace: str
    taken_at: float  # every change in it is from this time or before, and every later one is after
    files: tuple[FileChange, ...] = ()
    left_out: tuple[LeftOut, ...] = ()
    discarded: tuple[Discarded, ...] = ()
    last_change_at: float | None = None

    @property
    def empty(self) -> bool:
        """False also if there is a gap, or a change that we can only name."""
        return not self.files and not any(entry.unseen_work for entry in self.left_out)


class BriefedFile(NamedTuple):
    """What has become of a file since a reviewer was given it."""

    now: Version  # under today's name
    text: str | None  # None for an absent or hidden file
    # If git has brought content in since: today's text without what anyone wrote since ("" for no file).
    moved_base: str | None
    others: tuple[str, ...]  # who changed it since: session ids, or "" for the person and anyone unknown
    digest: str = ""  # for an absent or hidden file, as in `LeftOut`


class Tally(NamedTuple):
    """A change set's size, which is all that a list of sessions shows."""

    files: int = 0
    empty: bool = True


@dataclass(frozen=True)
class Scope:
    since: float | None = None
    skip_merged: bool = True  # leave out lines that are already on the remote's default branch
    include: tuple[str, ...] = ()  # paths, folders or globs whose changes count whoever made them
    exclude: tuple[str, ...] = ()
    also: tuple[str, ...] = ()  # more sessions whose changes count

    def sessions(self, first: str) -> tuple[str, ...]:
        return first, *self.also
