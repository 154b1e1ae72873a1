"""Sending text to a live session: as a tool's output on the shared server, or as a queued prompt."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from handoff_review.agents.codex.app_server import AppServer, ServerError, shared_server
from handoff_review.agents.codex.home import TITLE, Home
from handoff_review.agents.interface import Env, Handover
from handoff_review.agents.shared.process import Launch, running
from handoff_review.text.i18n import _

SOURCE = "handoff_review"  # the tool whose output the model is shown
# Codex cuts the middle out of a tool's output, from 10,000 bytes for a model that it doesn't know.
_PART_BYTES = 9000
_ARGUMENT_BYTES = 120_000  # Linux allows 128 KiB


def _parts(text: str) -> Iterator[str]:
    while text:
        part = text[:_PART_BYTES].encode(errors="replace")[:_PART_BYTES].decode(errors="ignore")
        if len(part) < len(text) and "\n" in part:
            part = part[: part.rindex("\n") + 1]
        yield part
        text = text[len(part) :]


async def _inject(server: AppServer, session: str, parts: list[str]) -> None:
    items = [{"type": "function_call_output", "name": SOURCE, "output": part} for part in parts]
    await server.request("thread/inject_items", threadId=session, items=items)


async def as_tool_output(home: Home, session: str, text: str, in_flight: list[str]) -> Handover | None:
    """Wake the session or join its turn, changing no setting. None if it isn't on the shared server."""
    *first, last = parts = list(_parts(text))
    sent = False
    try:
        async with shared_server(home) as server:
            status = await server.status_of(session)
            if status == "notLoaded":
                return None
            sent = True
            in_flight += parts if status == "active" else []
            if first:
                await _inject(server, session, first)
            await server.request(
                "turn/start", threadId=session, input=[], toolOutput={"name": SOURCE, "output": last}
            )
    except ServerError as error:
        if not sent:
            return None
        in_flight[:] = [part for part in in_flight if part != last]
        return Handover(bool(first), _("Codex didn't take it: {said}", said=error))
    except OSError:
        return Handover(True) if sent else None
    return Handover(True, _("Codex takes it in after its current step.") if status == "active" else "")


async def store(home: Home, session: str, part: str) -> None:
    """Add the text to the session's history without waking it."""
    with contextlib.suppress(OSError, ServerError):
        async with shared_server(home) as server:
            await _inject(server, session, [part])


async def as_prompt(program: str, env: Env, home: Home, session: str, text: str) -> Handover:
    """Queue text for a session outside the shared server. Codex treats it as the person's own words."""
    if len(text.encode(errors="replace")) > _ARGUMENT_BYTES or "\0" in text:
        return Handover(False, _("Codex takes it in with your next prompt."))
    command = [program, "queue", "--thread", session, f"--message={text}"]
    launch = Launch(TITLE, command, {**env, "CODEX_HOME": str(home.folder)}, Path(home.folder), None)
    async with running(launch) as process:
        if await process.finish(patience=15):
            return Handover(False, _("Codex didn't take it: {said}", said=process.stderr_tail))
    return Handover(True, _("It is in Codex's queue, which this session looks at every 10 seconds or so."))
