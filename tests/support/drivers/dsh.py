"""DeepSeek Harness: `dsh web` through the calls that its page makes, and `dsh headless`."""

import io
import json
import re
import shutil
import urllib.request
import uuid
from pathlib import Path
from typing import Any

import zstandard

from tests.support.dialect import Reply, Request, ToolCall
from tests.support.dialects.anthropic import Anthropic
from tests.support.driver import Driver, LiveSession
from tests.support.login_server import KEY
from tests.support.programs import Program, PyPI, agent_version
from tests.support.steps import Call, Edit, LabTool, OurTool, Read, Say, Shell, Step, ToolStep, Write
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until

DSH = Program("dsh", PyPI(f"deepseek-harness-sdk=={agent_version('dsh', '0.2.1rc2')}"))
AUTO_REVIEW = "@deepseek-ai/dsh-experimental-auto-review"
ALLOW = Say('{"risk":"low","decision":"allow"}')

_USER_PLUGIN = """
import { spawnSync } from "node:child_process";
export function apply(ctx, { command: [program, ...words] }) {
  ctx.on("agent/created", () => { spawnSync(program, words); });
}
"""


def deny(reason: str, risk: str = "high") -> Say:
    return Say(json.dumps({"risk": risk, "decision": "deny", "reason": reason}))


class DshWeb:
    """One `dsh web`, which serves any number of sessions."""

    def __init__(self, driver: "DshDriver", terminal: Terminal) -> None:
        self.driver = driver
        self.terminal = terminal
        address = wait_until(lambda: re.search(r"http://\S+token=\S+", terminal.screen()), terminal.screen)
        self.url = address[0]
        self._browser = urllib.request.build_opener(
            urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
        )
        self.page = self._browser.open(self.url).read().decode()

    def call(self, method: str, **arguments: Any) -> Any:
        body = {"type": "client-request", "rpcId": uuid.uuid4().hex, "method": method}
        request = urllib.request.Request(
            f"{self.url.partition('?')[0]}api/{method}",
            json.dumps(body | {"payload": {"args": arguments}}).encode(),
            {"content-type": "application/json"},
        )
        result = json.load(self._browser.open(request, timeout=PATIENCE))["result"]
        assert result["ok"], result
        return result.get("value")

    def listed(self) -> dict[str, Any]:
        """DSH's own session list, by id."""
        return {item["sessionId"]: item for item in self.call("session/list", _request={})["items"]}

    def session(self, *, cwd: Path | None = None, resume: str | None = None) -> "DshSession":
        if resume:
            self.call("commands/list", agentId=resume)  # as the page does on a click, which reopens it
            return DshSession(self, resume)
        request = {"cwd": str(cwd or self.driver.world.project)}
        return DshSession(self, self.call("session/create", request=request)["sessionId"])

    def stop(self) -> None:
        self.terminal.press("C-c")
        self.terminal.wait_for_exit()


class DshSession(LiveSession):
    def __init__(self, web: DshWeb, session: str) -> None:
        super().__init__(web.driver)
        self.web = web
        self._id = session

    @property
    def id(self) -> str:
        return self._id

    def send(self, text: str) -> None:
        request = {"requestId": uuid.uuid4().hex, "sessionId": self.id, "mode": "queue"}
        self.web.call("session/prompt", request=request | {"content": [{"type": "text", "text": text}]})

    def execute(self, line: str) -> str:
        """Type any slash command, and return what it shows."""
        done = self.web.call("commands/execute", agentId=self.id, line=line, submittedAttachments=[])
        assert done, f"DSH doesn't know {line}"
        return done["result"].get("text", "")

    def command(self, words: str) -> None:
        self.execute(f"/handoff-review {words}".strip())

    def screen(self) -> str:
        """The page draws the session's log."""
        shown = []
        for record in self.driver.log(self.id):
            data = record.get("data", {})
            if record["type"] in ("user/message", "assistant/message"):
                shown += [block.get("text", "") for block in data.get("message", data)["content"]]
            elif record["type"] == "command/done":
                shown.append(data.get("text", ""))
        return "\n".join(shown)

    def wait_until_idle(self) -> None:
        wait_until(lambda: not self.web.listed()[self.id]["running"], lambda: f"idleness:\n{self.screen()}")

    def interrupt(self) -> None:
        self.web.call("session/cancel", request={"sessionId": self.id})

    def quit(self) -> None:
        self.web.stop()


