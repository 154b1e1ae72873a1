"""The wire itself, byte by byte: whatever comes in, the hub lives and each request has an answer."""

import json
import subprocess

import pytest
from pygls.exceptions import JsonRpcException

from handoff_review.lsp.rpc.framing import MAX_MESSAGE_BYTES
from handoff_review.text.translations import catalog_for
from tests.support.world import HANDOFF

SECRET = "only-in-this-buffer"


class Wire:
    def __init__(self, world) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen([HANDOFF, "lsp"], cwd=world.project, env=world.env, **pipes)

    def write(self, body: bytes, header: bytes = b"Content-Length: %d\r\n\r\n") -> None:
        self.process.stdin.write(header.replace(b"%d", b"%d" % len(body)) + body)
        self.process.stdin.flush()

    def send(self, **message) -> None:
        self.write(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def answer(self, method: str | None = None) -> dict:
        """The next one, or the next message of that method."""
        while True:
            size = int(self.process.stdout.readline().split()[1])
            message = json.loads(self.process.stdout.read(size + 2).decode())
            if message.get("method") == method:
                return message

    def ask(self, method, params=None) -> dict:
        self.send(id=7, method=method, params=params)
        answer = self.answer()
        assert answer["id"] == 7
        return answer

    def start(self, **params) -> dict:
        result = self.ask("initialize", {"capabilities": {}, **params})["result"]
        self.send(method="initialized", params={})
        return result["capabilities"]


@pytest.fixture
def wire(world):
    made = Wire(world)
    with made.process:
        yield made


def test_it_declares_its_commands_and_documents_to_a_client_of_any_age(wire):
    unheard_of = {"textDocument": {"completion": {"completionItemKind": {"valueSet": [99]}}, "hover": 3}}
    capabilities = wire.start(capabilities=unheard_of)
    assert capabilities["positionEncoding"] == "utf-16"
    assert capabilities["workspace"]["textDocumentContent"] == {"schemes": ["handoff"]}
    commands = capabilities["executeCommandProvider"]["commands"]
    assert {"handoff.review", "handoff.accept", "handoff.items.submit"} <= set(commands)
    listed = {each["command"]: each for each in wire.ask("handoff/commands", {})["result"]}
    assert list(listed) == commands
    assert "reviewer" in listed["handoff.review"]["schema"]["properties"]
    assert (listed["handoff.review"]["applies"], listed["handoff.feedback"]["applies"]) == (True, False)


def test_an_unreadable_capability_does_not_hide_those_beside_it(wire):
    general = {"markdown": 3, "staleRequestSupport": {}, "positionEncodings": ["utf-7", "utf-8"]}
    assert wire.start(capabilities={"general": general, "window": 3})["positionEncoding"] == "utf-8"


@pytest.mark.parametrize(
    ("text", "sent"), [("a\ud83d", "a?"), ("\ude00😀", "?😀"), ("\\ud83d", "\\ud83d"), ("\\\ud83d", "\\?")]
)
def test_half_a_surrogate_pair_is_never_sent(wire, text, sent):
    wire.start()
    assert wire.ask(text)["error"]["message"] == f"Method Not Found: {sent}"


@pytest.mark.parametrize("response", [{"error": {"code": -32601}}, {"result": 3}, {"result": None}, {}])
def test_a_failed_or_unreadable_response_counts_as_a_refusal(world, wire, response):
    wire.start()
    file = world.project / "README.md"
    params = {"command": "handoff.editor.open", "arguments": [{"uri": file.as_uri(), "line": 2**40}]}
    wire.send(id=1, method="workspace/executeCommand", params=params)
    wire.send(id=wire.answer("window/showDocument")["id"], **response)
    assert wire.answer("window/showMessage")["params"]["message"] == f"Open {file}"


def test_every_malformed_message_is_answered_and_none_is_logged(world, wire):
    assert wire.ask("handoff/tree", {"view": "reviews"})["error"]["code"] == -32002
    wire.start()
    for body, code in [
        (b"{nonsense", -32700),
        (b"\xff\xfe\xfd", -32700),
        (b"[" * 50_000, -32700),
        (b"", -32700),
        (b"[]", -32600),
        (b"{}", -32600),
        (b'{"id":[]}', -32600),
    ]:
        wire.write(body)
        assert wire.answer()["error"]["code"] == code
    assert wire.ask(5)["error"]["code"] == -32600
    assert wire.ask("initialize", {"capabilities": {}})["error"]["code"] == -32600
    assert wire.ask("textDocument/rename", {})["error"]["code"] == -32601
    assert wire.ask("textDocument/codeLens", {"textDocument": SECRET})["error"]["code"] == -32602
    for method, params in [
        ("handoff/tree", None),
        ("handoff/tree", {"view": "half a pair \ud83d"}),
        ("handoff/threads", {"uri": 4}),
        ("workspace/executeCommand", {"command": "handoff.nothing"}),
        ("workspace/executeCommand", {"command": "handoff.status", "arguments": [3]}),
        ("workspace/executeCommand", {"command": "handoff.status", "arguments": [{}, {}]}),
        (
            "workspace/executeCommand",
            {"command": "handoff.status", "arguments": [{"jsonrpc": {"id": SECRET}}]},
        ),
        ("workspace/executeCommand", {"command": "handoff.status", "arguments": [{"at": {"line": -1}}]}),
    ]:
        assert wire.ask(method, params)["error"]["data"]["code"] == "INVALID", params
    for uri in [
        "handoff:",
        "handoff:/reviews",
        "handoff:/reviews/R999/1/brief.md",
        "handoff:/items",
        "handoff:/records/x/y",
        "handoff:/journal/..",
        "file:///etc/passwd",
    ]:
        assert (
            wire.ask("workspace/textDocumentContent", {"uri": uri})["error"]["data"]["code"] == "NOT_FOUND"
        ), uri
    for uri in [
        "untitled:1",
        "file://[",
        "file:///a%00b",
        "handoff:/reviews/R999/1/after/a",
        "handoff:/sessions",
    ]:
        assert wire.ask("textDocument/codeLens", {"textDocument": {"uri": uri}})["result"] == []
    assert wire.ask("handoff/tree", {"view": "reviews", "parent": "gone/round/R0/x"})["result"] == []

    document = {"uri": (world.project / "a.py").as_uri(), "version": 1}
    wire.send(method="textDocument/didOpen", params={"textDocument": {"text": SECRET}})
    assert "textDocument/didOpen are invalid" in wire.answer("window/showMessage")["params"]["message"]
    wire.send(
        method="textDocument/didChange",
        params={"textDocument": document, "contentChanges": [{"text": SECRET}]},
    )
    wire.send(id="never asked", result=SECRET)
    assert wire.ask("handoff/tree", {"view": "items"})["result"][0]["kind"] == "empty"
    assert (world.handoff_home / "hub.log").read_text() == ""


@pytest.mark.parametrize(
    "header",
    [b"\r\n", b"Content-Length: many\r\n\r\n", b"Content-Length: -1\r\n\r\n", b"Content-Length: 2\r\n"],
)
def test_bad_framing_is_named_and_ends_only_that_connection(world, wire, header):
    wire.start()
    hub = world.handoff("hub", "status")["pid"]
    wire.write(b'{"jsonrpc":"2.0","id":1,"method":"shutdown"}\n', header)
    assert "no valid Content-Length" in wire.answer()["error"]["message"]
    assert wire.process.wait(60) == 1
    assert world.handoff("hub", "status")["pid"] == hub


def test_a_huge_message_is_refused_but_opening_a_huge_file_is_no_fault(world, wire):
    wire.start()
    item = {"uri": (world.project / "a.log").as_uri(), "languageId": "log", "version": 1}
    wire.send(
        method="textDocument/didOpen", params={"textDocument": item | {"text": "x" * MAX_MESSAGE_BYTES}}
    )
    wire.write(b'{"id":1,"method":"handoff/commands"}', b"Content-Type: a/b\ncontent-length:%d\n\n")
    assert wire.answer()["id"] == 1
    wire.send(id=2, method="handoff/tree", params={"view": "x" * MAX_MESSAGE_BYTES})
    assert wire.answer()["error"]["data"]["code"] == "TOO_LARGE"
    assert wire.ask("handoff/commands")["result"]


def test_positions_past_the_end_mean_the_end_and_other_schemes_have_nothing(world, wire):
    file = world.write("a.py", "first = 1\n")
    world.handoff("review", "--base", "HEAD")
    world.handoff("comment", "a.py:1", "Name it well")
    wire.start(workspaceFolders=[{"uri": "vscode-vfs://host/folder", "name": "far"}])
    far = {"line": 2**31 - 1, "character": 2**31 - 1}
    for uri in (file.as_uri(), "untitled:1", "git:/a.py?ref"):
        document, beyond = {"uri": uri, "version": 1}, {"start": far, "end": far}
        item = document | {"languageId": "python", "text": "first = 1\n"}
        wire.send(method="textDocument/didOpen", params={"textDocument": item})
        changes = [{"range": beyond, "text": "last = 2"}]
        wire.send(
            method="textDocument/didChange", params={"textDocument": document, "contentChanges": changes}
        )
        assert wire.ask("textDocument/hover", {"textDocument": document, "position": far})["result"] is None
        asked = {"textDocument": document, "range": beyond, "context": {"diagnostics": []}}
        assert "F1" not in json.dumps(wire.ask("textDocument/codeAction", asked)["result"])
    (thread,) = wire.ask("handoff/threads", {})["result"]
    assert (thread["range"]["end"], thread["outdated"]) == ({"line": 0, "character": 9}, False)
    arguments = [{"interactive": True, "text": "Mine", "at": {"uri": file.as_uri(), "line": 99}}]
    refused = wire.ask("workspace/executeCommand", {"command": "handoff.comment", "arguments": arguments})
    assert refused["result"]["error"]["code"] == "NOT_FOUND"


def test_cancelling_a_command_does_not_hide_that_it_ran(world, wire):
    wire.start()
    arguments = [{"key": "journal.max_entries", "value": 41}]
    wire.send(
        id=1,
        method="workspace/executeCommand",
        params={"command": "handoff.config.set", "arguments": arguments},
    )
    wire.send(method="$/cancelRequest", params={"id": 1})
    assert wire.answer()["result"]["settings"]["journal"]["max_entries"] == 41


@pytest.mark.parametrize(("politely", "status"), [(True, 0), (False, 1)])
def test_exit_ends_the_connection_and_not_the_hub(world, wire, politely, status):
    wire.start()
    hub = world.handoff("hub", "status")["pid"]
    if politely:
        assert wire.ask("shutdown")["result"] is None
        assert wire.ask("handoff/commands")["error"]["code"] == -32600
    wire.send(method="exit")
    assert wire.process.wait(60) == status
    assert world.handoff("hub", "status")["pid"] == hub


async def test_a_refusal_is_an_error_for_a_script_and_a_message_with_a_way_on_for_a_person(world, connect):
    editor = await connect()
    with pytest.raises(JsonRpcException) as refused:
        await editor.command("review")
    assert refused.value.data == world.refusal("review")
    assert not editor.received["window/showMessage"]

    world.write("new.txt", "text\n")
    editor.buttons.append("Review uncommitted changes")
    assert (await editor.command("review", interactive=True))["error"]["code"] == "NO_SESSION"
    await editor.told("Only the built-in checks ran")
    assert await editor.command("status") == world.handoff("status")


async def test_a_changed_setting_reaches_every_editor(connect):
    first, second = await connect(), await connect()
    await second.tree()
    changed = await first.command("editor.run", words=["config", "set", "journal.inject_entries", "2"])
    assert changed["settings"]["journal"]["inject_entries"] == 2
    await second.until(
        lambda: any("config" in each["views"] for each in second.received["handoff/didChange"])
    )


@pytest.mark.parametrize("plugin", [True, False])
async def test_every_command_run_bare_from_a_palette_asks_shows_or_says_something(
    world, connect, review, plugin
):
    editor = await connect(plugin=plugin)
    world.write("a.py", "first = 1\n")
    await review(editor, ("a.py:1", "Name it well"))
    responses = ("window/showMessage", "window/showDocument", "handoff/ask", "handoff/showDiff")
    for command in editor.capabilities["executeCommandProvider"]["commands"]:
        for method in responses:
            editor.received[method].clear()
        reply = await editor.run(
            {"command": command, "arguments": [{"interactive": True, "at": editor.at("a.py", 0)}]}
        )
        assert (reply or {}).get("error", {}).get("code") != "INTERNAL", command
        await editor.until(lambda: any(editor.received[method] for method in responses))


async def test_two_editors_speak_two_languages_at_once(connect):
    chinese, english = await connect(locale="zh-tw"), await connect()
    for editor, catalog in [(chinese, catalog_for("zh-tw")), (english, catalog_for("en"))]:
        (row,) = (await editor.tree()).values()
        assert row["actions"][0]["title"] == catalog.gettext("Review uncommitted changes")
        await editor.command("editor.next")
        await editor.told(catalog.gettext("There are no open findings."))
