"""A reviewer over ACP: runs any agent named in config, and is the base class for known ones."""

import asyncio
import contextlib
import os
import re
import time
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review.agents.interface import (
    Assignment,
    Env,
    Opening,
    Reply,
    Reviewer,
    ReviewerProgress,
    login_in_variable,
)
from handoff_review.agents.shared import failures, unknown_shapes
from handoff_review.agents.shared.acp.confinement import confinement, environment
from handoff_review.agents.shared.acp.session import AcpSession, AgentError
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.agents.shared.process import Launch, Process, confine, running
from handoff_review.agents.shared.tools.command import run_only_command
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

START_SECONDS = 120  # until it has a session

_LOGIN_REQUIRED, _NOT_FOUND = -32000, -32002
_STATUS_OF_CODE: dict[int | None, int] = {_LOGIN_REQUIRED: 401, -32003: 429, 401: 401, 402: 402, 429: 429}
_GONE = re.compile(r"not found|not resumable|unknown session|no previous sessions|invalid session", re.I)
_HELD = re.compile(r"already (?:active|owned|open)|another process", re.I)


@dataclass(frozen=True)
class TurnAccount:
    """Facts about a turn that ACP leaves out, read from the agent's own store."""

    usage: Usage
    status: int | None = None  # the model server's HTTP status, if the turn failed


class _Unwatched:
    def started(self, session: str, protection: Protection) -> None: ...

    def doing(self, activity: str) -> None: ...

    def spent(self, usage: Usage) -> None: ...


