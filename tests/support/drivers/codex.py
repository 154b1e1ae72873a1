"""Codex: its TUI in tmux on the shared server, and `exec` for tests that need no TUI."""

import json
import re
import shlex
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomlkit
from websockets.sync.client import unix_connect

from handoff_review.agents.shared.settings.files import edit, table
from tests.support.dialect import Request, ToolCall
from tests.support.dialects.responses import Responses
from tests.support.driver import Driver, TerminalSession
from tests.support.login_server import KEY
from tests.support.programs import Npm, Program, agent_version
from tests.support.steps import Call, Edit, LabTool, OurTool, Read, Say, Shell, Step, ToolStep, Write
from tests.support.terminal import Terminal
from tests.support.waiting import wait_until

CODEX = Program("codex", Npm(f"@openai/codex@{agent_version('codex', '0.177.4')}"))
MODEL = "gpt-6.2-sol"
TITLE = "Scripted title"
_TURN_ROW = re.compile(r'"type":"(task_started|task_complete|turn_aborted)"')


def patch(*lines: str) -> str:
    return "\n".join(["*** Begin Patch", *lines, "*** End Patch\n"])


def _marked(mark: str, text: str) -> list[str]:
    return [mark + line for line in text.splitlines()]


def _exchange(send: Callable[[str], None], receive: Callable[[], str], method: str, params: Any) -> Any:
    hello = {"clientInfo": {"name": "test", "version": "0"}}
    for number, (name, values) in enumerate([("initialize", hello), (method, params)]):
        send(json.dumps({"id": number, "method": name, "params": values}))
        while (answer := json.loads(receive())).get("id") != number:
            pass
    assert "result" in answer, answer
    return answer["result"]


class CodexSession(TerminalSession):
    def __init__(self, driver: "CodexDriver", terminal: Terminal, session: str) -> None:
        super().__init__(driver, terminal)
        self._id = session

    @property
    def id(self) -> str:
        return self._id

    def send(self, text: str) -> None:
        # As a paste, or Codex would guess at one and take the Enter for a line break.
        # The space closes the list that a last word with $ or @ opens.
        self.terminal.type(f"\x1b[200~{text} \x1b[201~")
        self.terminal.press("Enter")

    def command(self, words: str) -> None:
        self.send(f"$handoff-review {words}")

    def wait_until_idle(self) -> None:
        def is_idle() -> bool:
            transcript = self.driver.transcript(self.id)
            turns = _TURN_ROW.findall(transcript.read_text()) if transcript else []
            return turns[-1:] != ["task_started"] and not self.terminal.shows("to interrupt")

        wait_until(is_idle, lambda: f"idleness:\n{self.screen()}")

    def quit(self) -> None:
        self.send("/quit")
        self.terminal.wait_for_exit()
        if self.driver.socket.exists():
            loaded = lambda: self.driver.ask("thread/loaded/list")["data"]  # noqa: E731
            wait_until(lambda: self.id not in loaded(), "the server to close the session")


