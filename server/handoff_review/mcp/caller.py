"""Finding the session that a tool call comes from. MCP has no field for it, so each agent differs."""

from collections.abc import Mapping
from dataclasses import dataclass

from handoff_review.refusal import Code, Refusal
from handoff_review.sessions.callers import ancestors
from handoff_review.sessions.repository import SessionRepository


@dataclass(frozen=True)
class CallOrigin:
    session: str | None = None
    call: str | None = None  # the agent's own id for the call


def find_caller(sessions: SessionRepository, tool: str, meta: Mapping[str, object], pid: int) -> CallOrigin:
    named = [value for value in meta.values() if isinstance(value, str)]
    if any(sessions.log.claimed_by(name) is not None for name in named):
        raise Refusal(
            Code.WRONG_SESSION,
            "A reviewer's session can't use this tool.",
            "Put what you found in your report.",
        )
    running = [
        CallOrigin(session, started.call)
        for session, presence in sessions.presence.items()
        for started in presence.calls.values()
        if started.tool.endswith(tool) or started.call in named
    ]
    if exact := [each for each in running if each.call in named]:
        return next((each for each in exact if each.session in named), exact[0])
    candidates = {name for name in named if sessions.get(name)}
    if not candidates:
        above = ancestors(pid)
        candidates = {each.id for each in sessions.stored.all() if each.live and each.traits.pid in above}
    calls = [each for each in running if each.session in candidates]
    candidates = {each.session for each in calls if each.session} or candidates
    if len(calls) == 1:
        return calls[0]
    # Verdicts that reach no session are better than verdicts that reach the wrong one.
    return CallOrigin(candidates.pop()) if len(candidates) == 1 else CallOrigin()
