"""Questions about a checkout's branches and commits, put to git again only when its refs have changed."""

import contextlib
import os
import re
from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.workspace.files.disk import is_settled, settled_stamp
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.roots import git_folders

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "*/HEAD", "*/main", "*/master")
_FILES = ("packed-refs", "reftable/tables.list", "config", "config.worktree", "shallow", "info/grafts")

T = TypeVar("T")


def default_branch(git: Git) -> tuple[str, str] | None:
    """The full name and the tip of the remote's default branch."""
    patterns = [f"refs/remotes/{name}" for name in _DEFAULT_BRANCHES]
    listing = git.line("for-each-ref", "--format=%(refname) %(objectname) %(symref)", *patterns)
    if not listing:
        return None
    rows = (row.split(" ") for row in listing.splitlines())
    name, commit, target = min(rows, key=lambda row: ("/origin/" not in row[0], row[0]))
    return target or name, commit


class Refs:
    """Any thread may use it."""

    def __init__(self, checkout: str) -> None:
        self._checkout, self._git = checkout, Git(checkout)
        self._cache: tuple[list[str], dict[Hashable, Any]] = [], {}  # a signature, and the answers under it

    def head(self) -> tuple[str | None, str | None]:
        """The branch and the commit."""
        return self._cached(("head",), lambda: (self._git.branch(), self._git.commit("HEAD"))) or (None, None)

    def commit(self, ref: str) -> str | None:
        if ref.startswith("-") or "\0" in ref:
            return None
        return self._cached(("commit", ref), lambda: self._git.commit(ref, ok=(0, 1, 128)))

    def require(self, ref: str) -> str:
        if commit := self.commit(ref):
            return commit
        if git_folders(self._checkout) is None:
            raise Refusal(
                Code.INVALID,
                _("{folder} is not in a git repository, so it has no {ref}.", folder=self._checkout, ref=ref),
                _("Review a session's changes instead, or run `git init` there."),
            )
        raise Refusal(
            Code.NOT_FOUND,
            _("git knows no commit called {ref} here.", ref=ref),
            _("Give a commit that `git log --all` shows. A shallow clone may need `git fetch --unshallow`."),
        )

    def merge_base(self, ref: str, head: str | None = None) -> str:
        """Where a range from `ref` starts. Before the first commit, HEAD stands for the empty tree."""
        tip = self.commit("HEAD") if head is None else self.require(head)
        empty = self._empty_tree() if self.commit(ref) is None else None
        if empty and (ref == empty or (ref == "HEAD" and tip is None)):
            return empty
        other = self.require(ref)
        if tip and (
            base := self._cached(("base", other, tip), lambda: self._git.line("merge-base", other, tip))
        ):
            return base
        raise Refusal(
            Code.INVALID,
            _("{ref} and {head} have no commit in common.", ref=ref, head=head or "HEAD"),
            _("Choose another base. A shallow clone may need `git fetch --unshallow`."),
        )

    def _empty_tree(self) -> str | None:
        return self._cached(("empty",), lambda: self._git.line("hash-object", "-t", "tree", "--stdin"))

    def parent(self, commit: str) -> str:
        """The first. For a root commit, the empty tree."""
        if parent := self.commit(f"{commit}^"):
            return parent
        if b"\nparent " in self._git.run("cat-file", "commit", commit).partition(b"\n\n")[0]:
            raise Refusal(
                Code.NOT_FOUND,
                _("This shallow clone lacks the parent of {commit}.", commit=commit[:10]),
                _("Run `git fetch --deepen 1`, then try again."),
            )
        return self._empty_tree() or ""

    def is_branch(self, name: str) -> bool:
        """A local one, or a remote's."""
        full = [name] if name.startswith("refs/") else [f"refs/heads/{name}", f"refs/remotes/{name}"]
        return not re.search(r"[~^:]|@\{", name) and any(map(self.commit, full))

    def are_own(self, start: str, tip: str, email: str = "") -> bool:
        """Whether the person wrote the commits after `start`. `email` is another address of theirs.

        Anyone can put an address in a commit, so they must also be on a branch here.
        """

        def ask() -> bool:
            own = {each.casefold() for each in (email, self._git.line("config", "user.email")) if each}
            authors = fields(self._git.run("log", "-z", "--format=%ae", f"{start}..{tip}", "--"))
            local = ["--branches", *filter(None, [self.commit("HEAD")])]
            return own.issuperset(map(str.casefold, authors)) and not self._git.run(
                "rev-list", "-1", tip, "--not", *local, "--"
            )

        return bool(self._cached(("own", start, tip, email), ask))

    def has_checked_out(self, commit: str, path: str) -> bool:
        """Whether HEAD is that commit, or a later one that hasn't changed the file."""

        def changed_since() -> frozenset[str] | None:
            head = self.commit("HEAD")
            if not (head and self.commit(commit)) or self._git.line("merge-base", commit, head) != commit:
                return None
            return frozenset(fields(self._git.run("diff-tree", "-r", "-z", "--name-only", commit, head)))

        changed = self._cached(("since", commit), changed_since)
        return changed is not None and path not in changed

    def messages(self, start: str, head: str | None, most: int) -> list[str]:
        """Of the newest commits after `start`, newest first. Merges say nothing about the change."""
        if not (tip := self.commit(head or "HEAD")):
            return []
        options = ("-z", "--no-merges", "--no-show-signature", "--encoding=UTF-8", "--format=%B", f"-{most}")
        output = self._git.run("log", *options, f"{start}..{tip}", "--")
        return [text for each in output.decode(errors="replace").split("\0") if (text := each.strip())]

    def default_base(self) -> str | None:
        found = self._cached(("default",), lambda: default_branch(self._git))
        if not found:
            return None
        name = found[0].removeprefix("refs/remotes/")
        return name if self.commit(name) == found[1] else found[0]  # a local branch may have that name

    def promisor(self) -> str | None:
        """In a partial clone, the URL of the remote that has the rest."""

        def ask() -> str | None:
            row = self._git.line("config", "--type=bool", "--get-regexp", r"^remote\..*\.promisor$", "true")
            return row and self._git.line("config", row.split()[0].removesuffix("promisor") + "url")

        return self._cached(("promisor",), ask)

    def is_other_branch(self, ref: str) -> bool:
        """Whether it names a branch other than the one checked out and that one's upstream."""

        def ask() -> bool:
            name = self._git.line("rev-parse", "--quiet", "--verify", "--symbolic-full-name", ref) or ""
            own = self._git.line("symbolic-ref", "--quiet", "HEAD")
            upstream = own and self._git.line("for-each-ref", "--format=%(upstream)", own)
            return name.startswith(("refs/heads/", "refs/remotes/")) and name not in (own, upstream)

        return bool(self.commit(ref) and self._cached(("other", ref), ask))

    def _cached(self, key: tuple[str, ...], ask: Callable[[], T]) -> T | None:
        """None outside git."""
        if not (signature := self._signature()):
            return None
        if not is_settled(*signature) or any("@{" in word for word in key):  # as in main@{yesterday}
            return ask()
        cached_under, answers = self._cache
        if cached_under != signature:
            self._cache = signature, (answers := {})
        # A name that git doesn't know may be a commit's id, and fetching that changes no ref.
        if key not in answers or (key[0] == "commit" and answers[key] is None):
            answers[key] = ask()
        answer: T = answers[key]
        return answer

    def _signature(self) -> list[str]:
        """Git writes a ref by renaming a file, which changes the stamp of the folder that holds it."""
        paths: list[str] = []
        for folder in dict.fromkeys(git_folders(self._checkout) or ()):
            paths += (f"{folder}/{name}" for name in _FILES)
            with contextlib.suppress(OSError):
                paths += (f"{folder}/{name}" for name in os.listdir(folder) if name.endswith("HEAD"))
            paths += (inner for inner, _folders, _files in os.walk(f"{folder}/refs"))
        return [settled_stamp(path) for path in paths]
