"""OpenCode as the author. `bridge.mjs` sends the payloads."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path

import psutil

from handoff_review.agents.interface import Contact, Env, HookAnswer, Payload
from handoff_review.agents.opencode import home, store
from handoff_review.agents.opencode.store import edited_paths
from handoff_review.agents.shared.plugin.author import PluginAuthor
from handoff_review.sessions.model.events import Continued
from handoff_review.sessions.model.session import PastSession, Session


class OpenCodeAuthor(PluginAuthor):
    reading_tools = ("read", "glob", "grep", "lsp", "webfetch", "websearch", "skill", "todowrite", "invalid")
    waiting_tools = ("task", "question", "plan_exit")
    edited_paths = staticmethod(edited_paths)

    def address(self, env: Env) -> dict[str, str]:
        return {"database": str(home.database(env))}

    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        if payload["kind"] == "reopened":
            return {"reopened": _reopened_by(payload["pid"])}
        return super().format_answer(payload, answer)

    def parent_of(self, session: Session, how: Continued, others: Sequence[Session]) -> str | None:
        if how.how != "fork":
            return super().parent_of(session, how, others)
        database, known = _database(session), {each.id for each in others}
        sources = store.forked_from(database, session.id) if database else []
        return next((each for each in sources if each in known), None)

    def has_received(self, contact: Contact, delivery: str) -> bool:
        database = _database(contact.session)
        return database is not None and store.was_answered(database, contact.session.id, delivery)

    def was_deleted(self, contact: Contact) -> bool:
        database = _database(contact.session)
        return database is not None and store.is_gone(database, contact.session.id)

    def resume_command(self, session: Session) -> list[str]:
        return ["opencode", "--session", session.id]

    def history(self, env: Env) -> Iterator[PastSession]:
        return store.past_sessions(home.database(env))


def _database(session: Session) -> Path | None:
    return Path(session.traits.address["database"]) if session.traits.address else None


def _reopened_by(pid: int) -> str | None:
    """The session id on its command line, or "last". The plugin's worker can't see the command line."""
    with suppress(psutil.Error):
        words = [piece for word in psutil.Process(pid).cmdline() for piece in word.split("=", 1)]
        if "--fork" not in words:
            named = re.search(r"\0(?:-s|--session)\0(\w+)", "\0".join(words))
            return named[1] if named else "last" if {"-c", "--continue"} & set(words) else None
    return None
