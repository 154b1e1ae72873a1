"""The encoding that a repository's attributes declare for a file."""

from handoff_review.changes.model.encoding import is_legacy, known_codec, text_of
from handoff_review.changes.model.versions import Version
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.roots import git_folders

_ATTRIBUTES = ("working-tree-encoding", "encoding")  # the second is for git's own viewers


def declared_encoding(root: str, path: str, *contents: bytes | None) -> str | None:
    """Git is asked only if one of the contents isn't Unicode."""
    if not any(data and is_legacy(data) for data in contents) or not git_folders(root):
        return None
    rows = fields(Git(root).run("check-attr", "-z", *_ATTRIBUTES, "--", f"./{path}", ok=(0, 128)))
    return next(filter(None, map(known_codec, rows[2::3])), None)


def text_in(root: str, version: Version) -> str | None:
    """None for a version that is absent or hidden."""
    return text_of(version.data, declared_encoding(root, version.path, version.data))
