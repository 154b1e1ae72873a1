"""DSH as the reviewer. It runs in a home of its own that shares the person's sessions and credentials."""

import asyncio
import fcntl
import json
import os
import sys
import time
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from handoff_review.agents.dsh.history import stored_turns
from handoff_review.agents.dsh.home import home_of, is_archived, log_file, session_folder, session_records
from handoff_review.agents.dsh.reviewer_settings import ReviewerPatch
from handoff_review.agents.interface import (
    Assignment,
    Env,
    Opening,
    StoredTurn,
    login_in_variable,
    stored_login,
)
from handoff_review.agents.shared import failures
from handoff_review.agents.shared.acp.reviewer import AcpReviewer, TurnAccount
from handoff_review.agents.shared.acp.session import AcpSession
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.agents.shared.settings.files import read_text, write_atomically
from handoff_review.sandbox.policy import Confinement
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

_SUMMARIES = "storages/session_projcache"  # where the session list finds titles
_HANDOVER_SECONDS = 2


class DshReviewer(AcpReviewer):
    title = "DSH"
    login = "dsh web"
    tools_limited = True

    async def launch(self, assignment: Assignment) -> Launch:
        return await self._launch(assignment, ["dsh", "--profile", "acp"], chat=False)

    async def opening(self, assignment: Assignment) -> Opening:
        launch = await self._launch(assignment, ["dsh", "web", "--no-open", "--port", "0"], chat=True)
        browser = [sys.executable, "-I", str(Path(__file__).with_name("browser.py"))]
        return replace(launch, command=[*browser, *launch.command]).as_opening()

    async def _launch(self, assignment: Assignment, command: list[str], *, chat: bool) -> Launch:
        own = _own_home(assignment, chat=chat)
        needs = await asyncio.to_thread(self._prepare, assignment, own, chat)
        launch = await confine(assignment, self.title, command, needs, env={"DSH_HOME": str(own)})
        # DSH reads the `.env` of the folder that it starts in.
        return replace(launch, cwd=own)

    def _prepare(self, assignment: Assignment, own: Path, chat: bool) -> Confinement:
        home, store = home_of(assignment.env), _store(assignment)
        if assignment.session:
            self._claim(store, assignment.session)
        write_atomically(own / "cordis.patch.yml", ReviewerPatch(assignment).text(store, chat=chat))
        for shared in [".env"] if assignment.once else [".env", _SUMMARIES]:
            (own / shared).parent.mkdir(exist_ok=True)
            (own / shared).unlink(missing_ok=True)
            (own / shared).symlink_to(home / shared)
        sessions = [store / "sessions", store / _SUMMARIES]
        # The home itself stays writable, because DSH renews a login by replacing a file in it.
        frozen = [entry for entry in home.glob("*") if not entry.name.startswith(".credentials")]
        return Confinement(
            writable=[own, home, *sessions, Path(assignment.env.get("HOME", own), ".cache/pkg")],
            read_only=[entry for entry in frozen if entry not in sessions],
        )

    def _claim(self, home: Path, session: str) -> None:
        folder = session_folder(home, session)
        if folder is None or is_archived(home, session):
            raise failures.session_gone(self.title, session)
        lock = folder / "session.lock"
        if _is_held(lock):
            os.utime(lock)  # asks our plugin in the person's DSH to release the session
            deadline = time.monotonic() + _HANDOVER_SECONDS
            while _is_held(lock):
                if time.monotonic() > deadline:
                    raise failures.open_elsewhere(self.title)
                time.sleep(0.02)

    async def try_start(self, assignment: Assignment) -> bool:
        await super().try_start(assignment)
        if await asyncio.to_thread(_lacks_key, assignment):
            raise failures.explain(self.title, _("it finds no login."), login=self.login, status=401)
        return False

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        if spec.provider not in (None, "deepseek-official"):
            return _("login from {source}", source=spec.provider)
        is_stored = "DEEPSEEK_API_KEY:" in read_text(home_of(env) / ".credentials.yaml")  # which comes first
        return stored_login() if is_stored else login_in_variable(env, "DEEPSEEK_API_KEY") or stored_login()

    def store(self, env: Env) -> Path:
        return home_of(env)

    def transcript(self, store: Path, session: str) -> Path | None:
        folder = session_folder(store, session)
        return folder and log_file(folder)

    def is_archived(self, store: Path, session: str) -> bool:
        return is_archived(store, session)

    def turns(self, transcript: Path) -> list[StoredTurn]:
        return list(stored_turns(transcript))

    def choices(self, spec: ReviewerSpec) -> dict[str, str | None]:
        route = json.dumps([spec.provider, spec.model], separators=(",", ":"), ensure_ascii=False)
        return {"model": route if spec.model else None, "thought_level": spec.effort}

    async def configure(self, acp: AcpSession, assignment: Assignment) -> None:
        if assignment.spec.model and not assignment.spec.provider:
            route = await asyncio.to_thread(lambda: ReviewerPatch(assignment).route())
            assignment = replace(assignment, spec=assignment.spec.model_copy(update=route))
        await super().configure(acp, assignment)

    def account(self, acp: AcpSession, assignment: Assignment, since: float) -> TurnAccount:
        usage, status = Usage(), None
        for record in session_records(_store(assignment), acp.id, "assistant/message", "turn/end"):
            if record["time"] < since * 1000:
                continue
            if used := record["data"].get("usage"):
                read = (used.get(key, 0) for key in ("inputTokens", "cacheReadTokens", "cacheWriteTokens"))
                usage += Usage(sum(read), used.get("outputTokens", 0))
            if error := record["data"].get("reason", {}).get("error"):
                status = 401 if error.get("code") == "MISSING_CREDENTIAL" else error.get("status")
        return TurnAccount(usage, status)


def _lacks_key(assignment: Assignment) -> bool:
    """True only if DeepSeek's own server is to be used, and nothing that could hold a key exists."""
    patch, home = ReviewerPatch(assignment), home_of(assignment.env)
    return patch.route()["provider"] == "deepseek-official" and not (
        assignment.env.get("DEEPSEEK_API_KEY")
        or [*home.glob(".env"), *home.glob(".credentials*")]
        or "apiKey" in patch.text(home, chat=False)
    )


def _own_home(assignment: Assignment, *, chat: bool = False) -> Path:
    return assignment.beside_scratch("dsh-chat" if chat else "dsh")


def _store(assignment: Assignment) -> Path:
    """The home that holds its session."""
    return _own_home(assignment) if assignment.once else home_of(assignment.env)


def _is_held(lock: Path) -> bool:
    with suppress(FileNotFoundError), lock.open("rb") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
