"""Claude Code: its TUI in tmux, and `-p` for tests that need no TUI."""

import contextlib
import json
import shlex
from dataclasses import replace
from pathlib import Path
from typing import Any

from tests.support.dialect import Reply, Request, ToolCall
from tests.support.dialects.anthropic import Anthropic
from tests.support.driver import Driver, LiveSession, TerminalSession
from tests.support.login_server import KEY
from tests.support.programs import Npm, Program, agent_version
from tests.support.steps import Call, Edit, LabTool, OurTool, Read, Report, Say, Shell, Step, ToolStep, Write
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

CLAUDE = Program("claude", Npm(f"@anthropic-ai/claude-code@{agent_version('claude', '2.1.358')}"))
TITLE = "Scripted title"
SIZE = (100, 100)  # any wider, and a side panel cuts through wrapped lines
UNASKED = ("--permission-mode", "acceptEdits", "--allowedTools", "Bash,Read,Write,Edit")


def update_json(file: Path, **keys: Any) -> None:
    file.parent.mkdir(parents=True, exist_ok=True)
    old = json.loads(file.read_text()) if file.exists() else {}
    file.write_text(json.dumps(old | keys, indent=2))


class ClaudeChat(TerminalSession):
    """The TUI as far as the screen tells, which is all that shows of one inside our sandbox."""

    id = ""

    def __init__(self, driver: "ClaudeDriver", terminal: Terminal) -> None:
        super().__init__(driver, terminal)
        terminal.wait_for("❯")

    def send(self, text: str) -> None:
        self.terminal.enter(text)

    def command(self, words: str) -> None:
        self.send(f"/handoff-review {words}".strip())

    def wait_until_idle(self) -> None:
        wait_until(lambda: not self.terminal.shows("esc to interrupt"), self.screen)

    def quit(self) -> None:
        self.terminal.press("C-u")  # Esc puts an unanswered prompt back in the box
        self.send("/exit")
        self.terminal.wait_for_exit()


class ClaudeSession(ClaudeChat):
    def __init__(self, driver: "ClaudeDriver", terminal: Terminal) -> None:
        super().__init__(driver, terminal)
        self._entry = driver.folder / "sessions" / f"{terminal.pid}.json"
        self._id = ""
        self.wait_until_idle()

    def state(self) -> dict[str, Any]:
        """Claude Code's own entry for this process."""
        try:
            entry = json.loads(self._entry.read_text())
        except (OSError, ValueError):
            return {}
        self._id = entry["sessionId"]
        return entry

    @property
    def id(self) -> str:
        self.state()
        return self._id

    def wait_until_idle(self) -> None:
        wait_until(lambda: self.state().get("status") == "idle", lambda: f"idleness:\n{self.screen()}")

    def answer(self, key: str) -> None:
        """Press a key at the next dialog, until it takes: a new one ignores keys for a moment."""
        wait_until(lambda: self.state().get("status") == "waiting", self.screen)
        opened = self.state()["statusUpdatedAt"]
        for _ in range(20):
            self.terminal.press(key)
            with contextlib.suppress(AssertionError):
                wait_until(lambda: self.state().get("statusUpdatedAt", opened) != opened, timeout=1)
                return
        raise AssertionError(f"The dialog stayed open:\n{self.screen()}")


