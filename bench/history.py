"""Real commits to replay: this repository's, or those of the repositories in BENCH_REPOSITORIES."""

import os
import subprocess
from collections.abc import Iterator
from pathlib import Path

import pygit2

from handoff_review.changes.model.change_set import ChangeSet, FileChange

_STATUSES = {"A": "added", "D": "deleted", "R": "renamed"}
_LARGEST_FILE = 500_000


def repositories() -> list[Path]:
    named = os.environ.get("BENCH_REPOSITORIES")
    return [Path(path) for path in named.split(os.pathsep)] if named else [Path(__file__).parents[1]]


def git(repository: Path, *arguments: str) -> str:
    done = subprocess.run(["git", "-C", repository, *arguments], capture_output=True, check=True)
    return done.stdout.decode(errors="replace")


def commits(path: Path, most: int) -> Iterator[tuple[str, ChangeSet]]:
    """The newest commits that have one parent, each with the text files that it changed."""
    repository = pygit2.Repository(path)

    def text(file: pygit2.DiffFile) -> str | None:
        blob = repository.get(file.id) if file.mode & 0o100000 else None
        if not isinstance(blob, pygit2.Blob) or blob.is_binary or blob.size > _LARGEST_FILE:
            return None
        return blob.data.decode(errors="replace")

    for commit in git(path, "rev-list", "--min-parents=1", "--max-parents=1", f"-{most}", "HEAD").split():
        diff = repository.diff(f"{commit}^", commit)
        diff.find_similar()
        files = []
        for delta in diff.deltas:
            status = _STATUSES.get(delta.status_char(), "modified")
            before, after = text(delta.old_file), text(delta.new_file)
            if (before is None) == (status == "added") and (after is None) == (status == "deleted"):
                old_path = delta.old_file.path if status == "renamed" else None
                files.append(
                    FileChange(delta.new_file.path, status, before, after, "", b"", 0, 0, True, old_path)
                )
        yield commit, ChangeSet(str(path), 0, tuple(files))
