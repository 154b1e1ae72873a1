"""DSH as the author. `bridge.mjs` sends the payloads."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from handoff_review.agents.dsh import history, home, judge
from handoff_review.agents.dsh.history import edited_paths
from handoff_review.agents.interface import Contact, Env, Handover, Payload
from handoff_review.agents.shared.plugin.author import PluginAuthor, hand_over, request, unreachable
from handoff_review.sessions.model import events
from handoff_review.sessions.model.session import PastSession, Session, Traits
from handoff_review.text.i18n import _

_DECIDED = {"allowed-once": "approved", "rejected": "declined", "cancelled": "cancelled"}
_STOPPED = {"deny": "blocked", "cancel": "cancelled"}


class DshAuthor(PluginAuthor):
    reading_tools = ("read", "read_image", "glob", "grep", "web_fetch", "web_search", "skill", "todo_write")
    waiting_tools = (
        *("ask_user_question", "exit_plan_mode"),
        *("subagent", "subagent_fork", "workflow", "wait_agent", "send_message"),
    )
    edited_paths = staticmethod(edited_paths)

    def address(self, env: Env) -> dict[str, str]:
        return {"home": str(home.home_of(env)), "profile": home.profile_of(env)}

    def variables_of(self, session: Session) -> Env:
        return {"HANDOFF_DSH_PROFILE": (session.traits.address or {}).get("profile", "web")}

    def traits(self, payload: Payload, env: Env) -> Traits:
        traits = super().traits(payload, env)
        return replace(traits, auto_review=traits.mode == "auto") if traits.mode else traits

    def translate(self, payload: Payload) -> Iterable[events.Event]:
        yield from super().translate(payload)
        call, outcome, detail = payload.get("call"), payload.get("outcome"), payload.get("detail") or ""
        match payload["kind"]:
            case "result" if payload["tool"] == "exit_plan_mode" and payload.get("approved"):
                yield events.PlanApproved(payload["arguments"]["plan"])
            case "judge":
                yield from judge.read(payload)
            case "gate" if call and outcome in _STOPPED:
                yield events.HostActed(call, _STOPPED[outcome], detail)
            case "approval" if call:
                yield events.CallWaiting(call, waiting=outcome is None)
                yield events.HostActed(call, _DECIDED.get(outcome, "blocked") if outcome else "asked", detail)

    async def deliver(self, contact: Contact, text: str) -> Handover:
        try:
            presets = (await request(contact, "presets")).get("presets")
        except ConnectionError:
            presets = None
        if presets is None:
            return unreachable()
        # When DSH stops, it turns its Auto sessions into ones with neither a review nor a sandbox.
        if "auto" in presets and presets[-1] == "danger-full-access":
            waiting_for = _(
                "The session has gone from Auto to full access, so it wasn't woken. "
                "It gets this with your next prompt; type /permission auto first."
            )
            return await hand_over(contact, text, waiting_for=waiting_for)
        return await hand_over(contact, text)

    def has_received(self, contact: Contact, delivery: str) -> bool:
        folder = _home(contact.session)
        messages = home.session_records(folder, contact.session.id, "user/message") if folder else ()
        return any(delivery in home.text_of(message["data"]["content"]) for message in messages)

    def was_deleted(self, contact: Contact) -> bool:
        session, folder = contact.session, _home(contact.session)
        if folder is None:
            return False
        # A live session may have no log yet, and settings can move all logs elsewhere.
        removed = (folder / "sessions").is_dir() and not home.session_folder(folder, session.id)
        return home.is_archived(folder, session.id) or (removed and not session.live)

    def resume_command(self, session: Session) -> list[str]:
        """DSH's web page lists every session, and has no URL for a single one."""
        return ["dsh", "web"]

    def history(self, env: Env) -> Iterator[PastSession]:
        return history.past_sessions(home.home_of(env))

    def workspaces(self, env: Env) -> list[str]:
        return home.workspaces(home.home_of(env))


def _home(session: Session) -> Path | None:
    return Path(session.traits.address["home"]) if session.traits.address else None
