"""The guardian's judgements, put together from two sources that are each incomplete.

The shared server announces every verdict with its call id, but not the request or the reasoning. The rollouts
have those, in any kind of session, but miss reviews that run concurrently: see `Gaps`.
"""

import contextlib
import json
import time
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review.agents.codex.app_server import Message, ServerError, shared_server
from handoff_review.agents.codex.calls import RecentCalls
from handoff_review.agents.codex.guardian.gaps import Gaps, decision_after
from handoff_review.agents.codex.guardian.rollouts import Assessment, GuardianLogs, describe
from handoff_review.agents.codex.home import Home
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.sessions.model.events import Event, HostActed, Judged, JudgeMissed
from handoff_review.sessions.model.judgement import Judgement
from handoff_review.text.model_reply import BadReport, last_json_object

_LAG_SECONDS = 0.25  # how far one source may be behind the other
_APPROVAL = "The user has manually approved a specific action"


@dataclass(frozen=True)
class _Verdict:
    began: float
    ended: float
    judgement: Judgement


class Guardian:
    def __init__(self, session: str, rollout: Path, calls: RecentCalls) -> None:
        self.gaps = Gaps()
        self._session = session
        self._calls = calls
        self._logs = GuardianLogs(session, rollout)
        self._ready = False
        self._assessments: list[Assessment] = []
        self._verdicts: list[_Verdict] = []
        self._under_review: set[str] = set()
        self._listening = False
        self._blocked: deque[Judgement] = deque(maxlen=50)

    def begin(self, moment: float) -> None:
        """Slow, so it runs in a thread. Nothing is collected before it has finished."""
        self._assessments = self._logs.skip_to(moment)
        self._ready = True

    async def listen(self, home: Home, heard: Callable[[], None]) -> None:
        """Listen for one turn only: a subscriber keeps a session open after the person has left it."""
        with contextlib.suppress(OSError, ServerError, *SHAPE_ERRORS):
            async with shared_server(home) as server:
                if await server.status_of(self._session) != "active":
                    return
                joined = await server.request("thread/resume", threadId=self._session, excludeTurns=True)
                self._listening = joined["thread"]["status"]["type"] == "active"
                try:
                    messages = server.notifications()
                    while self._listening and (message := await anext(messages, None)):
                        self._handle(message["method"], message.get("params") or {}, heard)
                finally:
                    self._listening = False
                    self._under_review.clear()

    def _handle(self, method: str, params: Message, heard: Callable[[], None]) -> None:
        if method == "item/autoApprovalReview/started":
            self._under_review.add(params["reviewId"])
        elif method == "item/autoApprovalReview/completed":
            self._under_review.discard(params["reviewId"])
            # Codex calls this notification unstable. Without it, the rollout still gives a record.
            with contextlib.suppress(*SHAPE_ERRORS):
                began, ended = params["startedAtMs"] / 1000, params["completedAtMs"] / 1000
                self._verdicts.append(_Verdict(began, ended, _announced(params)))
            heard()
        elif method == "turn/completed" and params["threadId"] == self._session:
            self._listening = False

    def collect(self, *, expected: bool, last: bool = False) -> Iterator[Event]:
        """With `expected`, also search for new rollouts. With `last`, stop waiting for the other source."""
        if not self._ready:
            return
        self._assessments += self._logs.read(search=expected or bool(self._verdicts))
        overdue = time.time() - (0 if last else _LAG_SECONDS)
        for verdict in list(self._verdicts):
            details = self._claim(verdict)
            if details or verdict.ended < overdue:
                self._verdicts.remove(verdict)
                yield from self._report(
                    _merged(verdict.judgement, details), verdict.judgement.finish == "aborted"
                )
        if self._under_review or self._verdicts:
            return
        while self._assessments and not (self._listening and self._assessments[0].ended > overdue):
            assessment = self._assessments.pop(0)
            if judgement := assessment.judgement:
                call = self._calls.only_one(judgement.action, assessment.began)
                yield from self._report(replace(judgement, call=call), judgement.finish == "interrupted")
            else:
                yield JudgeMissed()

    def end_turn(self) -> Iterator[Event]:
        missing = list(self.gaps.missing()) if self._ready else []
        for judgement in missing:
            yield from self._report(judgement, interrupted=False)
        self.gaps = Gaps()

    def _claim(self, verdict: _Verdict) -> Judgement | None:
        """Remove and return the rollout's assessment behind this verdict, dropping failed attempts too."""
        began, ended, announced = verdict.began, verdict.ended + _LAG_SECONDS, verdict.judgement
        attempts = [
            (each, each.judgement)
            for each in self._assessments
            if each.judgement and each.judgement.action == announced.action and began <= each.began <= ended
        ]
        failed = [attempt for attempt in attempts if not _is_decided(attempt[1])]
        agreeing = [
            (each, said)
            for each, said in attempts
            if said.decision == announced.decision and (said.reason or "").strip() in (announced.reason or "")
        ]
        if _is_decided(announced) and not agreeing:
            return None
        claimed = failed + agreeing[:1] if _is_decided(announced) else failed
        for each, _said in claimed:
            self._assessments.remove(each)
        return claimed[-1][1] if claimed else None

    def _report(self, judgement: Judgement, interrupted: bool) -> Iterator[Event]:
        judgement = replace(judgement, tool=self._calls.tool_of(judgement.call) or judgement.tool)
        self.gaps.found.append(judgement)
        yield Judged(judgement)
        if judgement.call and interrupted:
            yield HostActed(judgement.call, "cancelled")
        elif judgement.call and judgement.decision != "allow":
            self._blocked.appendleft(judgement)
            yield HostActed(judgement.call, "blocked")

    def overruled(self, note: str) -> Iterator[Event]:
        """After `/approve`, Codex tells the model which denied action the person allows after all."""
        if note.startswith(_APPROVAL):
            with contextlib.suppress(BadReport, KeyError):
                action = describe(last_json_object(note)["action"])
                calls = {each.call for each in self._blocked if each.action == action and each.call}
                if len(calls) == 1:
                    yield HostActed(calls.pop(), "approved")


def _is_decided(judgement: Judgement) -> bool:
    return judgement.decision in ("allow", "deny")


def _announced(verdict: Message) -> Judgement:
    review, action = verdict["review"], verdict["action"]
    reason = review.get("rationale")
    decision = decision_after(reason or "")  # Codex also calls a review that went wrong "denied"
    if review["status"] == "approved":
        decision = "allow"
    elif review["status"] == "denied" and review.get("riskLevel"):
        decision = "deny"
    return Judgement(
        decision,
        tool=action["type"],
        call=verdict.get("targetItemId"),
        action=describe(action),
        arguments=json.dumps(action, indent=2, ensure_ascii=False),
        risk=review.get("riskLevel"),
        reason=reason,
        finish=None if review["status"] in ("approved", "denied") else review["status"],
    )


def _merged(announced: Judgement, details: Judgement | None) -> Judgement:
    if details is None:
        return announced
    return replace(details, call=announced.call, risk=announced.risk, reason=announced.reason)
