"""Lines for the person, left where plugin.js looks twice a second. It removes each one that it shows."""

import asyncio
import contextlib
import time
from pathlib import Path
from urllib.parse import quote

from handoff_review import places
from handoff_review.agents.claude.names import NAME

_PATIENCE_SECONDS = 3


def folder(ours: Path) -> Path:
    return ours / "notices"


async def show(session: str, text: str) -> bool:
    tray = folder(Path(places.plugin_folder(NAME))) / quote(session, safe="")
    tray.mkdir(parents=True, exist_ok=True)
    draft = tray / str(time.time_ns())
    draft.write_text(text, encoding="utf-8", errors="replace")
    notice = draft.rename(draft.with_suffix(".txt"))
    deadline = time.monotonic() + _PATIENCE_SECONDS
    try:
        while notice.exists() and time.monotonic() < deadline:
            await asyncio.sleep(0.1)
        return not notice.exists()
    finally:
        notice.unlink(missing_ok=True)
        with contextlib.suppress(OSError):
            tray.rmdir()
