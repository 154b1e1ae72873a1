"""Fetching the file contents that a partial clone has left on its remote."""

import os
import tempfile
from collections.abc import Collection, Sequence

from handoff_review.workspace.git import Git
from handoff_review.workspace.roots import git_folders

_PROTOCOLS = "https:http:ssh:git:file"


def fetch(checkout: str, url: str, commits: Sequence[str], wanted: Collection[str], scratch: str) -> None:
    """Add those of the `wanted` blobs that are missing to the repository, as `git diff` would.

    Git runs in an empty repository that shares the objects, so nothing in the workspace names a program.
    """
    git, folders = Git(checkout), git_folders(checkout)
    listing = git.run("rev-list", "--objects", "--no-object-names", "--no-walk", "--missing=print", *commits)
    missing = {row[1:] for row in listing.decode().split() if row[0] == "?"}.intersection(wanted)
    if not (missing and folders):
        return
    hashes = git.line("rev-parse", "--show-object-format")
    with tempfile.TemporaryDirectory(dir=scratch) as empty:
        Git(empty).run("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
        git = git.using(GIT_DIR=empty, GIT_OBJECT_DIRECTORY=os.path.join(folders.common, "objects"))
        git.run("config", "remote.origin.url", url)
        git.run("config", "remote.origin.promisor", "true")
        git.run("config", "fetch.negotiationAlgorithm", "noop")
        quietly = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc", "--quiet")
        git.using(GIT_ALLOW_PROTOCOL=_PROTOCOLS).run(
            "fetch", *quietly, "--filter=blob:none", "--stdin", "origin", input="\n".join(missing).encode()
        )
