"""One pass over all that a session changed."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

from handoff_review.changes.attribute.authorship import Authorship, Part
from handoff_review.changes.attribute.removed_worktrees import Leftovers, with_leftovers
from handoff_review.changes.diff.render import showable
from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.omissions import Omission, Why, is_among
from handoff_review.changes.model.undo import Undone
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF
from handoff_review.changes.record.state import Ledger
from handoff_review.changes.storage.timeline import File
from handoff_review.workspace.scan import Lookout

_FILES_AT_ONCE = 100


class Question(NamedTuple):
    session: str
    scope: Scope
    leftovers: Leftovers = Leftovers()


class Reckoning:
    """`parts` and `omissions` are whole once `changes` has been read to its end."""

    def __init__(self, ledger: Ledger, lookout: Lookout, authorship: Authorship, question: Question) -> None:
        self._ledger, self._lookout, self._authorship = ledger, lookout, authorship
        self._session, self._scope, self._leftovers = question
        self._left_over = {change.after.path for change in self._leftovers.changes}
        self._generation = ledger.generation
        self.parts: dict[int, Part] = {}  # by file
        self.omissions: list[Omission] = []

    @property
    def weight(self) -> int:
        """In kilobytes, roughly."""
        held = (part.size for part in self.parts.values() if part.change and not part.change.is_in_place)
        return 1 + len(self.parts) + (sum(held) + self._leftovers.size) // 1024

    def still_holds(self) -> bool:
        ledger, then = self._ledger, self._generation
        if ledger.generation == then:
            return True
        if self._scope.include or max(ledger.branches_moved, ledger.news_of.get(self._session, 0)) > then:
            return False
        files = [*map(ledger.files.get, self.parts), *map(ledger.by_path.get, self._left_over)]
        return all(file.revision <= then for file in files if file)

    def part_of(self, file: File) -> Part | None:
        """None if it has to be worked out again."""
        is_current = max(file.revision, self._ledger.branches_moved) <= self._generation
        return self.parts.get(file.id) if is_current and file.version.path not in self._left_over else None

    def changes(self, known: Callable[[File], Part | None] = lambda _: None) -> Iterator[Undone]:
        """One after another, as their contents together may be large."""
        scope = self._scope
        shown: set[str] = set()
        changes = with_leftovers(self._changes(known), self._leftovers, self._lookout, scope, self.omissions)
        for change in showable(changes, scope, self.omissions):
            shown.update((change.before.path, change.after.path))
            yield change
        self.omissions = [
            (path, Why.EXCLUDED if is_among(path, scope.exclude) else why) for path, why in self.omissions
        ]
        accounted = shown.union(path for path, _ in self.omissions)
        for path, why in self._ledger.store.notes(self._session, scope.since or 0):
            if path not in accounted and not is_among(path or ".", scope.exclude):
                self.omissions.append((path, Why(why)))

    def _changes(self, known: Callable[[File], Part | None]) -> Iterator[Undone]:
        room, places = MAX_BYTES_AT_ONCE, MAX_FILES_IN_A_DIFF
        for file in self._files():
            if room < 0 or not places:
                self.omissions.append((file.version.path, Why.TOO_MUCH))
                continue
            part = known(file) or self._authorship.part(file, self._session, self._scope)
            if (part.change or part.omission) and not is_among(file.version.path, self._scope.exclude):
                room, places = room - part.size, places - 1
            self.parts[file.id] = replace(part, change=part.change.lightened()) if part.change else part
            if part.omission:
                self.omissions.append(part.omission)
            if part.change:
                yield part.change

    def _files(self) -> Iterator[File]:
        ledger, scope = self._ledger, self._scope
        ids = set(ledger.store.files_of(self._session, scope.since or 0))
        if scope.include:
            ids |= {file.id for file in ledger.files.values() if is_among(file.version.path, scope.include)}
        files = sorted(map(ledger.files.__getitem__, ids), key=lambda file: file.version.path)
        for start in range(0, len(files), _FILES_AT_ONCE):
            some = files[start : start + _FILES_AT_ONCE]
            self._authorship.branches.expected = some
            yield from some
