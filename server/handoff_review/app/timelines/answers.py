"""A session's change set, worked out again only for the files that changed since it was last asked for."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from handoff_review.app.timelines.authorship import Authorship, Part
from handoff_review.app.timelines.branches import Branches, State
from handoff_review.app.timelines.cache import Cache
from handoff_review.app.timelines.diffs import Rendered, render
from handoff_review.app.timelines.ledger import Ledger
from handoff_review.app.timelines.reasons import Omission, Why, is_among, left_out
from handoff_review.core import words
from handoff_review.core.changes import ChangeSet, Discarded, Scope
from handoff_review.core.timeline.text import shown_path
from handoff_review.core.timeline.undo import Undone
from handoff_review.core.timeline.versions import MAX_BYTES_AT_ONCE
from handoff_review.store.timeline import File
from handoff_review.workspace.lookout import Lookout

_CACHED_BYTES = 24 * 1024 * 1024
_FILES_AT_ONCE = 100

_Key = tuple[int, int, bool]  # a file's id, its revision, and whether it is ignored
_Parts = dict[_Key, Part]


@dataclass
class _Answer:
    changes: ChangeSet
    generation: int = -1
    language: object = None
    branches: State = ()
    parts: _Parts = field(default_factory=dict)
    rendered: Rendered = field(default_factory=dict)

    def reusable(self, key: _Key) -> Part | None:
        """An edit in place has given up its text, so it is of use only along with its patch."""
        part = self.parts.get(key)
        if part is None or (part.omission and part.omission[1] is Why.TOO_MUCH):
            return None
        return None if part.change and part.change.is_in_place and part.change not in self.rendered else part


class Answers:
    def __init__(self, ledger: Ledger, lookout: Lookout) -> None:
        self._ledger, self._store, self._tree = ledger, ledger.store, lookout.tree
        self._branches = Branches(ledger.store, lookout)
        self._authorship = Authorship(ledger, self._branches)
        self._answers: Cache[tuple[str, Scope], _Answer] = Cache(_CACHED_BYTES)
        self._authors: Cache[tuple[int, int, State], list[str]] = Cache(1000)

    def changes(self, session: str, scope: Scope, taken_at: float) -> ChangeSet:
        answer = self._answers.get((session, scope)) or _Answer(ChangeSet(self._ledger.root, 0))
        if (answer.generation, answer.language) != (self._ledger.generation, words.catalog.get()):
            answer = self._work_out(session, scope, answer)
            sizes = (len(file.after or "") + len(file.before or "") for file in answer.changes.files)
            self._answers.put((session, scope), answer, 2 * sum(sizes) + _CACHED_BYTES // 100)
        return replace(answer.changes, taken_at=taken_at)

    def _work_out(self, session: str, scope: Scope, last: _Answer) -> _Answer:
        ledger, branches = self._ledger, self._branches.state()
        parts: _Parts = {}
        changes = self._changes(session, scope, last if branches == last.branches else None, parts)
        rendered, omissions = render(self._tree, changes, scope, last.rendered)
        omissions += (part.omission for part in parts.values() if part.omission)
        omissions = [
            (path, Why.EXCLUDED if is_among(path, scope.exclude) else why) for path, why in omissions
        ]
        accounted = {path for path, _ in omissions} | {change.after.path for change in rendered}
        omissions += (entry for entry in self._besides(session, scope) if entry[0] not in accounted)
        discarded = [
            Discarded(shown_path(ledger.files[key[0]].version.path), part.discarded)
            for key, part in parts.items()
            if part.discarded
        ]
        result = ChangeSet(
            ledger.root,
            0,
            tuple(rendered.values()),
            left_out(omissions),
            tuple(sorted(discarded, key=lambda entry: entry.path)),
            max((part.last_change_at for part in parts.values()), default=0) or None,
        )
        return _Answer(result, ledger.generation, words.catalog.get(), branches, parts, rendered)

    def _changes(self, session: str, scope: Scope, last: _Answer | None, parts: _Parts) -> Iterator[Undone]:
        """A few files at a time, as their contents together may be large. Fills in `parts` on the way."""
        ledger = self._ledger
        ids = set(self._store.files_of(session, scope.since or 0))
        if scope.include:
            ids |= {file.id for file in ledger.files.values() if is_among(file.version.path, scope.include)}
        files = sorted(map(ledger.files.__getitem__, ids), key=lambda file: file.version.path)
        room = MAX_BYTES_AT_ONCE
        for start in range(0, len(files), _FILES_AT_ONCE):
            self._branches.expect(some := files[start : start + _FILES_AT_ONCE])
            for file in some:
                key = file.id, file.revision, file.version.path in ledger.ignored
                if room < 0:
                    parts[key] = Part(omission=(file.version.path, Why.TOO_MUCH))
                    continue
                part = (last and last.reusable(key)) or self._authorship.part(file, session, scope)
                room -= 0 if is_among(file.version.path, scope.exclude) else part.size
                parts[key] = replace(part, change=part.change.lightened()) if part.change else part
                if part.change:
                    yield part.change
        self._branches.expect(())

    def _besides(self, session: str, scope: Scope) -> list[Omission]:
        """What we noted during its calls, and what changed in its time with no owner."""
        found: list[Omission] = [
            (path, Why(why)) for path, why in self._store.notes(session, scope.since or 0)
        ]
        if session in self._ledger.arrivals:
            since = max(scope.since or 0, self._ledger.arrivals[session])
            found += ((path, Why.NOBODY) for path in self._ledger.unowned_since(since))
        return [(path, why) for path, why in found if not is_among(path or ".", scope.exclude)]

    def authors_of(self, path: str) -> list[str]:
        file = self._ledger.by_path.get(path)
        if file is None:
            return []
        key = file.id, file.revision, self._branches.state()
        if (authors := self._authors.get(key)) is None:
            self._branches.expect(())
            by_step = sorted(self._authorship.owners(file).items(), reverse=True)
            sessions = dict.fromkeys(session for _, owners in by_step for session in owners)
            authors = [
                session for session in sessions if self._authorship.part(file, session, Scope()).change
            ]
            self._authors.put(key, authors, 1)
        return list(authors)

    def file_once_at(self, path: str) -> File | None:
        if "\ufffd" in path:  # as we showed a name that isn't UTF-8
            path = next((name for name in self._ledger.by_path if shown_path(name) == path), path)
        file = self._ledger.by_path.get(path)
        if file and file.version.exists:
            return file
        return self._ledger.files.get(self._store.last_file_at(path) or 0)

    def others(self, path: str, session: str | None, since: float) -> tuple[str, ...]:
        """Who besides the session changed a file. "" stands for the person and for anyone unknown."""
        file = self._ledger.by_path.get(path)
        if file is None:
            return ("",)
        owners = self._authorship.owners(file)
        steps = [step for step in self._store.steps(file.id)[1:] if step.at > since]
        found = dict.fromkeys(owner for step in steps for owner in owners.get(step.id) or [""])
        return tuple(owner for owner in found if owner != session) if steps else ("",)
