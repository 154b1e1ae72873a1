"""Whose change it is, from the tool calls that were open when it was made."""

import math
import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from handoff_review.changes.model.commands import is_test_output
from handoff_review.sessions.model.events import CallKind

LONG_COMMAND_SECONDS, _BRIEF_COMMAND_SECONDS = 10, 2
# A hook runs shortly after what it reports. We allow a longer delay for a path that the call names.
HOOK_DELAY_SECONDS, _LONGEST_HOOK_DELAY_SECONDS = 0.25, 2.0


@dataclass
class RecordedCall:
    id: int
    session: str
    key: str  # the agent's own id for it
    kind: CallKind
    started: float
    paths: list[str] = field(default_factory=list)  # those that an edit tool names, in this workspace
    ended: float | None = None
    waits: list[tuple[float, float]] = field(default_factory=list)
    waiting_since: float | None = None
    lapsed: bool = False  # closed by us, because its end was never reported
    doubtful: bool = False  # its start or end time is unreliable, as after a hook timed out
    ran_seconds: float = 0
    only_checks: bool = False  # by its text it reads, tests or serves, and names any file that it writes
    left_at: float | None = None  # when the agent went on and left it running in the background
    jobs: list[tuple[int, float]] = field(default_factory=list)  # its processes then, by id and start time
    read_late: bool = False  # the agent went on after its end before we had read the files

    @property
    def is_in_front(self) -> bool:
        return self.ended is None and self.left_at is None

    def wait(self, at: float) -> None:
        if self.waiting_since is None:
            self.waiting_since = at

    def resume(self, at: float) -> None:
        if self.waiting_since is not None:
            self.waits.append((self.waiting_since, at))
            self.waiting_since = None

    def end(self, at: float, ran_seconds: float | None) -> None:
        if self.waiting_since is not None and ran_seconds is not None:
            self.resume(max(self.waiting_since, at - ran_seconds))
        waited = sum(end - start for start, end in self.waits)
        self.ran_seconds = at - self.started - waited if ran_seconds is None else ran_seconds
        if self.waiting_since is not None:
            # We don't know when the prompt was answered, so it may have run for the whole wait.
            self.waiting_since, self.ran_seconds = None, math.inf
        self.ended, self.lapsed = at, False

    def leave(self, at: float) -> None:
        self.left_at, self.ended = at, None

    def lapse(self, at: float) -> None:
        self.ended, self.lapsed = at, True


class Claim(NamedTuple):
    """A call was open when a file was written."""

    call: RecordedCall
    named: bool
    written: float
    path: str


# Sessions, each with whether we are certain. Empty for the person and for nobody.
Owners = dict[str, bool]


def owners(claims: Iterable[Claim]) -> Owners:
    running = [claim for claim in claims if _was_running(claim)]
    is_shared = len({claim.call.session for claim in running}) > 1
    running = [claim for claim in running if _may_have_written(claim, is_shared)]
    edits = [claim for claim in running if claim.call.kind is CallKind.EDIT]
    naming = [claim for claim in running if claim.named]
    # A lapsed or doubtful call may not have run at all, so it can't rule the others out.
    for best in (edits, naming):
        if any(map(_is_sure, best)):
            # A call that we read late may have written the same file just before.
            running = best + [
                c for c in running if _is_after_its_end(c) and (c.named or not c.call.only_checks)
            ]
            break
    sessions = {claim.call.session for claim in running}
    return dict.fromkeys(sessions, len(sessions) == 1 and any(map(_is_sure, running)))


def _was_running(claim: Claim) -> bool:
    call, named, written, _path = claim
    delay = _LONGEST_HOOK_DELAY_SECONDS if named else HOOK_DELAY_SECONDS
    if call.waiting_since is not None and written > call.waiting_since:
        return False
    is_over = call.ended is not None and written > call.ended + delay
    if call.doubtful and is_over and not (named or call.read_late):
        return False
    return not any(start < written < end - delay for start, end in call.waits)


def _may_have_written(claim: Claim, is_shared: bool) -> bool:
    """While tests run for long, a change to a source file is far more likely someone else's."""
    call = claim.call
    if not call.only_checks or claim.named or is_test_output(claim.path):
        return True
    if call.ended is None or call.left_at is not None:
        return False
    ran = call.ended - call.started if call.lapsed or call.ran_seconds == math.inf else call.ran_seconds
    return ran <= (_BRIEF_COMMAND_SECONDS if is_shared else LONG_COMMAND_SECONDS)


def _is_after_its_end(claim: Claim) -> bool:
    return claim.call.read_late and claim.written > (claim.call.ended or math.inf)


def _is_sure(claim: Claim) -> bool:
    call = claim.call
    if call.lapsed or call.doubtful or _is_after_its_end(claim):
        return False
    if call.left_at is not None and claim.written > call.left_at:
        return False
    ran = call.ran_seconds if call.ended is not None or call.left_at else claim.written - call.started
    return claim.named or ran <= LONG_COMMAND_SECONDS


def names(command: str, path: str) -> bool:
    """Whether a shell command mentions this absolute path, or a trailing part of it."""
    name = path.rpartition("/")[2]
    command = command.replace("\\ ", " ")
    if name not in command:
        return False
    for mention in re.finditer(rf"(?<![\w./-])([\w./-]*/)?{re.escape(name)}(?![\w/-]|\.\w)", command):
        folders = [part for part in (mention[1] or "").split("/") if part not in ("", ".", "..")]
        if path.endswith("/".join([*folders, name])):
            return True
    return False
