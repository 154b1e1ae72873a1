"""Taking what has been reviewed out of a set of changes."""

import asyncio
from collections.abc import Collection, Container, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from threading import Lock

from cachetools import LRUCache, cached

from handoff_review.changes.model.change_set import FileChange, LeftOut
from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.coverage import Edit, FileText, match_renames, subtract
from handoff_review.reviews.model.file_cache import FileCache
from handoff_review.reviews.model.review import StoredFile
from handoff_review.reviews.storage.coverage import CoverageStore, ReviewedChange
from handoff_review.reviews.texts import Texts, digest_of

_CHANGES_TRIED = 24  # for each file, the newest; an exact match counts however old it is
_CACHED_CHARS = 8_000_000
_CACHED_RENAMES = 50


@dataclass(frozen=True)
class Checkout:
    """Where changes are judged: a workspace's files on disk, or one of its commits."""

    workspace: str
    repository: str
    commit: str | None = None


class Coverage:
    def __init__(self, store: CoverageStore, texts: Texts, timelines: Timelines) -> None:
        self._store = store
        self._texts = texts
        self._timelines = timelines
        self._bases: FileCache[Hashable, FileText] = FileCache(
            _CACHED_CHARS, lambda file: len(file.text or "") + 1000, lambda key: key[0][1].path
        )
        self._renames: LRUCache[Hashable, dict[str, str]] = LRUCache(_CACHED_RENAMES)

    async def candidates(self, where: Checkout, edits: Sequence[Edit]) -> list[list[ReviewedChange]]:
        """For each edit, the reviewed changes of its file, under its earlier names too. Newest first."""
        if not edits or not self._store.has_any(where.repository):
            return [[] for _edit in edits]
        by_path = self._store.of_paths(where.repository, {side.path for edit in edits for side in edit})
        strangers = [edit for edit in edits if by_path.keys().isdisjoint(side.path for side in edit)]
        old_names = await self.old_names(where, strangers, {side.path for edit in edits for side in edit})
        by_path |= self._store.of_paths(where.repository, old_names.values())
        names = (
            dict.fromkeys((after.path, before.path, old_names.get(after.path, ""))) for before, after in edits
        )
        # What was only named because of its path is due under another.
        unread = self._store.unread(where.repository, by_path)
        return [
            [
                change
                for name in each
                if name == edit.after.path or name not in unread
                for change in by_path.get(name, [])
            ]
            for edit, each in zip(edits, names, strict=True)
        ]

    async def subtract(
        self, edits: Sequence[Edit], candidates: Sequence[Sequence[ReviewedChange]]
    ) -> list[Edit]:
        """What is left of each edit. One that no review has touched is returned as it is."""
        left, todo = list(edits), {}
        for index, (edit, changes) in enumerate(zip(edits, candidates, strict=True)):
            if not changes:
                continue
            sides = stored(edit.before), stored(edit.after)
            chained = _chained(sides[0], changes)
            key = sides, tuple(dict.fromkeys((*chained[-1:], *changes[:_CHANGES_TRIED])))
            if any(change.after == sides[1] for change in chained):
                left[index] = Edit(edit.after, edit.after)
            elif base := self._bases.get(key):
                left[index] = edit if base == edit.before else Edit(base, edit.after)
            else:
                todo[index] = key, [(each.review, self.load_edit(each)) for each in key[1]]
        if todo:
            found = await asyncio.to_thread(
                lambda: [subtract(edits[index], todo[index][1]) for index in todo]
            )
            for (index, (key, _reviewed)), edit in zip(todo.items(), found, strict=True):
                left[index], self._bases[key] = edit, edit.before
        return left

    async def remaining(
        self, where: Checkout, edits: Sequence[Edit], ignoring: Container[str] = ()
    ) -> list[Edit]:
        """Both steps in one. `ignoring` names reviews that don't count."""
        candidates = await self.candidates(where, edits)
        return await self.subtract(
            edits, [[each for each in some if each.review not in ignoring] for some in candidates]
        )

    def unnamed(
        self, repository: str, entries: Iterable[LeftOut], ignoring: Collection[str] = ()
    ) -> list[LeftOut]:
        """Without the changes that a reviewer has been told of."""
        return [
            each
            for each in entries
            if not (each.digest and self._store.told_of(repository, each).difference(ignoring))
        ]

    def unread(self, repository: str, edits: Collection[Edit]) -> list[str]:
        """The paths of those that count as reviewed though they, or a step towards them, were only named."""
        digests = self._store.unread(repository, [edit.after.path for edit in edits])
        changes = self._store.of_paths(repository, digests)

        def is_unread(before: FileText, after: FileText) -> bool:
            steps = [each.after for each in _chained(stored(before), changes.get(after.path, []))]
            return any(file.digest in digests[after.path] for file in (*steps, stored(after)))

        return [after.path for before, after in edits if after.path in digests and is_unread(before, after)]

    def load(self, file: StoredFile) -> FileText:
        return FileText(file.path, file.mode, self._texts.get_optional(file.digest))

    def load_edit(self, change: ReviewedChange) -> Edit:
        return Edit(self.load(change.before), self.load(change.after))

    async def old_names(self, where: Checkout, edits: Sequence[Edit], changed: set[str]) -> dict[str, str]:
        """By today's path. A diff shows no rename of a file that is new, or that its base has renamed."""
        new = [edit.after for edit in edits if edit.after.text]
        recent = reversed(self._store.recent(where.repository)) if new else ()
        latest = {each.after.path: each.after for each in recent if each.after.path not in changed}
        present = (
            await self._timelines.existing(where.workspace, list(latest), where.commit) if latest else ()
        )
        gone = tuple(file for path, file in latest.items() if file.digest and path not in present)
        if not gone:
            return {}
        key = gone, tuple(map(stored, new))
        if (renames := self._renames.get(key)) is None:
            renames = self._renames[key] = await asyncio.to_thread(
                match_renames, [*map(self.load, gone)], new
            )
        return {path: old_path for old_path, path in renames.items()}


def _chained(start: StoredFile, changes: Iterable[ReviewedChange]) -> list[ReviewedChange]:
    """For each version that reviewed changes lead to from `start`, those changes as one. Oldest first."""
    reached, chained = {start}, []
    for change in sorted(changes, key=lambda change: change.at):
        if change.before in reached:
            reached.add(change.after)
            chained.append(change._replace(before=start))
    return chained


def stored(file: FileText) -> StoredFile:
    return StoredFile(file.path, file.mode, None if file.text is None else _hashed(file.path, file.text)[1])


@cached(FileCache(_CACHED_CHARS, lambda pair: len(pair[0]) + 200, itemgetter(0)), lock=Lock())
def _hashed(_path: str, text: str) -> tuple[str, str]:
    """The text is returned too, so that the cache counts its size."""
    return text, digest_of(text)


def narrowed(change: FileChange, left: Edit) -> FileChange:
    """The change with only that part of it."""
    if left == Edit.of(change):
        return change
    part = replace(left.as_change(certain=change.certain), guessed_encoding=change.guessed_encoding)
    # Our texts have plain line endings and are decoded, so only the whole patch applies to other files.
    return (
        part
        if change.raw_patch == change.patch.encode(errors="replace")
        else replace(part, raw_patch=change.raw_patch)
    )
