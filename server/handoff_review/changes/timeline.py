"""One workspace's timeline. Only its worker's thread may use it."""

import time
from collections.abc import Callable, Collection, Container, Iterable, Mapping
from functools import partial
from pathlib import Path

from cachetools import LRUCache

from handoff_review.changes.attribute.authorship import Authorship
from handoff_review.changes.attribute.branches import Branches
from handoff_review.changes.attribute.diff_cache import Answers
from handoff_review.changes.attribute.reckoning import Question
from handoff_review.changes.attribute.removed_worktrees import Leftovers
from handoff_review.changes.diff.briefed import SinceBrief
from handoff_review.changes.diff.revisions import revise
from handoff_review.changes.model.change_set import ChangeSet, Scope, Tally
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import Why
from handoff_review.changes.record.buffers import Buffers
from handoff_review.changes.record.calls import Calls
from handoff_review.changes.record.recorder import Recorder
from handoff_review.changes.record.state import Ledger
from handoff_review.changes.storage.timeline import TimelineStore
from handoff_review.sessions.model.events import (
    CallEnded,
    CallStarted,
    CallWaiting,
    Event,
    SessionEnded,
    TurnEnded,
)
from handoff_review.workspace.history import Position
from handoff_review.workspace.roots import main_worktree
from handoff_review.workspace.scan import Lookout
from handoff_review.workspace.tree import Tree

_TALLYING_SECONDS = 0.05


