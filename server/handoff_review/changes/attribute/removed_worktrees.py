"""A session's work in removed worktrees, looked for in the checkout that it was merged into."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.encoding import join, split
from handoff_review.changes.model.lines import carry
from handoff_review.changes.model.omissions import Omission, Why
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, Version, version_of
from handoff_review.workspace.detector import ChangeDetector
from handoff_review.workspace.files.disk import DiskReader


class RemovedWorktreeChanges(NamedTuple):
    changes: tuple[VersionPair, ...] = ()  # oldest worktree first
    omissions: tuple[Omission, ...] = ()
    last_change_at: float = 0

    @property
    def size(self) -> int:
        return sum(len(side.data or b"") for c in self.changes for side in (c.before, c.after))


def with_removed_worktrees(
    own: Iterable[VersionPair],
    removed_worktrees: RemovedWorktreeChanges,
    detector: ChangeDetector,
    scope: Scope,
    omissions: list[Omission],
) -> Iterator[VersionPair]:
    """`own` plus the worktrees' changes. Any that weren't merged here intact go to `omissions`."""
    omissions += removed_worktrees.omissions
    disk = DiskReader(detector.tree.root, MAX_BYTES_AT_ONCE)
    today = {change.after.path: disk.read(change.after.path).version for change in removed_worktrees.changes}
    tip = detector.positions[""].upstream if scope.skip_merged and today else None
    upstream = dict(detector.tree.repositories[""].commits.versions(tip, today)) if tip else {}
    found = {path: VersionPair(version, version) for path, version in today.items()}
    for change in own:
        if change.after.path in found:
            found[change.after.path] = change
        else:
            yield change
    for change in reversed(removed_worktrees.changes):
        path = change.after.path
        if upstream and _without(change, upstream[path]):
            omissions.append((path, Why.MERGED))
        elif before := _without(change, found[path].before):
            found[path] = VersionPair(before, found[path].after, change.certain and found[path].certain)
        else:
            omissions.append((path, Why.WORKTREE_GONE))
    yield from (change for change in found.values() if change.before != change.after)


def _without(change: VersionPair, version: Version) -> Version | None:
    """The version with the change reverted. None unless it contains the whole change."""
    if version == change.after:
        return change.before
    if not (version.data and change.before.data and change.after.data):
        return None
    old, new, (form, lines) = (
        split(change.before.data)[1],
        split(change.after.data)[1],
        split(version.data),
    )
    earlier = carry(new, old, lines)
    if earlier == lines or carry(old, new, earlier) != lines:
        return None
    return version_of(change.before.path, version.mode, join(form, earlier))