class ClaudeDriver(Driver):
    name = "claude"
    program = CLAUDE
    dialect = Anthropic()

    def prepare(self) -> None:
        self.folder = self.world.home / ".claude"
        self.settings = self.folder / "settings.json"
        self.state = self.world.home / ".claude.json"
        # Auto mode's verdict on calls whose arguments hold the key: a reason to deny, or None for silence.
        self.verdicts: dict[str, str | None] = {}
        self.world.env |= {
            "ANTHROPIC_BASE_URL": self.url,
            "ANTHROPIC_API_KEY": KEY,
            "CLAUDE_CODE_TMPDIR": str(self.world.tmp),
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_AUTOUPDATER": "1",
            "DISABLE_TELEMETRY": "1",
        }
        update_json(
            self.state,
            hasCompletedOnboarding=True,
            customApiKeyResponses={"approved": [KEY], "rejected": []},
            projects={str(self.world.root): {"hasTrustDialogAccepted": True}},
        )
        self.trust(self.world.project)

    def trust(self, folder: Path) -> None:
        projects = json.loads(self.state.read_text())["projects"]
        if str(folder) not in projects:
            update_json(self.state, projects=projects | {str(folder): {"hasTrustDialogAccepted": True}})

    def unscripted(self, request: Request) -> Step:
        return Say(json.dumps({"title": TITLE})) if request.role == "aside" else super().unscripted(request)

    def reply(self, step: Step | Reply, request: Request) -> Reply:
        reply = super().reply(step, request)
        if "safeguards" not in request.body:
            return reply
        judged = {call.id: verdict for call in reply.calls if (verdict := self._verdict(call))}
        result = {"type": "dangerous_tool_use", "status": {"type": "available", "tool_uses": judged}}
        return replace(reply, extra={"safeguard_results": [result]} | reply.extra)

    def _verdict(self, call: ToolCall) -> dict[str, str] | None:
        for words, reason in self.verdicts.items():
            if words in json.dumps(call.arguments):
                return {"type": "evaluated", "outcome": "flagged", "explanation": reason} if reason else None
        return {"type": "evaluated", "outcome": "not_flagged"}

    def report(self, step: Report, request: Request) -> Reply:
        if "StructuredOutput" in request.tools:
            return Reply(calls=(ToolCall("StructuredOutput", step.json),))
        return super().report(step, request)

    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        project = self.world.project
        match step:
            case Write(path, content):
                return ToolCall("Write", {"file_path": str(project / path), "content": content})
            case Edit(path, old, new):
                arguments = {"file_path": str(project / path), "old_string": old, "new_string": new}
                return ToolCall("Edit", arguments)
            case Read(path):
                return ToolCall("Read", {"file_path": str(project / path)})
            case Shell(command):
                return ToolCall("Bash", {"command": command})
            case LabTool(name, arguments):
                return ToolCall(f"mcp__lab__{name}", arguments)
            case OurTool(name, arguments):
                return ToolCall(f"mcp__handoff__{name}", arguments)
            case Call(name, arguments):
                return ToolCall(name, arguments)

    def start(
        self, *, cwd: Path | None = None, resume: str | None = None, flags: tuple[str, ...] = UNASKED
    ) -> ClaudeSession:
        self.trust(cwd or self.world.project)
        which = ("--resume", resume) if resume else ()
        return ClaudeSession(self, self.world.terminal("claude", *which, *flags, cwd=cwd, size=SIZE))

    def run(
        self,
        text: str,
        *steps: Step,
        cwd: Path | None = None,
        resume: str | None = None,
        flags: tuple[str, ...] = UNASKED,
    ) -> str:
        self.author.will(*steps, when=text)
        which = ("--resume", resume) if resume else ()
        done = self.world.run("claude", "-p", "--output-format", "json", *which, *flags, input=text, cwd=cwd)
        return json.loads(done.stdout)["session_id"]

    def open_reviewer(self) -> LiveSession:
        return ClaudeChat(self, self.world.terminal("handoff", "open", "reviewer"))

    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        settings = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        hooks = settings.get("hooks", {})
        group = {"hooks": [{"type": "command", "command": shlex.join(hook)}]}
        hooks.setdefault("UserPromptSubmit", []).append(group)
        update_json(self.settings, hooks=hooks)
        servers = json.loads(self.state.read_text()).get("mcpServers", {})
        mine = {"type": "stdio", "command": mcp_server[0], "args": mcp_server[1:]}
        update_json(self.state, mcpServers=servers | {"mine": mine})

    def transcript(self, session: str) -> Path:
        return next(self.folder.glob(f"projects/*/{session}.jsonl"))

    def delete_session(self, session: str) -> None:
        self.transcript(session).unlink()


DRIVER = ClaudeDriver
