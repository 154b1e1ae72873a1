"""What is staged, as a commit that no ref names."""

import os
import shutil
import tempfile
from contextlib import suppress

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.workspace.git.command import Git

# Fixed, so that the same files always make the same commit.
_IDENTITY = {
    f"GIT_{role}_{name}": value
    for role in ("AUTHOR", "COMMITTER")
    for name, value in (("NAME", "Handoff Review"), ("EMAIL", "handoff@localhost"), ("DATE", "@1 +0000"))
}


def commit_of_index(checkout: str, index: str, start: str) -> str:
    """Its parent is `start`, unless that is the empty tree. Git gets a copy of the index to write to."""
    with tempfile.TemporaryDirectory() as folder:
        git = Git(checkout).using(GIT_INDEX_FILE=os.path.join(folder, "index"), **_IDENTITY)
        with suppress(FileNotFoundError):  # nothing was ever staged
            shutil.copyfile(index, os.path.join(folder, "index"))
        if git.run("ls-files", "--unmerged"):
            raise Refusal(
                Code.INVALID,
                _("Some files have unresolved conflicts, so nothing is staged for them."),
                _("Resolve them and run `git add`, then try again."),
            )
        tree = git.run("write-tree", "--missing-ok").decode().strip()
        parent = ["-p", start] if git.commit(start, ok=(0, 1, 128)) else []
        return git.run("commit-tree", "--no-gpg-sign", *parent, tree).decode().strip()
