"""Codex as a reviewer, through `codex exec`."""

import asyncio
import contextlib
import json
import re
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from handoff_review.agents.codex import confinement
from handoff_review.agents.codex.app_server import ServerError, ask_private_server
from handoff_review.agents.codex.home import NAME, TITLE, Home
from handoff_review.agents.codex.installer import list_hooks
from handoff_review.agents.codex.rollout import marks, unpack
from handoff_review.agents.interface import (
    Assignment,
    Env,
    Opening,
    Reply,
    Reviewer,
    ReviewerProgress,
    login_in_variable,
    stored_login,
)
from handoff_review.agents.shared import failures, unknown_shapes
from handoff_review.agents.shared.hooks import is_ours
from handoff_review.agents.shared.json_lines import Row, read_rows, time_of
from handoff_review.agents.shared.process import Process, running
from handoff_review.agents.shared.settings.files import read_settings
from handoff_review.agents.shared.tools.activity import describe
from handoff_review.files import write_atomically
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

_TITLE_SECONDS = 10
_STATUS_SECONDS = 60
_EVENTS = (
    *("thread.started", "turn.started", "turn.completed", "turn.failed"),
    *("item.started", "item.updated", "item.completed", "error"),
)
_NO_KEY = re.compile(r"missing environment variable", re.IGNORECASE)


class CodexReviewer(Reviewer):
    async def run(self, assignment: Assignment, progress: ReviewerProgress) -> Reply:
        home = Home.named_by(assignment.env)
        # Given an unknown session id, Codex may silently start a new session.
        if assignment.session and not await asyncio.to_thread(home.rollout, assignment.session):
            raise failures.session_gone(TITLE, assignment.session)
        words = ["exec", "--json", "--skip-git-repo-check", "--ignore-rules", *_profile(assignment, home)]
        if assignment.schema:
            schema = confinement.schema_file(assignment)
            await asyncio.to_thread(write_atomically, schema, json.dumps(strict(assignment.schema)).encode())
            words += ["--output-schema", str(schema)]
        words += ["--ephemeral"] if assignment.once else []
        words += ["resume", assignment.session] if assignment.session else []
        launch = await confinement.launch(assignment, [*words, "-"])
        turn = _ExecReader(assignment, progress, Protection(True, launch.sandbox, shell=False))
        since = time.time()
        try:
            async with running(launch) as process:
                process.send(assignment.prompt, last=True)
                return await turn.read(process)
        finally:
            await turn.close()
            if turn.session and (usage := await asyncio.to_thread(_spent, home, turn.session, since)).tokens:
                progress.spent(usage)

    async def opening(self, assignment: Assignment) -> Opening:
        home, with_hooks = Home.named_by(assignment.env), {"features.hooks": True}
        try:
            listed = await list_hooks(await confinement.launch(assignment, ["app-server"], with_hooks))
        except ServerError as error:
            raise failures.explain(TITLE, str(error), login="codex login") from None
        # Our hooks stay on, for `$handoff-review`. A profile's hooks can't be listed, so then all stay off.
        kept = [hook for hook in listed if is_ours(hook, NAME) and hook["trustStatus"] == "trusted"]
        theirs = {hook["key"]: {"enabled": False} for hook in listed if hook not in kept}
        loosened = {**with_hooks, "hooks.state": theirs} if kept and not assignment.spec.preset else {}
        words = ["resume", "--no-daemon", *_profile(assignment, home), assignment.session or ""]
        return (await confinement.launch(assignment, words, loosened)).as_opening()

    async def try_start(self, assignment: Assignment) -> bool:
        _profile(assignment, Home.named_by(assignment.env))
        launch = await confinement.launch(assignment, ["app-server"])
        try:
            config = (await ask_private_server(launch, "config/read"))["config"]
        except ServerError as error:
            raise _refusal(str(error)) from None
        if assignment.spec.preset:  # its server takes no profile, which may name another provider
            return False
        name = config.get("model_provider") or "openai"
        provider = (config.get("model_providers") or {}).get(name) or {}
        if (key := provider.get("env_key")) and not launch.env.get(key):
            raise _refusal(f"missing environment variable {key}")
        if key or (name != "openai" and not provider.get("requires_openai_auth")):
            return bool(key)
        if not login_in_variable(launch.env, "CODEX_API_KEY", "CODEX_ACCESS_TOKEN"):
            # Not the server's `account/read`, which asks OpenAI.
            async with running(await confinement.launch(assignment, ["login", "status"])) as process:
                if await process.finish(_STATUS_SECONDS):
                    raise _refusal(await process.exit_reason())
        return True

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        settings = read_settings(Home.named_by(env).config)
        name = spec.provider or settings.get("model_provider")
        provider = settings.get("model_providers", {}).get(name)
        if provider is None or provider.get("requires_openai_auth"):
            return login_in_variable(env, "CODEX_API_KEY", "CODEX_ACCESS_TOKEN") or stored_login()
        return _("login from {source}", source=provider.get("env_key") or f"model_providers.{name}")

    def store(self, env: Env) -> Path:
        return Home.named_by(env).folder

    def transcript(self, store: Path, session: str) -> Path | None:
        return Home(store).rollout(session)


