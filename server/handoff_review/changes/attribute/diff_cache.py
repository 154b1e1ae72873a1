"""Sessions' change sets, worked out again only for the files that changed since they were last asked for."""

from dataclasses import dataclass, replace
from functools import partial

from handoff_review.changes.attribute.authorship import Authorship, Part
from handoff_review.changes.attribute.reckoning import Question, Reckoning
from handoff_review.changes.attribute.removed_worktrees import Leftovers
from handoff_review.changes.cache import Cache
from handoff_review.changes.diff.render import Rendered, render
from handoff_review.changes.model.change_set import ChangeSet, Discarded, Scope, Tally
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import GAPS, NOT_ITS_WORK, Omission, Why, is_among, left_out
from handoff_review.changes.model.versions import Hidden
from handoff_review.changes.record.state import Ledger
from handoff_review.changes.storage.timeline import File
from handoff_review.text import i18n
from handoff_review.workspace.digests import disk_digest
from handoff_review.workspace.scan import Lookout

_CACHED_BYTES = 24 * 1024 * 1024
_TALLIED_KILOBYTES = 24 * 1024


@dataclass
class _Answer:
    changes: ChangeSet
    as_of: tuple[int, object]  # the ledger's generation, and the language
    reckoning: Reckoning
    rendered: Rendered

    def part_of(self, file: File) -> Part | None:
        """A change that has given up its text is of use only along with its patch."""
        part = self.reckoning.part_of(file)
        change = part and part.change
        return None if change and change.is_in_place and change not in self.rendered else part


class Answers:
    def __init__(self, ledger: Ledger, lookout: Lookout, authorship: Authorship) -> None:
        self._ledger, self._tree = ledger, lookout.tree
        self._reckon = partial(Reckoning, ledger, lookout, authorship)
        self._answers: Cache[Question, _Answer] = Cache(_CACHED_BYTES)
        self._tallies: Cache[Question, tuple[Tally, Reckoning]] = Cache(_TALLIED_KILOBYTES)

    def changes(self, question: Question, taken_at: float) -> ChangeSet:
        answer, now = self._answers.get(question), (self._ledger.generation, i18n.catalog.get())
        if answer is None or answer.as_of != now:
            reckoning = self._reckon(question)
            changes = reckoning.changes(answer.part_of) if answer else reckoning.changes()
            rendered = render(self._tree, changes, answer.rendered if answer else {})
            answer = _Answer(self._change_set(question, reckoning, rendered), now, reckoning, rendered)
            sizes = (len(file.after or "") + len(file.before or "") for file in rendered.values())
            self._answers.put(question, answer, 2 * sum(sizes) + _CACHED_BYTES // 100)
        return replace(answer.changes, taken_at=taken_at)

    def tally(self, question: Question) -> Tally:
        known = self._tallies.get(question)
        if known and known[1].still_holds():
            return known[0]
        reckoning = self._reckon(question)
        files = sum(1 for _ in (reckoning.changes(known[1].part_of) if known else reckoning.changes()))
        tally = Tally(files, not files and all(why in NOT_ITS_WORK for _, why in reckoning.omissions))
        self._tallies.put(question, (tally, reckoning), reckoning.weight)
        return tally

    def leftovers(self, question: Question) -> Leftovers:
        reckoning = self._reckon(question)
        changes = tuple(reckoning.changes())
        return Leftovers(changes, tuple(each for each in reckoning.omissions if each[1] not in NOT_ITS_WORK))

    def _change_set(self, question: Question, reckoning: Reckoning, rendered: Rendered) -> ChangeSet:
        session, scope, leftovers = question
        ledger, parts = self._ledger, reckoning.parts
        accounted = {path for path, _ in reckoning.omissions} | {change.after.path for change in rendered}
        unowned: list[Omission] = [
            (path, Why.NOBODY)
            for path in self._unowned(session, scope) - accounted
            if not is_among(path, scope.exclude)
        ]
        discarded = [
            Discarded(shown_path(ledger.files[file].version.path), part.discarded)
            for file, part in parts.items()
            if part.discarded
        ]
        last_change_at = max((part.last_change_at for part in parts.values()), default=0) or None
        notes = ledger.store.notes(session, 0)

        def digest_of(path: str, why: Why | Hidden) -> str:
            if why not in GAPS:
                return disk_digest(ledger.root, path)
            is_left_over = why is Why.WORKTREE_GONE or (path, why) in leftovers.omissions
            return f"{why}:{notes.get((path, why), 0)}:{leftovers.last_change_at if is_left_over else 0}"

        omitted = left_out(reckoning.omissions + unowned, digest_of)
        return ChangeSet(ledger.root, 0, tuple(rendered.values()), omitted, tuple(discarded), last_change_at)

    def _unowned(self, session: str, scope: Scope) -> set[str]:
        """What changed in the session's time, outside every call."""
        arrived = self._ledger.arrivals.get(session)
        return set() if arrived is None else self._ledger.unowned_since(max(scope.since or 0, arrived))
