"""Reaching a live session: messages for the model, and notices for the person."""

import asyncio
import contextlib
import json
import time
from pathlib import Path
from urllib.parse import quote

from handoff_review import places
from handoff_review.agents.claude import command_line, home
from handoff_review.agents.claude.home import NAME
from handoff_review.agents.claude.hooks import CONTEXT_ROOM
from handoff_review.agents.interface import Handover
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _

_NOTICE_SECONDS = 3
_NARROWEST_FIRST = ("plan", "default", "dontAsk", "acceptEdits", "auto", "bypassPermissions")


async def deliver(session: Session, text: str) -> Handover:
    """Write to the session's inbox socket. The model is told that a peer sent the text, not its user."""
    if session.traits.attended is False:
        # It might exit with the message still in its queue.
        return Handover(False, _("The session runs unattended. It gets this after a tool, or on resuming."))
    config = _config_folder(session)
    address = session.traits.address or {}
    inbox, had = address.get("inbox"), session.traits.mode or "default"
    policy = await asyncio.to_thread(_inbound_policy, session, config)
    if not inbox or policy == "refuse":
        return _by_hook(_("This session takes no messages from others."), text)
    if config is not None and _has_moved_on(session, config):
        return Handover(False, _("That window now shows another session. Resume this one to deliver it."))
    mode = command_line.opening_mode(session) if address.get("resumed") else had
    if _may_be_wider(mode, had):
        return _by_hook(_("It may have been resumed in a wider permission mode, so it wasn't woken."), text)
    try:
        _reader, writer = await asyncio.open_unix_connection(inbox)
    except OSError:
        return _by_hook(_("This session isn't listening."), text)
    # The session's token is left out: with it, the message would look like the session's own.
    writer.write(json.dumps({"type": "user", "message": {"role": "user", "content": text}}).encode() + b"\n")
    await writer.drain()
    writer.close()
    await writer.wait_closed()
    if policy == "hold" or (policy is None and mode == "bypassPermissions"):
        return Handover(True, _("Claude Code is holding the message. Let it in there."))
    return Handover(True, _("Claude Code takes it in after its current step or permission prompt."))


def _may_be_wider(mode: str, had: str) -> bool:
    if {mode, had} <= set(_NARROWEST_FIRST):
        return _NARROWEST_FIRST.index(mode) > _NARROWEST_FIRST.index(had)
    return mode != had


def _by_hook(cause: str, text: str) -> Handover:
    if len(text) <= CONTEXT_ROOM:
        return Handover(False, _("{cause} It gets this with your next prompt.", cause=cause))
    fix = _("This is too long to go with a prompt: paste what `handoff feedback --print` shows.")
    return Handover(False, f"{cause} {fix}")


def _config_folder(session: Session) -> Path | None:
    """Derived from the transcript's path, since the environment is lost when the hub restarts."""
    return Path(session.traits.transcript).parent.parent.parent if session.traits.transcript else None


def _inbound_policy(session: Session, config: Path | None) -> str | None:
    project = home.project_settings(Path(session.workspace))
    files = [*project, *([config / "settings.json"] if config else [])]
    given = [home.read_json(file).get("crossSessionInbound") for file in files]
    return next((policy for policy in ("refuse", "hold", "accept") if policy in given), None)


def _has_moved_on(session: Session, config: Path) -> bool:
    """Whether `/clear` or `/resume` has given the process, and so its socket, to another session."""
    entry = home.read_json(config / "sessions" / f"{session.traits.pid}.json")
    return bool(entry.get("sessionId", session.id) != session.id)


def notices_folder(ours: Path) -> Path:
    return ours / "notices"


async def show_notice(session: str, text: str) -> bool:
    """Leave the text where plugin.js looks twice a second. The plugin removes each file that it shows."""
    folder = notices_folder(Path(places.plugin_folder(NAME))) / quote(session, safe="")
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / str(time.time_ns())
    draft.write_text(text, encoding="utf-8", errors="replace")
    notice = draft.rename(draft.with_suffix(".txt"))
    deadline = time.monotonic() + _NOTICE_SECONDS
    try:
        while notice.exists() and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        return not notice.exists()
    finally:
        notice.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            folder.rmdir()
