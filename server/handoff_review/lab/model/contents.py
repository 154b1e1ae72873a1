"""What one side of a lab holds."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, Self

from handoff_review.changes.model.versions import REGULAR

Side = Literal["after", "before"]


@dataclass(frozen=True, slots=True)
class File:
    data: bytes = field(repr=False)  # for a link, its target
    mode: int = REGULAR  # git's


@dataclass(frozen=True, slots=True)
class Committed:
    """The file as this commit has it, or no file if it has none."""

    commit: str


@dataclass(frozen=True, slots=True)
class OnDisk:
    """Whatever the workspace has when a command runs: for a file that is too large to keep."""


Held = File | Committed | OnDisk | None  # None: no such file


@dataclass(frozen=True)
class Contents:
    """Commits' files, with `files` in their place. Files that git ignores are always the workspace's own."""

    # By repository: "" for the outermost, "lib/" for one inside it. None stands for one with no commit, or
    # a plain folder. The files of a repository that isn't listed are as on disk.
    commits: Mapping[str, str | None] = field(default_factory=dict)
    files: Mapping[str, Held] = field(default_factory=dict)  # by path from the workspace's root

    def with_files(self, files: Mapping[str, Held]) -> Self:
        return replace(self, files={**self.files, **files})
