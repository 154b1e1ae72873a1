"""The files that a review's briefs have held, compared with what they are now. Anyone's changes count."""

import asyncio
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from handoff_review.changes.model.change_set import BriefedFile, ChangeSet, FileChange, LeftOut, Scope
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import Why, is_among, left_out
from handoff_review.changes.model.versions import Hidden
from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.coverage import Edit, FileText, match_renames, replay, without_reflow
from handoff_review.reviews.model.review import RoundFile, Snapshot
from handoff_review.reviews.scope.coverage import Coverage, stored


class Pending(NamedTuple):
    """A file's change that may need a review."""

    edit: Edit
    origin: FileText  # the file without this change and the reviewed ones that it builds on
    since: float = 0  # when the edit's old side was put before a reviewer, if it was
    change: FileChange | None = None  # the same edit with its patch, where that has been made
    others: tuple[str, ...] = ()


@dataclass
class BriefedChanges:
    paths: set[str] = field(default_factory=set)  # changes in scope that need no comparison of their own
    pending: list[Pending] = field(default_factory=list)
    moved: dict[str, FileChange] = field(default_factory=dict)  # changes in scope whose base git has moved
    left_out: list[LeftOut] = field(default_factory=list)
    unread_as: dict[str, str] = field(default_factory=dict)  # by path, as in `RoundFile`


async def compare_briefed(
    timelines: Timelines,
    coverage: Coverage,
    snapshots: Sequence[Snapshot],
    whole: ChangeSet,
    scope: Scope,
    *,
    is_range: bool,
    is_earlier_review: bool,
    commit: str | None,
) -> BriefedChanges:
    """`whole` has all the changes in scope. With a `commit`, its files stand for today's.

    If the snapshots are an earlier review's, what git has taken away, as on another branch, is no new work.
    """
    briefed, result = last_briefed(snapshots), BriefedChanges()
    if not briefed:
        return result
    times = {path: at for path, (_file, at) in briefed.items()}
    found = await (
        timelines.files_at(whole.workspace, commit, times)
        if commit
        else timelines.since_briefed(whole.workspace, times)
    )
    now = {path: _today(file) for path, file in found.items()}
    changes = {change.path: change for change in whole.files}
    gone = {
        path: Edit(coverage.load(file.origin), coverage.load(file.result))
        for path, (file, _at) in briefed.items()
        if file.after and not found[path].now.exists
    }
    if gone:
        taken = {each.path for each in now.values()}
        unbriefed = [change for change in whole.files if change.path not in taken]
        now |= await asyncio.to_thread(_follow_renames, gone, unbriefed)
    changed = []
    unread = {file.path for snapshot in snapshots for file in snapshot.files if file.is_unread}
    for path, (file, at) in briefed.items():
        today, change = now[path], changes.get(now[path].path)
        result.paths.add(today.path)
        # Under an old name, the scope shows this file's deletion, or another file that is new.
        old_names = {path, file.origin.path}
        result.paths |= {name for name in old_names if name in changes and changes[name].after is None}
        # A range's or an included file's change holds everyone's lines, so its old side is today's base.
        is_from_scope = is_range or bool(
            change and (is_among(today.path, scope.include) or _has_other_source(change, file))
        )
        base: FileText | None
        if is_from_scope:
            base = Edit.of(change).before if change else today
        elif (moved := found[path].moved_base) is None:
            base = None
        else:
            base = today if not moved and today.text is None else today._replace(text=moved)
        may_lack_change = is_earlier_review and not is_from_scope and base is not None
        base = None if base and stored(base) == file.origin and not may_lack_change else base
        hidden = found[path].now.hidden
        if not (base or hidden) and stored(today) == file.result:
            continue
        if why := Why.EXCLUDED if is_among(today.path, scope.exclude) else hidden:
            result.left_out += _left_out(today.path, why, found[path].digest)
            continue
        if base and change and not is_from_scope:
            result.moved[today.path] = change
        if is_due_again := path in unread and today.path != path:
            result.unread_as[today.path] = path
        seen = Edit(coverage.load(file.origin), coverage.load(file.origin if is_due_again else file.result))
        changed.append(
            partial(
                _compare,
                seen,
                base,
                today,
                at,
                found[path].others,
                keeps_base=is_from_scope,
                may_lack_change=may_lack_change,
            )
        )
    if changed:
        result.pending = await asyncio.to_thread(lambda: [compare() for compare in changed])
    return result


def last_briefed(snapshots: Iterable[Snapshot]) -> dict[str, tuple[RoundFile, float]]:
    """By path: each file as the last brief to hold it had it, and when that was."""
    found: dict[str, tuple[RoundFile, float]] = {}
    for snapshot in snapshots:
        for file in snapshot.files:
            found.pop(file.old_path or "", None)
            found.pop(file.unread_as or "", None)
        # A name that wasn't UTF-8 names no file, as we store it.
        found |= {
            file.path: (file, snapshot.taken_at) for file in snapshot.files if "\ufffd" not in file.path
        }
    return found


def _has_other_source(change: FileChange, briefed: RoundFile) -> bool:
    """A copy has become a rename, as its original is gone, or a rename a copy, as its old name is back."""
    if briefed.origin.digest is None:
        return change.old_path not in (None, briefed.origin.path, briefed.path)
    return change.before is None and briefed.origin.path != briefed.path


def _left_out(path: str, why: Why | Hidden, digest: str) -> tuple[LeftOut, ...]:
    return left_out([(path, why)], lambda _path, _why: digest)


def _today(file: BriefedFile) -> FileText:
    return FileText(shown_path(file.now.path), file.now.mode, file.text)


def _follow_renames(gone: Mapping[str, Edit], changes: Sequence[FileChange]) -> dict[str, FileText]:
    """For each briefed file that is now one of the changed ones under another name, that one."""
    new = {each.path: each for each in changes if each.status in ("added", "renamed")}
    by_old_path = {each.old_path: each.path for each in new.values() if each.old_path}
    names = {
        path: by_old_path[edit.before.path] for path, edit in gone.items() if edit.before.path in by_old_path
    }
    names |= match_renames(
        (edit.after for path, edit in gone.items() if path not in names),
        (Edit.of(each).after for each in new.values() if not each.old_path),
    )
    return {path: Edit.of(new[name]).after for path, name in names.items()}


def _compare(
    briefed: Edit,
    base: FileText | None,
    today: FileText,
    at: float,
    others: tuple[str, ...],
    *,
    keeps_base: bool,
    may_lack_change: bool,
) -> Pending:
    """What has happened to a file since the brief.

    `base` is given where the file has changed underneath the change under review, as by a rebase.
    """
    if base is None:
        return Pending(without_reflow(Edit(briefed.after, today)), briefed.before, at, None, others)
    tries = [replay(briefed, base, goes_first=order) for order in (False, True)] + [base] * may_lack_change
    edit = min((without_reflow(Edit(before, today)) for before in tries), key=lambda each: each.size)
    origin = base if keeps_base else replay(Edit(briefed.after, briefed.before), edit.before)
    return Pending(edit, origin, at, None, others)
