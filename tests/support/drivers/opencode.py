"""OpenCode: its TUI in tmux, and `opencode run` for tests that need no TUI."""

import json
import socket
import sqlite3
import urllib.request
from contextlib import closing
from pathlib import Path
from typing import Any

from tests.support.dialect import Request, ToolCall
from tests.support.dialects.chat_completions import ChatCompletions
from tests.support.driver import Driver, LiveSession
from tests.support.login_server import KEY
from tests.support.programs import Apt, Conda, Npm, Program, agent_version
from tests.support.steps import Call, Edit, LabTool, OurTool, Read, Shell, Step, ToolStep, Write
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until

OPENCODE = Program("opencode", Npm(f"opencode-ai@{agent_version('opencode', '1.19.5')}"))
RIPGREP = Program("rg", Conda("ripgrep=15.2.0"), Apt("ripgrep"))  # else OpenCode downloads it to search

_USER_PLUGIN = """
import {{ spawnSync }} from "node:child_process";
const [program, ...words] = {command};
export const Mine = async () => ({{ "chat.message": async () => {{ spawnSync(program, words); }} }});
"""


class OpenCodeSession(LiveSession):
    """Keys go to the TUI. Its server is asked only what the screen doesn't show."""

    def __init__(self, driver: "OpenCodeDriver", terminal: Terminal, port: int, resume: str | None) -> None:
        super().__init__(driver)
        self.terminal = terminal
        self._port = port
        self._id = resume
        terminal.wait_for("ctrl+p commands")
        self._others = {session["id"] for session in self.ask("/session")}

    def ask(self, path: str, body: Any = None, method: str | None = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            f"http://127.0.0.1:{self._port}{path}", data, {"content-type": "application/json"}, method=method
        )
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        return json.loads(direct.open(request, timeout=PATIENCE).read() or "null")

    @property
    def id(self) -> str:
        def new() -> list[str]:
            roots = [session["id"] for session in self.ask("/session") if "parentID" not in session]
            return [session for session in roots if session not in self._others]

        self._id = self._id or wait_until(new, "a new session")[0]
        return self._id

    def send(self, text: str) -> None:
        self.terminal.enter(text)
        assert self.id

    def command(self, words: str) -> None:
        # The space closes the list of commands, where Enter would only complete the name.
        self.terminal.enter(f"/handoff-review {words}")

    def screen(self) -> str:
        return self.terminal.screen()

    def wait_until_idle(self) -> None:
        wait_until(lambda: self.id not in self.ask("/session/status"), lambda: f"idleness:\n{self.screen()}")

    def interrupt(self) -> None:
        self.terminal.wait_for("esc interrupt")
        self.terminal.press("Escape")
        self.terminal.wait_for("again to interrupt")
        self.terminal.press("Escape")

    def quit(self) -> None:
        self.terminal.enter("/exit")
        self.terminal.wait_for_exit()


class OpenCodeChat(OpenCodeSession):
    """A reviewer's TUI, which has no server for us to ask."""

    def ask(self, path: str, body: Any = None, method: str | None = None) -> Any:
        return []

    def wait_until_idle(self) -> None:
        wait_until(lambda: not self.terminal.shows("esc interrupt"), self.screen)


class OpenCodeDriver(Driver):
    name = "opencode"
    program = OPENCODE
    dialect = ChatCompletions()

    def prepare(self) -> None:
        self.world.add_program(RIPGREP)
        self.folder = self.world.home / ".config/opencode"
        self.settings = self.folder / "opencode.json"
        self.world.env |= {
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "npm_config_offline": "true",
        }
        model = {
            "variants": {"high": {"reasoningEffort": "high"}},
            "cost": {"input": 1, "output": 1},
            "limit": {"context": 1_000_000, "output": 8000},
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.url}/v1", "apiKey": KEY},
            "models": {"first-model": model, self.second_model: model},
        }
        self.configure(
            model="scripted/first-model",
            small_model="scripted/first-model",
            share="disabled",
            enabled_providers=["scripted"],
            provider={"scripted": provider},
            permission={"external_directory": "allow"},
        )

    def configure(self, **keys: Any) -> None:
        old = json.loads(self.settings.read_text()) if self.settings.exists() else {}
        self.world.write(
            self.settings, json.dumps({"$schema": "https://opencode.ai/config.json"} | old | keys)
        )

    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        project = self.world.project
        match step:
            case Write(path, content):
                return ToolCall("write", {"filePath": str(project / path), "content": content})
            case Edit(path, old, new):
                return ToolCall("edit", {"filePath": str(project / path), "oldString": old, "newString": new})
            case Read(path):
                return ToolCall("read", {"filePath": str(project / path)})
            case Shell(command):
                return ToolCall("bash", {"command": command, "description": "Run a command"})
            case LabTool(name, arguments):
                return ToolCall(f"lab_{name}", arguments)
            case OurTool(name, arguments) | Call(name, arguments):
                return ToolCall(name, arguments)

    def start(
        self, *, cwd: Path | None = None, resume: str | None = None, flags: tuple[str, ...] = ()
    ) -> OpenCodeSession:
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        which = ("--session", resume) if resume else ()
        terminal = self.world.terminal("opencode", "--port", str(port), *which, *flags, cwd=cwd)
        return OpenCodeSession(self, terminal, port, resume)

    def run(self, text: str, *steps: Step, cwd: Path | None = None, resume: str | None = None) -> str:
        self.author.will(*steps, when=text)
        which = ("--session", resume) if resume else ()
        done = self.world.run("opencode", "run", "--format", "json", *which, input=text, cwd=cwd)
        return json.loads(done.stdout.splitlines()[0])["sessionID"]

    def open_reviewer(self) -> OpenCodeChat:
        session = self.world.handoff("status")["review"]["reviewers"][0]["session"]
        return OpenCodeChat(self, self.world.terminal("handoff", "open", "reviewer"), 0, session)

    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        self.world.write(self.folder / "plugins/mine.js", _USER_PLUGIN.format(command=json.dumps(hook)))
        self.configure(mcp={"mine": {"type": "local", "command": mcp_server}})

    def delete_session(self, session: str) -> None:
        databases = self.world.root.glob("**/opencode.db")  # each reviewer has its own
        (holder,) = (file for file in databases if _holds(file, session))
        self.world.run("opencode", "session", "delete", session, env={"OPENCODE_DB": str(holder)})


def _holds(database: Path, session: str) -> bool:
    with closing(sqlite3.connect(database)) as connection:
        return bool(connection.execute("SELECT 1 FROM session WHERE id = ?", (session,)).fetchone())


DRIVER = OpenCodeDriver
