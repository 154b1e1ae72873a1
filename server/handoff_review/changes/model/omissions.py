"""Why a path is left out of a diff."""

import fnmatch
import hashlib
from collections.abc import Callable, Iterable
from enum import StrEnum

from handoff_review.changes.model.change_set import LeftOut
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.versions import MAX_FILE_BYTES, Hidden
from handoff_review.text.i18n import N_, _, ngettext
from handoff_review.text.redaction.secret_files import is_secret_file

_MOST_LISTED = 20


class Why(StrEnum):
    IGNORED = "ignored"
    CROWDED = "crowded"
    GAP = "gap"
    REPOSITORY_GONE = "repository gone"
    WORKTREE_GONE = "worktree gone"
    OUTSIDE = "outside"
    BROUGHT_IN = "brought in"
    NOBODY = "nobody"
    MERGED = "merged"
    EXCLUDED = "excluded"
    TOO_MUCH = "too much"
    SUBMODULE = "submodule"
    WORKTREE = "worktree"


_WORDS: dict[Why | Hidden, str] = {
    Hidden.BINARY: N_("binary file"),
    Hidden.LARGE: N_("too large: over {megabytes} MB"),
    Hidden.SECRET: N_("secret file: its content is never stored or sent"),
    Hidden.UNREADABLE: N_("it couldn't be read"),
    Hidden.UNSTORED: N_("a gap in what we saw: too much changed at once to keep every file"),
    Hidden.FILTERED: N_("git stores it through a filter that wasn't run, such as Git LFS or git-crypt"),
    Why.IGNORED: N_("ignored by git"),
    Why.CROWDED: N_("a gap in what we saw: too many untracked files here to follow what commands do to them"),
    Why.GAP: N_("a gap in what we saw: part of the session wasn't recorded; `--base REF` covers it"),
    Why.REPOSITORY_GONE: N_("a gap in what we saw: its repository was removed or replaced"),
    Why.WORKTREE_GONE: N_("changed in a worktree that was removed, and not here as it was written"),
    Why.OUTSIDE: N_("outside the workspace"),
    Why.BROUGHT_IN: N_("brought in or put aside by a checkout, pull, rebase, merge or stash"),
    Why.NOBODY: N_("owned by nobody: changed outside the session's tool calls"),
    Why.MERGED: N_("already on the remote's default branch"),
    Why.EXCLUDED: N_("excluded on request"),
    Why.TOO_MUCH: N_("too much for one diff: narrow it with --exclude"),
    Why.SUBMODULE: N_("a submodule that was added, removed or pointed at another commit"),
    Why.WORKTREE: N_("another worktree of a repository: review it from there"),
}
NOT_ITS_WORK = (Why.OUTSIDE, Why.BROUGHT_IN, Why.NOBODY, Why.MERGED, Why.EXCLUDED, Why.WORKTREE)
GAPS = (Why.GAP, Why.CROWDED, Why.REPOSITORY_GONE, Why.WORKTREE_GONE)
_WITHOUT_DIGEST = (*NOT_ITS_WORK, Why.TOO_MUCH, Hidden.UNSTORED)
# Thousands of files can share these reasons, and none of them is worth a line of its own.
_SUMMED_UP = (Why.IGNORED, Why.BROUGHT_IN, Why.NOBODY, Why.MERGED, Why.TOO_MUCH, Hidden.UNSTORED)

Omission = tuple[str, Why | Hidden]


def left_out(
    omissions: Iterable[Omission], digest_of: Callable[[str, Why | Hidden], str]
) -> tuple[LeftOut, ...]:
    by_reason: dict[Why | Hidden, list[tuple[str, str]]] = {}
    for path, why in sorted(set(omissions)):
        reason = Hidden.SECRET if why is Why.IGNORED and is_secret_file(path) else why
        digest = "" if why in _WITHOUT_DIGEST else digest_of(path, why)
        by_reason.setdefault(reason, []).append((shown_path(path) or ".", digest))
    entries = []
    for why, files in by_reason.items():
        if why in _SUMMED_UP and (rest := files[_MOST_LISTED:]):
            more = ngettext("and at least {n} more file", "and at least {n} more files", len(rest))
            together = hashlib.sha256(repr(rest).encode()).hexdigest()[:32]
            files[_MOST_LISTED:] = [(more, together if all(digest for _path, digest in rest) else "")]
        words = _(_WORDS[why], megabytes=MAX_FILE_BYTES >> 20)
        is_work, is_excluded = why not in NOT_ITS_WORK, why is Why.EXCLUDED
        entries += [LeftOut(path, words, is_work, digest, is_excluded) for path, digest in files]
    return tuple(sorted(entries, key=lambda entry: not entry.unseen_work))


def is_among(path: str, patterns: Iterable[str]) -> bool:
    """Patterns are paths, folders or globs. A star crosses folders."""
    for pattern in patterns:
        plain = pattern.removeprefix("./").rstrip("/")
        if plain in ("", ".", path) or path.startswith(f"{plain}/"):
            return True
        if any(fnmatch.fnmatchcase(path, glob) for glob in (plain, f"{plain}/*", plain.replace("**/", ""))):
            return True
    return False
