"""How soon `handoff lsp` starts, and how soon it answers with 500 findings open and at far larger sizes."""

import json
import sqlite3
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import count
from typing import Any

from bench.commands import furnish
from bench.harness import Figure, medians, versus
from tests.support.steps import Report, Shell, finding
from tests.support.world import HANDOFF, World

_BARE = "from pygls.lsp.server import LanguageServer; LanguageServer('bare', '1').start_io()"
_FINDINGS = 500
_CAPABILITIES = {
    "textDocument": {"codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}}}
}


class _Editor:
    """As little as an editor can be, so that the times are the server's, with the answer parsed."""

    def __init__(self, world: World, *command: object) -> None:
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.process = subprocess.Popen(
            command or (HANDOFF, "lsp"), cwd=world.project, env=world.env, **pipes
        )
        self._ids = count()
        params = {"capabilities": _CAPABILITIES, "initializationOptions": {"plugin": True}}
        self.ask("initialize", {"rootUri": world.project.as_uri(), **params})
        self.send("initialized", {})

    def send(self, method: str, params: object, **more: object) -> None:
        body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode()
        self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
        self.process.stdin.flush()

    def read(self) -> dict[str, Any]:
        size = int(self.process.stdout.readline().split()[1])
        while self.process.stdout.readline().strip():
            pass
        return json.loads(self.process.stdout.read(size))

    def ask(self, method: str, params: object) -> Any:
        key = next(self._ids)
        self.send(method, params, id=key)
        while (message := self.read()).get("id") != key:
            pass
        return message["result"]

    def wait_for(self, method: str) -> dict[str, Any]:
        while (message := self.read()).get("method") != method:
            pass
        return message["params"]

    def diagnostics(self, version: int | None) -> None:
        while self.wait_for("textDocument/publishDiagnostics").get("version") != version:
            pass

    def open(self, uri: str, text: str) -> None:
        item = {"uri": uri, "languageId": "python", "version": 0, "text": text}
        self.send("textDocument/didOpen", {"textDocument": item})

    def tree(self, parent: dict[str, Any] | None = None) -> list[dict[str, Any]]:
        return self.ask("handoff/tree", {"view": "reviews", "parent": parent and parent["id"]})

    def run(self, name: str, **arguments: object) -> None:
        """Doesn't wait for the answer, which may come after the messages that the command sends."""
        params = {"command": f"handoff.{name}", "arguments": [arguments]}
        self.send("workspace/executeCommand", params, id=next(self._ids))

    def close(self) -> None:
        with self.process:
            self.process.kill()


def _start_up() -> Figure:
    with World() as world:
        editors: list[_Editor] = []
        ours, bare = medians(
            lambda: editors.append(_Editor(world)),
            lambda: editors.append(_Editor(world, sys.executable, "-c", _BARE)),
            runs=7,
        )
        for editor in editors:
            editor.close()
    return Figure(
        "`initialize`, sooner than a bare pygls server", bare / ours, at_least=10, detail=versus(ours, bare)
    )


def _review(world: World, files: int, lines: int) -> None:
    """By real Claude Code, with a scripted model."""
    claude, each = world.agent("claude", connect=True), _FINDINGS // files
    texts = {
        f"part{n}.py": "".join(f"value_{n}_{line} = compute({line})\n" for line in range(lines))
        for n in range(files)
    }
    world.commit(dict.fromkeys(texts, ""))
    world.write(world.tmp / "texts.json", json.dumps(texts))
    program = "import json, sys; [open(n, 'w').write(t) for n, t in json.load(open(sys.argv[1])).items()]"
    claude.run("Compute the values", Shell(f'python3 -c "{program}" {world.tmp}/texts.json'))
    found = [
        finding(f"Value {line} of {name} is unchecked", name, line, detail="It may overflow. " * 12)
        for name in texts
        for line in range(1, lines + 1, lines // each)
    ]
    claude.reviewer.will(Report(*found))
    assert len(world.handoff("review", "--parts", "1")["review"]["findings"]) == _FINDINGS


def _answers(files: int, lines: int) -> Iterator[Figure]:
    with World() as world:
        _review(world, files, lines)
        editor, file = _Editor(world), world.project / "part0.py"
        document, start, tree = {"uri": file.as_uri()}, {"line": 0, "character": 0}, editor.tree
        editor.diagnostics(None)  # This editor doesn't read while it writes, so the pipes must be empty.
        editor.open(file.as_uri(), file.read_text())
        editor.diagnostics(0)

        here = {"range": {"start": start, "end": start}}
        a_round = tree(tree()[0])[1]
        a_file = tree(a_round)[0]
        subjects = {
            "lenses": lambda: editor.ask("textDocument/codeLens", {"textDocument": document}),
            "code actions": lambda: editor.ask(
                "textDocument/codeAction", {"textDocument": document, **here, "context": {"diagnostics": []}}
            ),
            "the tree's top": tree,
            "a round's nodes": lambda: tree(a_round),
            "a file's nodes": lambda: tree(a_file),
        }
        where = f"{_FINDINGS} findings in {files} file{'s' * (files > 1)} of {lines:,} lines"
        for name, taken in zip(subjects, medians(*subjects.values()), strict=True):
            yield Figure(f"{name}; {where}", taken * 1000, "ms", at_most=10)

        versions, followed = count(1), []

        def type_one() -> int:
            version = next(versions)
            changes = [{**here, "text": "\n"}]
            editor.send(
                "textDocument/didChange",
                {"textDocument": {**document, "version": version}, "contentChanges": changes},
            )
            return version

        for _ in range(15):
            time.sleep(0.15)
            began = time.perf_counter()
            editor.diagnostics(type_one())
            followed.append(time.perf_counter() - began)
        yield Figure(
            f"a keystroke until its findings have moved; {where}", statistics.median(followed) * 1000, "ms"
        )
        (taken,) = medians(
            lambda: ([type_one() for _ in range(100)], editor.ask("handoff/complete", {"words": []}))
        )
        yield Figure(
            f"the server's time for each keystroke of a burst; {where}", taken * 10, "ms", at_most=10
        )
        editor.close()


def _timed(where: str, calls: dict[str, Callable[[], object]], at_most: float) -> Iterator[Figure]:
    """The hub's loop does each of these in one go, so an agent's hook can wait that long."""
    for name, call in calls.items():
        yield Figure(f"{name}; {where}", medians(call, runs=5)[0] * 1000, "ms", at_most=at_most)


def _many_files() -> Iterator[Figure]:
    with World() as world:
        furnish(world, files=5000, lines=30, findings=10)
        editor, where = _Editor(world), "5,000 changed files"
        changes = editor.tree(editor.tree()[0])[0]
        document = {"textDocument": {"uri": (world.project / "src/part99/module4999.py").as_uri()}}

        def diff() -> list[dict[str, Any]]:
            editor.run("diff", interactive=True, review="R1")
            return editor.wait_for("handoff/showDiff")["files"]

        sides = [file["after"] for file in diff()]
        calls = {
            "the tree's top": editor.tree,
            "the files' nodes": lambda: editor.tree(changes),
            "lenses": lambda: editor.ask("textDocument/codeLens", document),
            "one side of the diff": lambda: editor.ask("workspace/textDocumentContent", {"uri": sides[-1]}),
            "that side's threads": lambda: editor.ask("handoff/threads", {"uri": sides[-1]}),
        }
        yield from _timed(where, calls, 10)
        editor.run("viewed", paths=[file["path"] for file in world.handoff("diff")["files"][:1000]])
        session = editor.tree()[0]
        (round_diff,) = (row for row in editor.tree(editor.tree(session)[1]) if row["kind"] == "diff")
        calls = {
            "a session's nodes": lambda: editor.tree(session),
            "the files' nodes": lambda: editor.tree(changes),
            "a round's files": lambda: editor.tree(round_diff),
        }
        yield from _timed(f"{where}, 1,000 of them viewed", calls, 10)
        for uri in [*sides[:500], "handoff:/reviews/R1/1/report.md"]:
            editor.open(uri, editor.ask("workspace/textDocumentContent", {"uri": uri})["text"])
        yield from _timed(where, {"the multi-file diff's list": diff}, 100)
        waits = []
        for name in ("accept", "reject") * 3:
            time.sleep(0.15)
            began = time.perf_counter()
            editor.run(name, ids=["R1.F1"])
            editor.wait_for("workspace/textDocumentContent/refresh")
            waits.append(time.perf_counter() - began)
        what = f"a verdict until the open report follows, beside 500 open sides; {where}"
        yield Figure(what, statistics.median(waits) * 1000, "ms", at_most=100)
        editor.close()


def _many_reviews() -> Iterator[Figure]:
    """Each of a session of its own. All but one are copies, made in the store."""
    with World() as world:
        furnish(world, files=2, lines=30, findings=10)
        session = world.handoff("close")["review"]["session"]
        world.handoff("hub", "stop")
        with closing(sqlite3.connect(world.handoff_home / "store.db")) as store, store:
            for number in range(2, 1001):
                renamed = f"replace(replace(body, '{session}', 'S{number}'), '\"R1\"', '\"R{number}\"')"
                for table, old, new in (("sessions", session, f"S{number}"), ("reviews", "R1", f"R{number}")):
                    store.execute(
                        f"INSERT INTO {table} SELECT ?, {renamed} FROM {table} WHERE id = ?", (new, old)
                    )
        editor = _Editor(world)
        earlier = editor.tree()[-1]
        document = {"textDocument": {"uri": (world.project / "src/part0/module0.py").as_uri()}}
        calls = {
            "the tree's top": editor.tree,
            "the earlier sessions' nodes": lambda: editor.tree(earlier),
            "lenses": lambda: editor.ask("textDocument/codeLens", document),
            "the commands that apply": lambda: editor.ask("handoff/commands", {}),
        }
        yield from _timed("1,000 stored reviews", calls, 10)
        editor.close()


def measure() -> Iterator[Figure]:
    yield _start_up()
    yield from _answers(files=20, lines=500)
    yield from _answers(files=1, lines=50_000)
    yield from _many_files()
    yield from _many_reviews()