class _ExecReader:
    def __init__(self, assignment: Assignment, progress: ReviewerProgress, protection: Protection) -> None:
        self.session: str | None = None
        self._assignment = assignment
        self._progress = progress
        self._protection = protection
        self._naming: asyncio.Task[None] | None = None

    async def read(self, process: Process) -> Reply:
        """Read until the turn completes or fails. An "error" item may be only a warning."""
        text = ""
        async for event in process.messages():
            unknown_shapes.note_unless_among(_EVENTS, TITLE, "reply", event.get("type"))
            item = event.get("item") or {}
            has_begun = item.get("type", "error") != "error"  # naming it sooner would slow the start
            if has_begun and not (self._naming or self._assignment.once):
                self._naming = asyncio.create_task(self._name())
            match event.get("type"), item.get("type"):
                case "thread.started", None:
                    self.session = event["thread_id"]
                    self._progress.started(event["thread_id"], self._protection)
                case "item.started", "mcp_tool_call":
                    self._note_call(item)
                case "item.completed", "agent_message":
                    text = item["text"]
                case "turn.completed", None:
                    if self._assignment.once:  # it has no rollout
                        self._progress.spent(_usage(event["usage"]))
                    await asyncio.gather(process.finish(), *filter(None, [self._naming]))
                    return Reply(text)
                case "turn.failed", None:
                    await process.finish()
                    raise _refusal(event["error"]["message"])
        raise _refusal(await process.exit_reason())

    def _note_call(self, call: Row) -> None:
        if activity := describe(call.get("tool", ""), call.get("arguments"), self._assignment.workspace):
            self._progress.doing(activity)

    async def _name(self) -> None:
        """Set the session's title, which `exec` can't do. A failure here is harmless."""
        with contextlib.suppress(ServerError, Refusal, TimeoutError):
            async with asyncio.timeout(_TITLE_SECONDS):
                launch = await confinement.launch(self._assignment, ["app-server"])
                title = self._assignment.title
                await ask_private_server(launch, "thread/name/set", threadId=self.session, name=title)

    async def close(self) -> None:
        if self._naming:
            self._naming.cancel()
            await asyncio.wait([self._naming])


def _profile(assignment: Assignment, home: Home) -> list[str]:
    preset = assignment.spec.preset
    if preset and not (file := home.folder / f"{preset}.config.toml").is_file():
        raise Refusal(
            Code.INVALID,
            _("Codex has no profile {name}: {path} doesn't exist.", name=preset, path=file),
            _("Correct the reviewer's `preset` in config.toml."),
        )
    return [f"--profile={preset}"] if preset else []


def _refusal(said: str) -> Refusal:
    if "already has an active writer" in said:
        return failures.open_elsewhere(TITLE)
    return failures.explain(TITLE, said, login="codex login", status=401 if _NO_KEY.search(said) else None)


def _spent(home: Home, session: str, since: float) -> Usage:
    """Read from the rollout, since `exec` reports only a running total, and nothing after a failure."""
    rollout = home.rollout(session)
    total = Usage()
    for row in read_rows(rollout, *marks("token_usage_record")) if rollout else ():
        with unknown_shapes.skipping(TITLE, "transcript"):
            if time_of(row) >= since:
                total += _usage(unpack(row)[1]["usage"])
    return total


def _usage(used: Row) -> Usage:
    return Usage(used["input_tokens"], used["output_tokens"])


def strict(schema: Mapping[str, Any]) -> dict[str, Any]:
    """OpenAI refuses a schema with optional properties, so those become required and nullable."""
    if "items" in schema:
        return {**schema, "items": strict(schema["items"])}
    if "properties" not in schema:
        return dict(schema)
    properties = {
        name: strict(part)
        if name in schema.get("required", ())
        else {"anyOf": [strict(part), {"type": "null"}]}
        for name, part in schema["properties"].items()
    }
    return {**schema, "properties": properties, "required": list(properties), "additionalProperties": False}
