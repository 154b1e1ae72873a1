"""Claude Code as a reviewer, through `claude -p`."""

import asyncio
import json
import uuid
from dataclasses import replace
from pathlib import Path
from typing import Any

from handoff_review.agents.claude import home, login
from handoff_review.agents.claude.confinement import confined
from handoff_review.agents.claude.home import PROGRAM, TITLE
from handoff_review.agents.claude.transcript import blocks
from handoff_review.agents.interface import Assignment, Env, Opening, Reply, Reviewer, ReviewerProgress
from handoff_review.agents.shared import failures, unknown_shapes
from handoff_review.agents.shared.json_lines import parse_row
from handoff_review.agents.shared.process import running
from handoff_review.agents.shared.tools.activity import describe
from handoff_review.agents.shared.tools.offer import SERVER
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.text.i18n import _
from handoff_review.usage import Usage

Message = dict[str, Any]

_LOGIN = f"{PROGRAM} auth login"
_OURS = f"mcp__{SERVER}__"
_MESSAGES = (
    *("system", "user", "assistant", "stream_event", "result"),
    *("rate_limit_event", "auth_status", "tool_progress", "tool_use_summary"),
)
_INPUT_TOKENS = ("input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens")


class ClaudeReviewer(Reviewer):
    async def run(self, assignment: Assignment, progress: ReviewerProgress) -> Reply:
        session = assignment.session or str(uuid.uuid4())
        arguments = ["-p", "--resume" if assignment.session else "--session-id", session]
        arguments += ["--output-format", "stream-json", "--verbose", "--disable-slash-commands"]
        arguments += ["--include-partial-messages"]  # or a cancelled run's output would go uncounted
        if assignment.schema:
            arguments += ["--json-schema", json.dumps(assignment.schema)]
        if assignment.once:
            arguments += ["--no-session-persistence"]
        if assignment.session:
            await _refuse_if_open(assignment)
        launch = await confined(assignment, arguments)
        protection = Protection(True, launch.sandbox, shell=False)
        turn = _StreamReader(session, assignment.workspace, protection, progress)
        async with running(launch) as process:
            process.send(f"\n{assignment.prompt}", last=True)  # a leading slash would make it a command
            async for message in process.messages():
                if message.get("type") == "result":
                    await process.finish()
                    return turn.finish(message)
                unknown_shapes.note_unless_among(_MESSAGES, TITLE, "reply", message.get("type"))
                with unknown_shapes.skipping(TITLE, "reply"):
                    turn.note(message)
            raise failures.explain(TITLE, await process.exit_reason(), login=_LOGIN)

    async def opening(self, assignment: Assignment) -> Opening:
        assert assignment.session
        await _refuse_if_open(assignment)
        launch = await confined(assignment, ["--resume", assignment.session], chat=True)
        return launch.as_opening()

    async def try_start(self, assignment: Assignment) -> bool:
        launch = await confined(assignment, [])
        async with running(replace(launch, command=[*launch.command, "auth", "status"])) as process:
            process.send("", last=True)
            status = parse_row(await process.stdout.read())
            if status is None:
                raise failures.explain(TITLE, await process.exit_reason(), login=_LOGIN)
        if not status.get("loggedIn"):
            raise failures.explain(TITLE, _("it finds no login."), login=_LOGIN, status=401)
        return not login.cloud_of(launch.env)  # there it says "logged in" even with no credentials

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        return login.kind(spec.provider, env)

    def store(self, env: Env) -> Path:
        return home.config(env)

    def transcript(self, store: Path, session: str) -> Path | None:
        return next(store.glob(f"projects/*/{session}.jsonl"), None)


async def _refuse_if_open(assignment: Assignment) -> None:
    """Claude Code would let two processes write one transcript."""
    entries = await asyncio.to_thread(list, home.running_sessions(home.config(assignment.env)))
    if any(entry.get("sessionId") == assignment.session for entry in entries):
        raise failures.open_elsewhere(TITLE)


class _StreamReader:
    """Reads one turn's stream."""

    def __init__(
        self, session: str, workspace: Path, protection: Protection, progress: ReviewerProgress
    ) -> None:
        self._session = session
        self._workspace = workspace
        self._protection = protection
        self._progress = progress
        self._spent = Usage()

    def note(self, message: Message) -> None:
        if message.get("subtype") == "init":
            if f"{_OURS}read" not in message["tools"]:
                raise Refusal(
                    Code.REVIEW_FAILED,
                    _("Claude Code didn't load our MCP server `lab`, so the reviewer can't read any file."),
                    _("Allow it in Claude Code's settings, or choose another reviewer with --reviewer."),
                )
            self._progress.started(self._session, self._protection)
        elif message.get("subtype") == "api_retry":
            self._note_retry(message)
        elif message.get("type") == "assistant":
            self._note_calls(message)
        elif message.get("type") == "stream_event":
            self._note_usage(message["event"])

    def _note_retry(self, message: Message) -> None:
        status = message.get("error_status")
        # One 401 may be a login being renewed. After that it would retry the same key for minutes.
        if status == 401 and message.get("attempt", 0) > 1:
            raise failures.explain(TITLE, _("the server refused its key."), login=_LOGIN, status=status)
        cause = status or message.get("error")
        self._progress.doing(_("Trying the model's server again after an error ({cause})", cause=cause))

    def _note_usage(self, event: Message) -> None:
        if event.get("type") == "message_start":
            self._spend(Usage(input_tokens=_tokens(event["message"]).input_tokens))
        elif event.get("type") == "message_delta":
            self._spend(Usage(output_tokens=_tokens(event).output_tokens))

    def _note_calls(self, message: Message) -> None:
        for call in blocks(message, "tool_use"):
            if call["name"] == "StructuredOutput":
                self._progress.doing(_("Writing the report"))
            elif activity := describe(call["name"].removeprefix(_OURS), call["input"], self._workspace):
                self._progress.doing(activity)

    def _spend(self, usage: Usage) -> None:
        if usage.tokens or usage.dollars:
            self._spent += usage
            self._progress.spent(usage)

    def finish(self, result: Message) -> Reply:
        # `total_cost_usd` counts the session's earlier rounds too.
        models = (result.get("model_usage_since_last_result") or {}).values()
        dollars = sum(model.get("costUSD", 0) for model in models) or None
        total, spent = _tokens(result), self._spent
        more_in, more_out = total.input_tokens - spent.input_tokens, total.output_tokens - spent.output_tokens
        self._spend(Usage(max(more_in, 0), max(more_out, 0), dollars))
        if result.get("is_error"):
            raise self._failure(result)
        # A model that never gives structured output still ends in "success".
        return Reply(result.get("result") or "", result.get("structured_output"))

    def _failure(self, result: Message) -> Refusal:
        if result.get("startup_failure_reason") == "resume_target_not_found":
            return failures.session_gone(TITLE, self._session)
        said = " ".join(result.get("errors") or []) or result.get("result") or result.get("subtype", "")
        return failures.explain(TITLE, said, login=_LOGIN, status=result.get("api_error_status"))


def _tokens(message: Message) -> Usage:
    usage = message.get("usage") or {}
    return Usage(sum(usage.get(key) or 0 for key in _INPUT_TOKENS), usage.get("output_tokens") or 0)