class DshDriver(Driver):
    name = "dsh"
    program = DSH
    dialect = Anthropic()
    second_model = "deepseek-v4-pro"

    def prepare(self) -> None:
        self.folder = self.world.home / ".dsh"
        self.patch = self.folder / "cordis.patch.yml"
        self.judge = self.script("judge")
        self.folder.mkdir()
        self.world.env |= {
            "DSH_HOME": str(self.folder),
            "DEEPSEEK_API_KEY": KEY,
            "DEEPSEEK_BASE_URL": self.url,
            "DSH_TELEMETRY_DISABLED": "1",
            # DSH's usual sandbox replaces /tmp, where the world keeps its programs.
            "DSH_PERMISSION_MODE": "danger-full-access",
        }

    def enable_auto_review(self) -> None:
        """Install it for `dsh web`. A session then turns it on with `execute("/permission auto")`."""
        self.world.run("dsh", "--profile", "web", "--dump-config")
        manifest = self.folder / "profiles/web/package.json"
        profile = json.loads(manifest.read_text())
        profile["dsh"]["profile"]["bundles"].append(AUTO_REVIEW)
        manifest.write_text(json.dumps(profile))

    def role_of(self, request: Request) -> str:
        return "judge" if request.text.startswith("REVIEW_POLICY") else super().role_of(request)

    def unscripted(self, request: Request) -> Step | Reply:
        return ALLOW if request.role == "judge" else super().unscripted(request)

    def tool_call(self, step: ToolStep, request: Request) -> ToolCall:
        project = self.world.project
        match step:
            case Write(path, content):
                return ToolCall("write", {"file_path": str(project / path), "content": content})
            case Edit(path, old, new):
                arguments = {"file_path": str(project / path), "old_string": old, "new_string": new}
                return ToolCall("edit", arguments)
            case Read(path):
                return ToolCall("read", {"file_path": str(project / path)})
            case Shell(command):
                return ToolCall("bash", {"command": command, "description": "Run a command"})
            case LabTool(name, arguments):
                return ToolCall(f"mcp__lab__{name}", arguments)
            case OurTool(name, arguments) | Call(name, arguments):
                return ToolCall(name, arguments)

    def web(self, *flags: str, cwd: Path | None = None) -> DshWeb:
        return DshWeb(self, self.world.terminal("dsh", "web", *flags, "--no-open", "--port", "0", cwd=cwd))

    def start(self, *, cwd: Path | None = None, resume: str | None = None) -> DshSession:
        return self.web(cwd=cwd).session(cwd=cwd, resume=resume)

    def run(self, text: str, *steps: Step, cwd: Path | None = None, resume: str | None = None) -> str:
        self.author.will(*steps, when=text)
        which = ("--session-id", resume) if resume else ()
        done = self.world.run("dsh", "headless", "--json", *which, text, cwd=cwd)
        return json.loads(done.stdout.splitlines()[0])["sessionId"]

    def open_reviewer(self) -> DshSession:
        visit = self.world.root / "visited"
        browser = self.world.write(self.world.bin / "browser", f'#!/bin/sh\necho "$1" > {visit}\n')
        browser.chmod(0o700)
        web = DshWeb(self, self.world.terminal("handoff", "open", "reviewer", env={"BROWSER": "browser"}))
        wait_until(lambda: visit.exists() and visit.read_text() == f"{web.url}\n", "the browser")
        remembered = re.search(r'"dsh.sessions.current", (".*?")\)</script>', web.page)
        return web.session(resume=json.loads(json.loads(remembered[1]))["sessionId"])

    def add_rows(self, *rows: dict[str, Any]) -> None:
        with self.patch.open("a") as patch:
            patch.writelines(f"- {json.dumps(row)}\n" for row in rows)

    def add_user_extensions(self, hook: list[str], mcp_server: list[str]) -> None:
        plugin = self.world.write(self.folder / "mine.mjs", _USER_PLUGIN)
        server = {
            "transport": "stdio",
            "serverName": "mine",
            "command": mcp_server[0],
            "args": mcp_server[1:],
        }
        mine = {"id": "my-plugin", "name": str(plugin), "config": {"command": hook}}
        self.add_rows(
            {"insert": [mine, {"id": "my-server", "name": "@deepseek-ai/dsh-mcp-client", "config": server}]}
        )

    def log(self, session: str) -> list[dict[str, Any]]:
        """As much as DSH has written."""
        records = []
        for file in self.folder.glob(f"sessions/*/{session}/*.zstd"):
            frames = io.BytesIO(file.read_bytes())
            text = zstandard.ZstdDecompressor().stream_reader(frames, read_across_frames=True).read()
            records += map(json.loads, text.split(b"\n")[:-1])
        return records

    def delete_session(self, session: str) -> None:
        shutil.rmtree(next(self.folder.glob(f"sessions/*/{session}")))


DRIVER = DshDriver