class CodexDriver(Driver):
    name = "codex"
    program = CODEX
    dialect = Responses()
    notices = "next prompt"
    announces_resume = False

    def prepare(self) -> None:
        self.folder = self.world.folder("home/.codex")
        self.config = self.folder / "config.toml"
        self.hooks = self.folder / "hooks.json"
        self.socket = self.folder / "app-server-control/app-server-control.sock"
        self.judge = self.script("judge")
        self.world.env["FAKE_KEY"] = KEY
        self.provider = {
            "name": "fake",
            "base_url": f"{self.url}/v1",
            "wire_api": "responses",
            "env_key": "FAKE_KEY",
            "request_max_retries": 0,
            "stream_max_retries": 0,
        }
        settings = {
            "model": MODEL,
            "model_provider": "fake",
            "sandbox_mode": "danger-full-access",  # so that tests' commands may commit, and reach the hub
            "thread_unload_delay_secs": 0,  # else a session ends a minute after the person has left it
            "check_for_update_on_startup": False,
            "analytics": {"enabled": False},
            # Each of these would call its vendor, and the first would copy 400 MB.
            "features": dict.fromkeys(
                ("daemon_auto_start", "daemon_updates", "plugins", "remote_plugin", "apps"), False
            ),
            "model_providers": {"fake": self.provider},
        }
        self.config.write_text(tomlkit.dumps(settings))
        self.trust(self.world.project)

    def configure(self, *tables: str, **keys: Any) -> None:
        edit(self.config, lambda settings: table(settings, *tables).update(keys))

    def trust(self, folder: Path) -> None:
        self.configure("projects", str(folder), trust_level="trusted")

    def role_of(self, request: Request) -> str:
        if request.headers.get("x-openai-subagent") == "guardian":
            return "judge"
        is_title = "thread_title" in request.headers.get("x-codex-turn-metadata", "")
        return "aside" if is_title else super().role_of(request)

    def unscripted(self, request: Request) -> Step:
        return Say(json.dumps({"title": TITLE})) if request.role == "aside" else super().unscripted(request)

    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        project = self.world.project
        match step:
            case Write(path, content):
                return ToolCall(
                    "apply_patch", patch(f"*** Add File: {project / path}", *_marked("+", content))
                )
            case Edit(path, old, new):
                # A patch replaces whole lines.
                text = (project / path).read_text()
                lines = *_marked("-", text), *_marked("+", text.replace(old, new, 1))
                return ToolCall("apply_patch", patch(f"*** Update File: {project / path}", "@@", *lines))
            case Read(path):
                return ToolCall("exec_command", {"cmd": shlex.join(["cat", str(project / path)])})
            case Shell(command):
                return ToolCall("exec_command", {"cmd": command, "yield_time_ms": 30000})
            case LabTool(name, arguments):
                return ToolCall(name, arguments, extra={"namespace": "mcp__lab"})
            case OurTool(name, arguments):
                return ToolCall(name, arguments, extra={"namespace": "mcp__handoff"})
            case Call(name, arguments):
                return ToolCall(name, arguments)

    def serve(self) -> None:
        """The shared server that Codex would start by itself, less its copy of Codex and its updater."""
        if not self.socket.exists():
            self.world.terminal("codex", "app-server", "--listen", "unix://")
            wait_until(self.socket.exists, "Codex's shared server")

    def ask(self, method: str, **params: Any) -> Any:
        """One call to the shared server."""
        with unix_connect(str(self.socket), compression=None, max_size=None) as server:
            return _exchange(server.send, server.recv, method, params)

    def connect(self) -> None:
        super().connect()
        self.trust_hooks()

    def trust_hooks(self) -> None:
        """What "Trust all and continue" does."""
        server = self.world.spawn("codex", "app-server")

        def send(line: str) -> None:
            print(line, file=server.stdin, flush=True)

        (listed,) = _exchange(send, server.stdout.readline, "hooks/list", {})["data"]
        server.communicate()
        trusted = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in listed["hooks"]}
        self.configure("hooks", "state", **trusted)

    def start(
        self, *, cwd: Path | None = None, resume: str | None = None, shared: bool = True
    ) -> CodexSession:
        self.trust(cwd or self.world.project)
        if shared:
            self.serve()
        before = self.opened_in_terminals()
        words = [*(["resume", resume] if resume else []), *([] if shared else ["--no-daemon"])]
        terminal = self.world.terminal("codex", *words, cwd=cwd)
        terminal.wait_for("Ask Codex")
        new = [resume] if resume else wait_until(lambda: self.opened_in_terminals() - before, terminal.screen)
        terminal.wait_for(f"default · {cwd or self.world.project}")
        return CodexSession(self, terminal, new.pop())

    def open_reviewer(self) -> CodexSession:
        session = self.world.handoff("status")["review"]["reviewers"][0]["session"]
        return self.enter_chat(self.world.terminal("handoff", "open", "reviewer"), session)

    def enter_chat(self, terminal: Terminal, session: str) -> CodexSession:
        def is_open() -> bool:
            if terminal.shows("Open restricted"):
                terminal.press("Enter")  # it drops keys that come as the dialog opens
            return terminal.shows(f" · {self.world.project}")

        wait_until(is_open, terminal.screen)
        return CodexSession(self, terminal, session)

    def opened_in_terminals(self) -> set[str]:
        return {path.name for path in self.folder.glob("tui-thread-reference-capabilities/*")}

    def run(self, text: str, *steps: Step, cwd: Path | None = None, resume: str | None = None) -> str:
        self.trust(cwd or self.world.project)
        self.author.will(*steps, when=text)
        words = ["exec", "--json", "--skip-git-repo-check", *(["resume", resume] if resume else []), "-"]
        done = self.world.run("codex", *words, input=text, cwd=cwd)
        return json.loads(done.stdout.splitlines()[0])["thread_id"]

    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        group = {"hooks": [{"type": "command", "command": shlex.join(hook)}]}
        edit(self.hooks, lambda file: table(file, "hooks").setdefault("UserPromptSubmit", []).append(group))
        self.configure("mcp_servers", "mine", command=mcp_server[0], args=mcp_server[1:])
        self.trust_hooks()

    def transcript(self, session: str) -> Path | None:
        return next(self.folder.glob(f"sessions/*/*/*/rollout-*-{session}.jsonl"), None)

    def delete_session(self, session: str) -> None:
        self.world.run("codex", "delete", "--force", session)


DRIVER = CodexDriver
