"""Who runs a command, and whether that is a person or an agent."""

import os
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

import psutil

from handoff_review.agents import registry
from handoff_review.agents.interface import Env
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.sessions.model.events import CallKind
from handoff_review.sessions.model.session import Activity, Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _


@dataclass(frozen=True)
class Caller:
    """Who runs a command, and from where."""

    via: Literal["cli", "lsp", "mcp", "slash", "hub"]  # "hub": we started it ourselves
    cwd: str
    env: Mapping[str, str]
    pid: int | None = None
    session: str | None = None  # where a slash command was typed, or a tool was called

    async def workspace(self, timelines: Timelines) -> str:
        if not os.path.isdir(self.cwd):
            raise Refusal(
                Code.NOT_FOUND, _("The current folder no longer exists."), _("Change to a project's folder.")
            )
        return await timelines.workspace_of(self.cwd)


def hub_caller(sessions: SessionRepository, session: Session) -> Caller:
    """For what the hub starts by itself on a session's behalf."""
    return Caller("hub", session.cwd, sessions.contact(session).env or {}, session=session.id)


def calling_session(sessions: SessionRepository, caller: Caller) -> Session | None:
    """The session whose tool call is running this command, if any."""
    running = [session for session in sessions.stored.all() if _may_run_a_command(sessions, session)]
    if caller.via == "hub" or not running:
        return None
    if caller.via == "slash":
        # A person typed it, unless it is the prompt of an agent that another one's tool call started.
        typed_in = sessions.get(caller.session)
        above = ancestors(typed_in.traits.pid if typed_in else None)
    elif named := next((session for session in running if _is_named_in(caller.env, session)), None):
        return named
    else:
        above = ancestors(caller.pid)
    return next((session for session in running if session.traits.pid in above), None)


def _may_run_a_command(sessions: SessionRepository, session: Session) -> bool:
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


def is_person(sessions: SessionRepository, caller: Caller) -> bool:
    return caller.via not in ("mcp", "hub") and not calling_session(sessions, caller)


def calling_agent(sessions: SessionRepository, caller: Caller) -> str | None:
    """The agent that asks, even from a session that we don't track. Empty if we can't tell which."""
    if not is_person(sessions, caller):
        session = calling_session(sessions, caller) or sessions.get(caller.session)
        return session.agent if session else ""
    for agent in registry.load_all() if caller.via == "cli" else ():
        if (named := caller.env.get(agent.session_variable or "")) and not sessions.get(named):
            return agent.name
    return None


def refuse_if_agent(sessions: SessionRepository, caller: Caller) -> None:
    if not is_person(sessions, caller):
        raise Refusal(
            Code.WRONG_SESSION,
            _("This is a person's decision, and it came from an agent's tool call."),
            _("Ask the person to do it in their editor or terminal, or with /handoff-review."),
        )