class Timeline:
    def __init__(self, root: str, folder: Path, buffers: Buffers, flooded: Callable[[], None]) -> None:
        """`folder` is this workspace's own, inside the folder of all timelines."""
        folder.mkdir(mode=0o700, exist_ok=True)
        tree = Tree(root, str(folder), folder.parent)
        self.store = TimelineStore(database_in(folder))
        self.ledger = Ledger(root, self.store)
        if tree.repositories[""].found:
            self.store.set_fact("repository", main_worktree(root))
        if skipped := self.store.fact("skipped"):
            tree.skipped, tree.skipped_under = skipped
        positions = {prefix: Position(**p) for prefix, p in (self.store.fact("positions") or {}).items()}
        self.lookout = Lookout(tree, positions, flooded)
        self.recorder = Recorder(self.ledger, self.lookout, buffers)
        self._calls = Calls(self.ledger, self.recorder, self.lookout)
        self._moved: LRUCache[tuple[float, int], set[str]] = LRUCache(32)
        self._forget_answers()

    def _forget_answers(self) -> None:
        self._authorship = Authorship(self.ledger, Branches(self.store, self.lookout))
        self._answers = Answers(self.ledger, self.lookout, self._authorship)

    def observe(
        self,
        release: Callable[[], None],
        session: str,
        event: Event,
        at: float,
        *,
        late: bool,
        has_past: bool,
    ) -> None:
        """`release` lets the agent go on before we are done.

        `has_past`: the session has worked before, so if it is new to us, we missed that.
        """
        self._arrive(session, at, has_past)
        match event:
            case CallStarted():
                self._calls.start(session, event, at, late=late)
            case CallWaiting():
                self._calls.wait(session, event, at)
            case CallEnded():
                self._calls.end(session, event, at, release, late=late)
            case _:
                interrupted = isinstance(event, TurnEnded) and event.interrupted
                self._calls.lapse(session, at, release, interrupted=interrupted)
        if isinstance(event, SessionEnded):
            self.ledger.set_background_jobs(self.ledger.with_background_jobs - {session})
        self._calls.heard_from(session, at)

    def begin_during(self, session: str, call: CallStarted, started: float) -> None:
        """This checkout was made by a call that is still running."""
        self._arrive(session, started, has_past=False)
        self.lookout.begin_at_creation()
        self.recorder.at = started
        self._calls.start(session, call, started, late=False, look=False)

    def _arrive(self, session: str, at: float, has_past: bool) -> None:
        if session not in self.ledger.arrivals:
            self.ledger.arrivals[session] = at
            self.store.add_arrival(session, at)
            if has_past:
                self.note_gap(session)

    def note_gap(self, session: str) -> None:
        self.ledger.note([session], [""], Why.GAP, time.time())

    @property
    def wants_a_look(self) -> bool:
        """Few agents say when a permission prompt is answered. Looks part what came before from after."""
        is_waiting = any(r.call.waiting_since is not None for r in self.ledger.running.values())
        return is_waiting and bool(self.lookout.watcher) and "git " not in self.ledger.commands()

    def catch_up(self) -> None:
        if self.ledger.running:
            self.recorder.checkpoint()

    def changes(self, question: Question, *, visited: bool) -> ChangeSet:
        if visited:
            self._arrive(question.session, time.time(), has_past=True)
        self.recorder.checkpoint()
        return self._answers.changes(question, self.recorder.at)

    def tallies(self, questions: Iterable[Question], visitors: Container[str]) -> dict[str, Tally]:
        """For as many of the sessions as can be done before a waiting hook should have its turn."""
        self.recorder.checkpoint()
        found, deadline = {}, time.monotonic() + _TALLYING_SECONDS
        for question in questions:
            if question.session in visitors:
                self._arrive(question.session, time.time(), has_past=True)
            found[question.session] = self._answers.tally(question)
            if time.monotonic() > deadline:
                break
        return found

    def leftovers(self, question: Question, checkout: str) -> Leftovers:
        """Asked once this workspace is gone. It has none for a checkout of another repository."""
        is_related = self.store.fact("repository") == main_worktree(checkout)
        return self._answers.leftovers(question) if is_related else Leftovers()

    def revision(self, question: Question, briefed: Mapping[str, str | None], scope: Scope) -> ChangeSet:
        own, since = self.changes(question, visited=False), scope.since or 0
        others = partial(self._authorship.others, session=question.session, since=since)
        return revise(own, scope, briefed, self._name_now, others)

    def since_briefed(self, briefed: Mapping[str, float]) -> dict[str, SinceBrief]:
        self.recorder.checkpoint()
        return {path: self._since_brief(path, at) for path, at in briefed.items()}

    def _since_brief(self, path: str, at: float) -> SinceBrief:
        file = self._authorship.file_briefed_as(path, at)
        if file and file.version.path in self.ledger.ignored:
            return SinceBrief(file.version.path)
        since = self._authorship.since_brief(file, at) if file else SinceBrief(path)
        # Until we follow a file it is as HEAD has it, and git's changes to it leave no steps.
        was_unfollowed = self.recorder.began <= at and (not file or self._authorship.first_seen(file) >= at)
        if was_unfollowed and since.moved_base is None and path in self._moved_since(at):
            if not file:
                return since._replace(only_moved=True)
            if not file.version.hidden:
                others = tuple(dict.fromkeys(("", *(since.others or ()))))
                return SinceBrief(since.path, others, self._authorship.without_writes(file, at))
        return since

    def _moved_since(self, at: float) -> set[str]:
        key = at, self.ledger.branches_moved
        if key not in self._moved:
            self._moved[key] = {
                path
                for repository in self.lookout.tree.repositories.values()
                if repository.found and repository.is_there
                for move in repository.history.moves_since(at)
                for path in repository.commits.changed_paths(move.old, move.new)
            }
        return self._moved[key]

    def line_owners(self, paths: Iterable[str]) -> dict[str, dict[str, frozenset[str]]]:
        self.recorder.checkpoint()
        files = {path: self.ledger.by_path[path] for path in paths if path in self.ledger}
        return {path: self._authorship.line_owners(file) for path, file in files.items()}

    def checkpoint_if_quick(self) -> None:
        if self.lookout.watcher:
            self.recorder.checkpoint()

    def written_since(self, since: float) -> list[str]:
        self.recorder.checkpoint()
        return sorted(shown_path(path) for path in self.ledger.unowned_since(since))

    def authors_of(self, path: str) -> list[str]:
        return self._authorship.authors_of(path)

    def renamed_to(self, path: str) -> str:
        self.recorder.checkpoint()
        return self._name_now(path)

    def _name_now(self, path: str) -> str:
        file = self.ledger.file_once_at(path)
        return file.version.path if file else path

    def saved(self, path: str, text: str, written: float) -> None:
        self.recorder.checkpoint()
        self.recorder.saved(path, text, written)

    def prune(self, sessions: Collection[str]) -> None:
        ledger = self.ledger
        if (keep := ledger.arrivals.keys() - sessions) != ledger.arrivals.keys():
            self.store.prune(keep)
            ledger.arrivals = self.store.arrivals()
            ledger.running = {key: r for key, r in ledger.running.items() if r.call.session in keep}
            ledger.set_background_jobs(ledger.with_background_jobs & ledger.arrivals.keys())
            ledger.touch(ledger.files.values())
            self._forget_answers()

    def close(self) -> None:
        self.lookout.close()
        self.store.close()


def database_in(folder: Path) -> Path:
    return folder / "timeline.db"