class AcpReviewer(Reviewer):
    """Runs the command in `spec.acp`. Known agents override `launch` and whatever else differs."""

    title = ""
    login = ""  # the command that logs in
    tools_limited = False  # whether `launch` and `configure` take away the shell and the write tools
    checks_login_at_start = False  # whether it refuses a session when it has no login

    async def launch(self, assignment: Assignment) -> Launch:
        home = assignment.env.get("HOME", "~")
        command, writable, readable = (
            [re.sub(r"^~(?=/|$)", lambda _match: home, word) for word in words]
            for words in (assignment.spec.acp, assignment.spec.writable, assignment.spec.readable)
        )
        # A relative path would resolve in the workspace, which must not choose programs or permissions.
        for path in [*writable, *readable, *(word for word in command[:1] if os.sep in word)]:
            if not os.path.isabs(path):
                raise Refusal(
                    Code.INVALID,
                    _("The reviewer's path {path} is relative.", path=path),
                    _("In config.toml, start it with / or ~."),
                )
        folders = (list(map(Path, paths)) for paths in (writable, readable))
        needs = await asyncio.to_thread(confinement, assignment, command, *folders)
        title = Path(command[0]).name
        assignment = replace(assignment, env=await asyncio.to_thread(environment, assignment, title))
        return await confine(assignment, title, command, needs, tools_limited=False)

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        return login_in_variable(env, *spec.env) or _("its own login")

    def tools(self, assignment: Assignment) -> list[str]:
        """The MCP server to name over ACP. Known agents get it from their settings, which a chat has too."""
        return [] if self.tools_limited else run_only_command(assignment)

    def choices(self, spec: ReviewerSpec) -> dict[str, str | None]:
        """Session options by ACP category. They are set in this order, on new and resumed sessions."""
        model = f"{spec.provider}/{spec.model}" if spec.provider and spec.model else spec.model
        return {"mode": spec.preset, "model": model, "thought_level": spec.effort}

    async def configure(self, acp: AcpSession, assignment: Assignment) -> None:
        for category, value in self.choices(assignment.spec).items():
            if value is None:
                continue
            try:
                await acp.choose(category, value)
            except AgentError as error:
                raise Refusal(
                    Code.INVALID,
                    _("The reviewer can't use {value}: {said}", value=value, said=error),
                    _("Correct its model, provider, preset or effort in config.toml."),
                ) from None
        if acp.can("title"):
            with contextlib.suppress(AgentError):
                await acp.request("session/set_title", title=assignment.title)

    def account(self, acp: AcpSession, assignment: Assignment, since: float) -> TurnAccount:
        """Runs in a thread after the process has exited, whether or not the turn succeeded."""
        return TurnAccount(acp.usage)

    async def opening(self, assignment: Assignment) -> Opening:
        raise Refusal(
            Code.INVALID,
            _("An agent named with `acp` has no chat that we can open."),
            _("Put your question with `handoff ask`."),
        )

    async def try_start(self, assignment: Assignment) -> bool:
        await self._run(assignment, _Unwatched(), prompts=False)
        return self.checks_login_at_start

    async def run(self, assignment: Assignment, progress: ReviewerProgress) -> Reply:
        return await self._run(assignment, progress, prompts=True)

    async def _run(self, assignment: Assignment, progress: ReviewerProgress, *, prompts: bool) -> Reply:
        launch = await self.launch(assignment)
        protection = Protection(self.tools_limited, launch.sandbox, shell=not self.tools_limited)
        since = time.time()
        acp = None
        account = TurnAccount(Usage())
        try:
            async with running(launch) as process:
                acp = AcpSession(process, assignment.workspace, progress.doing, self.tools(assignment))
                try:
                    await self._start(acp, process, assignment, launch.title)
                    progress.started(acp.id, protection)
                    reply = await acp.prompt(assignment.prompt) if prompts else ""
                    await process.finish()
                    return Reply(reply)
                except AgentError as error:
                    said, status = str(error), _STATUS_OF_CODE.get(error.code)
                    await process.finish()
                except ConnectionError:
                    said, status = await process.exit_reason(), None
                except SHAPE_ERRORS:
                    unknown_shapes.note(launch.title, "reply")
                    said, status = _("its answer doesn't follow the Agent Client Protocol."), None
        finally:
            if acp and acp.id:
                account = TurnAccount(acp.usage)
                # An unknown store format must not fail the review.
                with contextlib.suppress(OSError), unknown_shapes.skipping(launch.title, "transcript"):
                    account = await asyncio.to_thread(self.account, acp, assignment, since)
                if account.usage != Usage():
                    progress.spent(account.usage)
        login = self.login or launch.title
        raise failures.explain(launch.title, said, login=login, status=status or account.status)

    async def _start(self, acp: AcpSession, process: Process, assignment: Assignment, title: str) -> None:
        try:
            async with asyncio.timeout(START_SECONDS):
                await acp.initialize()
                try:
                    await _open(acp, assignment.session, title)
                except AgentError as error:
                    # A known agent's login is chosen at its launch, and any other may be another account.
                    may_log_in = error.code == _LOGIN_REQUIRED and assignment.spec.acp
                    if not (may_log_in and await acp.authenticate(assignment.env)):
                        raise
                    await _open(acp, assignment.session, title)
                await self.configure(acp, assignment)
        except TimeoutError:
            silence = _("it doesn't answer in the Agent Client Protocol.")
            raise AgentError(f"{process.stderr_tail} … {silence}".removeprefix(" … ")) from None


async def _open(acp: AcpSession, session: str | None, title: str) -> None:
    if session is None:
        return await acp.open("session/new")
    way = next((way for way in ("resume", "load") if acp.can(way)), None)
    if way is None:
        raise failures.session_gone(title, session)
    try:
        await acp.open(f"session/{way}", sessionId=session)
    except AgentError as error:
        if error.code == _LOGIN_REQUIRED:
            raise
        if _HELD.search(str(error)):
            raise failures.open_elsewhere(title) from None
        # Some agents give no cause, so check their list of sessions.
        gone = error.code == _NOT_FOUND or _GONE.search(str(error))
        if gone or (acp.can("list") and not await acp.lists(session)):
            raise failures.session_gone(title, session) from None
        raise
