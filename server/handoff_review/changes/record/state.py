"""A workspace's stored timeline, with what we keep of it in memory."""

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace

from handoff_review.changes.model.commands import is_snapshot_of, is_test_output
from handoff_review.changes.model.encoding import shown_path
from handoff_review.changes.model.omissions import Why
from handoff_review.changes.model.owners import RecordedCall, names
from handoff_review.changes.storage.timeline import FollowedFile, StoredWrite, TimelineStore
from handoff_review.sessions.model.events import CallKind


@dataclass
class OpenCall:
    call: RecordedCall
    command: str = ""  # never stored: it may hold a secret
    unrecorded: list[tuple[str, Why]] = field(default_factory=list)  # paths it names that we don't follow
    interrupted: bool = False  # its turn was interrupted while it ran
    targets: str | None = None  # the words that name all that it writes, if its text tells
    earlier_processes: frozenset[int] | None = None  # those that were there when it started


class TimelineState:
    def __init__(self, root: str, store: TimelineStore) -> None:
        self.root = root
        self.store = store
        self.files = {file.id: file for file in store.files()}
        # Of two files that have had one name, the one that exists has it.
        ordered = sorted(self.files.values(), key=lambda file: file.version.exists)
        self.by_path = {file.version.path: file for file in ordered}
        self.ignored: set[str] = set()  # paths of files that we followed until the ignore rules changed
        # A command's text isn't stored, so we no longer know what it said it would write.
        self.running = {call.id: OpenCall(replace(call, only_checks=False)) for call in store.open_calls()}
        self.arrivals = store.arrivals()
        self.generation = 0  # grows whenever a diff may have changed
        self.branches_moved = 0  # the generation in which git last did more than commit
        self.last_update_of: dict[str, int] = {}  # by session, the generation of its last claim or note
        self.writers: set[str] = set()  # sessions with new claims, until the worker announces them
        self.saw_every_call = False  # since the last checkpoint
        self.with_background_jobs: set[str] = set(store.fact("background") or ())  # sessions

    def __contains__(self, path: object) -> bool:
        return path in self.by_path and path not in self.ignored

    def touch(self, files: Iterable[FollowedFile]) -> None:
        """Invalidate whatever is cached about these files."""
        for file in files:
            self.generation += 1
            file.revision = self.generation

    def touch_branches(self) -> None:
        self.generation += 1
        self.branches_moved = self.generation

    def set_ignored(self, paths: set[str]) -> None:
        self.touch(self.by_path[path] for path in paths ^ self.ignored)
        self.ignored = paths

    def claim(self, writes: Collection[StoredWrite], claimants: Iterable[OpenCall]) -> None:
        for running in claimants:
            call = running.call
            if call.kind is CallKind.EDIT:
                claims = [(write, True) for write in writes if write.path in call.paths]
            else:
                text = running.command if running.targets is None else running.targets
                claims = [(w, names(text, os.path.join(self.root, w.path))) for w in writes]
            if call.only_checks and any(is_test_output(write.path) for write in writes):
                # Of several test runs, a new snapshot comes from the session that wrote its test.
                own = [self.files[file].version.path for file in self.store.files_of(call.session, 0)]
                own = [path for path in own if not is_test_output(path)]
                claims = [(write, named or is_snapshot_of(write.path, own)) for write, named in claims]
            if call.only_checks and call.left_at:  # a server would be open for everyone's writes
                claims = [(write, named) for write, named in claims if named or is_test_output(write.path)]
            if claims:
                self.store.add_claims((write.step, call.id, named) for write, named in claims)
                self.touch(self.files[write.file] for write, _ in claims)
                self.writers.add(call.session)
                self.last_update_of[call.session] = self.generation

    def save_call(self, call: RecordedCall) -> bool:
        """Returns whether it has claims, whose owners may now differ."""
        self.store.save_call(call)
        files = self.store.files_claimed_by(call)
        self.touch(self.files[file] for file in files)
        return bool(files)

    def retire_calls(self) -> None:
        """Close the calls that have ended, now that a checkpoint has made their last claims."""
        for call in [running.call for running in self.running.values() if running.call.ended is not None]:
            del self.running[call.id]
            if not self.save_call(call):
                self.store.drop_call(call)

    def set_background_jobs(self, sessions: set[str]) -> None:
        if sessions != self.with_background_jobs:
            self.with_background_jobs = sessions
            self.store.set_fact("background", sorted(sessions))

    def note(self, sessions: Iterable[str], paths: Collection[str], why: Why, at: float) -> None:
        """Have these sessions' diffs list the paths as left out."""
        if why is Why.GAP:
            self.saw_every_call = False
            self.touch(self.files[file] for file in self.store.doubt_idleness())
        for session in set(sessions):
            for path in paths:
                self.store.add_note(session, path, why, at)
                self.generation += 1
                self.last_update_of[session] = self.generation

    def file_once_at(self, path: str) -> FollowedFile | None:
        if "\ufffd" in path:  # as we showed a name that isn't UTF-8
            path = next((name for name in self.by_path if shown_path(name) == path), path)
        file = self.by_path.get(path)
        if file and file.version.exists:
            return file
        return self.files.get(self.store.last_file_at(path) or 0)

    def unowned_since(self, at: float) -> set[str]:
        return {self.files[file].version.path for file in self.store.files_unclaimed_since(at)}

    def commands(self) -> str:
        return "\n".join(running.command for running in self.running.values() if not running.call.left_at)

    def sessions_with_commands(self) -> set[str]:
        """The sessions with a command open, other than in the background."""
        calls = (running.call for running in self.running.values())
        return {call.session for call in calls if call.kind is CallKind.COMMAND and not call.left_at}
