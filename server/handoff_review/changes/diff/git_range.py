"""Changes by git's account, which need no timeline."""

import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from handoff_review.changes.diff.render import render, showable
from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.model.encoding import readable, shown_path
from handoff_review.changes.model.omissions import Omission, Why, is_among, left_out
from handoff_review.changes.model.undo import Undone
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF, Hidden, Version
from handoff_review.changes.record.findings import as_git_sees
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.workspace.commits import SUBMODULE
from handoff_review.workspace.disk import Disk
from handoff_review.workspace.git import Git
from handoff_review.workspace.repository import Repository
from handoff_review.workspace.roots import git_folders, relative_to
from handoff_review.workspace.tree import Tree


def resolve(workspace: str, ref: str) -> str:
    if git_folders(workspace) is None:
        raise Refusal(
            Code.INVALID,
            _("{folder} is not in a git repository, so it has no {ref}.", folder=workspace, ref=ref),
            _("Review a session's changes instead, or run `git init` there."),
        )
    git = Git(workspace)
    now = git.commit("HEAD")
    if ref == "HEAD" and now is None:
        return str(git.line("hash-object", "-t", "tree", "--stdin"))
    found = None if ref.startswith("-") or "\0" in ref else git.commit(ref, ok=(0, 1, 128))
    if found is None and ref == git.line("hash-object", "-t", "tree", "--stdin"):
        return ref  # as resolved before the first commit
    if found is None:
        raise Refusal(
            Code.NOT_FOUND,
            _("git knows no commit called {ref} here.", ref=ref),
            _("Give a commit that `git log --all` shows. A shallow clone may need `git fetch --unshallow`."),
        )
    if now and (base := git.line("merge-base", found, "HEAD")):
        return base
    raise Refusal(
        Code.INVALID,
        _("{ref} and HEAD have no commit in common.", ref=ref),
        _("Choose another base. A shallow clone may need `git fetch --unshallow`."),
    )


def head(workspace: str) -> tuple[str | None, str | None]:
    if git_folders(workspace) is None:
        return None, None
    git = Git(workspace)
    return git.branch(), git.commit("HEAD")


def range_changes(workspace: str, base: str, scope: Scope, folder: Path, known: set[str] | None) -> ChangeSet:
    """`known` saves a scan: it has every path on disk that may differ from HEAD."""
    taken_at = time.time()
    start = resolve(workspace, base)
    bases: dict[str, str | None] = {"": start}
    with _tree(workspace, folder) as tree:
        paths = tree.scan() if known is None else known.union(tree.repositories[""].staged(start))
        for prefix, repository in tree.repositories.items():
            now = repository.git.commit("HEAD")
            if prefix:
                bases[prefix] = _inner_base(tree, repository, bases) or now
            if bases[prefix] != now:
                paths.update(repository.commits.changed_paths(bases[prefix], now))
        ordered = sorted(paths, key=lambda path: (is_among(path, scope.exclude), path))
        changes = _changes(tree, bases, ordered[:MAX_FILES_IN_A_DIFF])
        omissions: list[Omission] = [
            (path, Why.EXCLUDED if is_among(path, scope.exclude) else Why.TOO_MUCH)
            for path in ordered[MAX_FILES_IN_A_DIFF:]
        ]
        rendered = render(tree, showable(changes, scope, omissions), {})
        omissions = [(path, Why.TOO_MUCH if why is Hidden.UNSTORED else why) for path, why in omissions]
        omissions += ((skipped, Why.CROWDED) for skipped in tree.skipped_names())
    return ChangeSet(workspace, taken_at, tuple(rendered.values()), left_out(omissions))


def _changes(tree: Tree, bases: dict[str, str | None], paths: list[str]) -> Iterator[Undone]:
    disk = Disk(tree.root, MAX_BYTES_AT_ONCE)
    for repository, own in tree.by_repository(paths).items():
        on_disk = {path: disk.look(path).version for path in own}
        if off_disk := {p: on_disk[p] for p in repository.sparse & on_disk.keys() if not on_disk[p].exists}:
            on_disk.update(repository.commits.versions(repository.git.commit("HEAD"), off_disk))
        for path, before in repository.commits.versions(bases[repository.prefix], on_disk):
            after = as_git_sees(repository, before, on_disk.pop(path))
            if before != after:
                yield Undone(before, after)


def _inner_base(tree: Tree, inner: Repository, bases: dict[str, str | None]) -> str | None:
    """The commit that the base pins a submodule at."""
    ((outer, _paths),) = tree.by_repository([inner.prefix]).items()
    path = inner.prefix.rstrip("/")
    entry = outer.commits.entries(bases[outer.prefix], [path]).get(path)
    return entry.id if entry and entry.mode == SUBMODULE and inner.git.commit(entry.id) else None


def written_since(workspace: str, since: float, folder: Path) -> list[str]:
    with _tree(workspace, folder) as tree:
        sights = map(Disk(workspace, budget=0).look, tree.scan())
        return sorted(shown_path(sight.version.path) for sight in sights if (sight.written or 0) > since)


def read(workspace: str, path: str) -> str | None:
    inside = relative_to(workspace, path)
    return _text(Disk(workspace).look(inside).version) if inside else None


def read_at(workspace: str, commit: str, path: str, folder: Path) -> str | None:
    inside = relative_to(workspace, path)
    if not inside or commit.startswith("-") or git_folders(workspace) is None:
        return None
    with _tree(workspace, folder) as tree:
        repository = tree.repositories[""]
        ((_path, version),) = repository.commits.versions(
            repository.git.commit(commit), {inside: Version(inside)}
        )
        return _text(version)


def _text(version: Version) -> str | None:
    return None if version.data is None else readable(version.data)[0]


@contextmanager
def _tree(workspace: str, folder: Path) -> Iterator[Tree]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        yield Tree(workspace, scratch, folder)
