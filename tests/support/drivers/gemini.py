"""Gemini CLI: its TUI in tmux, and `--prompt` for tests that need no TUI."""

import json
import shlex
import time
import uuid
from contextlib import suppress
from pathlib import Path
from typing import Any

from handoff_review.agents.shared.settings.files import edit, table
from tests.support.dialect import Request, ToolCall
from tests.support.dialects.generate_content import GenerateContent
from tests.support.driver import Driver, TerminalSession
from tests.support.login_server import KEY
from tests.support.programs import Npm, Program, agent_version
from tests.support.steps import Call, Edit, LabTool, OurTool, Read, Shell, Step, ToolStep, Write
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

GEMINI = Program("gemini", Npm(f"@google/gemini-cli@{agent_version('gemini', '0.72.0')}"))
MODEL = "gemini-2.5-pro"
_INPUT_EDGE = "▀"
_REPLY_MARK = "✦"
UNASKED = ("--approval-mode", "yolo")


class GeminiSession(TerminalSession):
    def __init__(self, driver: "GeminiDriver", terminal: Terminal, session: str, resumed: bool) -> None:
        super().__init__(driver, terminal)
        self._id = session
        if resumed:  # it takes input before it has loaded the history
            terminal.wait_for(_REPLY_MARK, history=True)
        self.wait_until_idle()

    @property
    def id(self) -> str:
        return self._id

    def send(self, text: str) -> None:
        self.terminal.type(text)
        self.terminal.wait_for(f"{text[-30:]}{_INPUT_EDGE}")
        time.sleep(0.05)  # an Enter within 30 ms of the last key that it read is a line break to Gemini
        self.terminal.press("Enter")

    def command(self, words: str) -> None:
        self.send(f"/handoff-review {words}")
        # Until the last turn's hooks have ended, Gemini refuses a command and keeps it typed.
        for _ in range(10):
            with suppress(AssertionError):
                self.terminal.wait_for("Type your message", timeout=3)
                return
            self.terminal.press("Enter")
        raise AssertionError(f"Gemini didn't take the command:\n{self.screen()}")

    def wait_until_idle(self) -> None:
        def is_idle() -> bool:
            bottom = self.terminal.screen()[-2000:]
            return "Type your message" in bottom and "esc to cancel" not in bottom

        wait_until(is_idle, lambda: f"idleness:\n{self.screen()}")

    def quit(self) -> None:
        self.send("/quit")
        self.terminal.wait_for_exit()


class GeminiDriver(Driver):
    name = "gemini"
    program = GEMINI
    dialect = GenerateContent()
    wakes = False
    notices = "next prompt"

    def prepare(self) -> None:
        self.folder = self.world.folder("home/.gemini")
        self.settings = self.folder / "settings.json"
        self.world.env |= {
            "GEMINI_API_KEY": KEY,
            "GOOGLE_GEMINI_BASE_URL": self.url,
            "GEMINI_FORCE_FILE_STORAGE": "true",  # not the machine's keychain
        }
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False, "maxAttempts": 1},
            "model": {"name": MODEL},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        self.settings.write_text(json.dumps(settings, indent=2))
        (self.folder / "trustedFolders.json").write_text(json.dumps({str(self.world.root): "TRUST_FOLDER"}))

    def configure(self, *tables: str, **keys: Any) -> None:
        edit(self.settings, lambda settings: table(settings, *tables).update(keys))

    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        project = self.world.project
        match step:
            case Write(path, content):
                return ToolCall("write_file", {"file_path": str(project / path), "content": content})
            case Edit(path, old, new):
                change = {"old_string": old, "new_string": new, "instruction": "Change it."}
                return ToolCall("replace", {"file_path": str(project / path), **change})
            case Read(path):
                return ToolCall("read_file", {"file_path": str(project / path)})
            case Shell(command):
                return ToolCall("run_shell_command", {"command": command})
            case LabTool(name, arguments):
                return ToolCall(f"discovered_tool_{name}", arguments)
            case OurTool(name, arguments):
                return ToolCall(f"mcp_handoff_{name}", arguments)
            case Call(name, arguments):
                return ToolCall(name, arguments)

    def start(
        self, *, cwd: Path | None = None, resume: str | None = None, flags: tuple[str, ...] = UNASKED
    ) -> GeminiSession:
        session, which = _choose(resume)
        return GeminiSession(
            self, self.world.terminal("gemini", *which, *flags, cwd=cwd), session, bool(resume)
        )

    def open_reviewer(self) -> GeminiSession:
        session = self.world.handoff("status")["review"]["reviewers"][0]["session"]
        return GeminiSession(self, self.world.terminal("handoff", "open", "reviewer"), session, True)

    def run(self, text: str, *steps: Step, cwd: Path | None = None, resume: str | None = None) -> str:
        self.author.will(*steps, when=text)
        session, which = _choose(resume)
        self.world.run("gemini", *which, *UNASKED, f"--prompt={text}", cwd=cwd)
        return session

    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        groups = [{"hooks": [{"type": "command", "command": shlex.join(hook)}]}]
        self.configure("hooks", BeforeAgent=groups)
        self.configure("mcpServers", "mine", command=mcp_server[0], args=mcp_server[1:])

    def transcripts(self, session: str) -> list[Path]:
        """A reviewer's is in a home of its own."""
        return list(self.world.root.rglob(f".gemini/tmp/*/chats/session-*-{session[:8]}.jsonl"))

    def delete_session(self, session: str) -> None:
        for transcript in self.transcripts(session):
            transcript.unlink()


def _choose(resume: str | None) -> tuple[str, list[str]]:
    session = resume or str(uuid.uuid4())
    return session, ["--resume" if resume else "--session-id", session]


DRIVER = GeminiDriver
