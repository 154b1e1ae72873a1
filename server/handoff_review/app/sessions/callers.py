"""Telling a person's command from one that an agent runs."""

import psutil

from handoff_review.agents import registry
from handoff_review.agents.interface import Env
from handoff_review.app.command import Call
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.events import CallKind
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.session import Activity, Session
from handoff_review.core.words import _


def own_call(app: App, session: Session) -> Call:
    """For what the hub starts by itself on a session's behalf."""
    env = app.service(Sessions).contact(session).env or {}
    return Call(app, "hub", session.cwd, env, session=session.id)


def calling_session(call: Call) -> Session | None:
    """The session in whose running tool call this command is."""
    sessions = call.app.service(Sessions)
    running = [session for session in sessions.stored.all() if _may_run_a_command(sessions, session)]
    if call.door == "hub" or not running:
        return None
    if call.door == "slash":
        # A person typed it, unless it is the prompt of an agent that another one's tool call started.
        typed_in = sessions.get(call.session)
        above = ancestors(typed_in.traits.pid if typed_in else None)
    elif named := next((session for session in running if _is_named_in(call.env, session)), None):
        return named
    else:
        above = ancestors(call.pid)
    return next((session for session in running if session.traits.pid in above), None)


def _may_run_a_command(sessions: Sessions, session: Session) -> bool:
    presence = sessions.presence.get(session.id)
    if presence and any(started.kind is CallKind.COMMAND for started in presence.calls.values()):
        return True
    # A hub that started in the middle of a turn never saw the call begin.
    return session.activity is Activity.BUSY and not (presence and presence.env)


def _is_named_in(env: Env, session: Session) -> bool:
    variable = registry.load(session.agent).session_variable
    return variable is not None and env.get(variable) == session.id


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
