"""Telling a person's command from one that an agent runs."""

import psutil

from handoff_review.agents import registry
from handoff_review.app.command import Call
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.events import CallKind
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.session import Session
from handoff_review.core.words import _


def own_call(app: App, session: Session) -> Call:
    """For what the hub starts by itself on a session's behalf."""
    env = app.service(Sessions).contact(session).env or {}
    return Call(app, "hub", session.cwd, env, session=session.id)


def calling_session(call: Call) -> Session | None:
    """The session in whose running tool call this command is."""
    if call.door in ("slash", "hub"):
        return None
    sessions = call.app.service(Sessions)
    running = [
        session
        for key, presence in sessions.presence.items()
        if any(started.kind is CallKind.COMMAND for started in presence.calls.values())
        and (session := sessions.get(key))
    ]
    if not running:
        return None
    for session in running:
        variable = registry.load(session.agent).session_variable
        if variable and call.env.get(variable) == session.id:
            return session
    above = ancestors(call.pid)
    return next((session for session in running if session.traits.pid in above), None)


def ancestors(pid: int | None) -> set[int]:
    try:
        return {parent.pid for parent in psutil.Process(pid).parents()} if pid else set()
    except psutil.Error:
        return set()


def refuse_if_agent(call: Call) -> None:
    if call.door == "mcp" or calling_session(call):
        raise Refusal(
            Code.WRONG_SESSION,
            _("This is a person's decision, and it came from an agent's tool call."),
            _("Ask the person to do it in their editor or terminal, or with /handoff-review."),
        )
