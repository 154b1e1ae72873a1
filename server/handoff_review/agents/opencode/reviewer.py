"""OpenCode as the reviewer. Its settings and sessions are its own; the logins are the person's."""

import asyncio
import json
import secrets
from dataclasses import replace
from pathlib import Path

from handoff_review.agents.interface import Assignment, Env, Opening
from handoff_review.agents.opencode import home, store
from handoff_review.agents.opencode.reviewer_settings import (
    project_plugins,
    reviewer_model,
    reviewer_servers,
    reviewer_settings,
)
from handoff_review.agents.shared import failures
from handoff_review.agents.shared.acp.reviewer import AcpReviewer, TurnAccount
from handoff_review.agents.shared.acp.session import AcpSession
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.policy import Confinement
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _

_REVIEW_FILE = "handoff-review.json"  # for `reviewer.mjs`
_UNSET = (
    "OPENCODE_CONFIG",
    "OPENCODE_CONFIG_DIR",
    "OPENCODE_TUI_CONFIG",
    "OPENCODE_PERMISSION",
    "OPENCODE_PURE",
)


class OpenCodeReviewer(AcpReviewer):
    title = "OpenCode"
    login = "opencode auth login"
    tools_limited = True

    async def launch(self, assignment: Assignment) -> Launch:
        return await self._launch(assignment, ["opencode", "acp"], chat=False)

    async def opening(self, assignment: Assignment) -> Opening:
        command = ["opencode", str(assignment.workspace), "--session", assignment.session or ""]
        return (await self._launch(assignment, command, chat=True)).as_opening()

    async def _launch(self, assignment: Assignment, command: list[str], *, chat: bool) -> Launch:
        own = assignment.beside_scratch("opencode")
        database = await asyncio.to_thread(_database, assignment)
        settings = await asyncio.to_thread(self._prepare, assignment, own / "opencode", database, chat)
        env = {
            "XDG_CONFIG_HOME": str(own),
            "OPENCODE_TEST_HOME": str(own),  # the only way to keep it out of ~/.opencode
            "OPENCODE_CONFIG_CONTENT": settings,  # may hold keys, so it stays off the disk
            "OPENCODE_DB": str(database),
            "OPENCODE_DISABLE_PROJECT_CONFIG": "1",
            "OPENCODE_SERVER_PASSWORD": secrets.token_urlsafe(),  # `opencode acp` also listens on a port
            "HANDOFF_OPENCODE_REVIEW": str(own / "opencode" / _REVIEW_FILE),
        }
        kept = {name: value for name, value in assignment.env.items() if name not in _UNSET}
        writable = [home.folder(kept, kind) for kind in ("data", "state", "cache")]
        plugins = await asyncio.to_thread(project_plugins, assignment.workspace)
        needs = Confinement(writable=[*writable, own, database.parent], hidden=plugins)
        launch = await confine(replace(assignment, env=kept), self.title, command, needs, env=env)
        if plugins and not launch.sandbox and assignment.read_only:
            raise Refusal(
                Code.NO_SANDBOX,
                _(
                    "OpenCode would run the plugins in {path}, and there is no sandbox to hide them.",
                    path=plugins[0],
                ),
                _("Run `handoff doctor` to mend the sandbox, or choose another reviewer with --reviewer."),
            )
        return launch

    def _prepare(self, assignment: Assignment, config: Path, database: Path, chat: bool) -> str:
        if assignment.session and (not database.exists() or store.is_gone(database, assignment.session)):
            raise failures.session_gone(self.title, assignment.session)
        # Without these, OpenCode downloads a package for plugins' authors before it loads ours.
        (config / "node_modules").mkdir(parents=True, exist_ok=True)
        installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        (config / "package-lock.json").write_text(json.dumps(installed))
        review = {
            "title": assignment.title,
            "chat": chat and assignment.session,
            "launcher": str(assignment.launcher or ""),
            "servers": reviewer_servers(assignment),
        }
        (config / _REVIEW_FILE).write_text(json.dumps(review))
        return json.dumps(reviewer_settings(assignment))

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        provider = spec.provider or (spec.model or "").rpartition("/")[0].partition("/")[0]
        return _("login from {source}", source=provider) if provider else super().login_kind(spec, env)

    def choices(self, spec: ReviewerSpec) -> dict[str, str | None]:
        return super().choices(spec) | {"mode": store.REVIEWER_AGENT}

    async def configure(self, acp: AcpSession, assignment: Assignment) -> None:
        """Always name the model: otherwise OpenCode may fall back on another vendor's."""
        model = await asyncio.to_thread(reviewer_model, assignment)
        spec = assignment.spec.model_copy(update={"provider": None, "model": model})
        await super().configure(acp, replace(assignment, spec=spec))

    def account(self, acp: AcpSession, assignment: Assignment, since: float) -> TurnAccount:
        return store.account(_database(assignment), acp.id, since)


def _database(assignment: Assignment) -> Path:
    """A private database if possible: in the person's, `opencode --continue` would open the reviewer."""
    shared = home.database(assignment.env)
    return shared if store.holds_logins(shared) else assignment.scratch / "opencode.db"
