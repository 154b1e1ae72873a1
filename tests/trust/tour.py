"""All that every front end shows of the story, found by following the command table, trees and documents."""

import contextlib
import json
import os
import subprocess
from pathlib import Path

from handoff_review.commands.command import AnyCommand
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.mcp.offer import TOOLS
from tests.support.mcp_client import text_of
from tests.trust.disk import exposed_in, kept_in
from tests.trust.front_ends import Given, uses, words_of
from tests.trust.outputs import Kind, Output
from tests.trust.story import Story
from tests.trust.touring_editor import TouringEditor

# The story has run these with a scripted model, so the tour only asks what they would do, or leaves them.
_DRY = {"review": {"dry_run": True}, "revision": {"dry_run": True}, "apply": {"dry_run": True}}
_CHOSEN = {"review": "R1", "session": "author"}
_SPENDING = ("ask", "retry", "auto", "open")
_ENDLESS_OPTIONS = ("follow", "editor", "auto", "detach")
# Options that take a path or an id, which a refusal repeats as it is.
_NAMING = ("paths", "include", "exclude", "to", "workspace", "file", "entry", "duplicate_of")
# In this order, after all others, so that the others find something to show.
_ENDINGS = ("rejections.forget", "items.decide", "items.submit", "items.dismiss", "journal.clear", "close")


class Tour:
    def __init__(self, story: Story) -> None:
        self.story, self.world = story, story.world
        self.outputs: list[Output] = []
        self.exposed: set[Path] = set()  # files of ours that another user could read
        self.sockets: list[str] = []  # each that the hub made, and each name that it looked up

    def of_kind(self, *kinds: Kind) -> list[Output]:
        return [each for each in self.outputs if each.kind in kinds]

    async def take(self) -> None:
        record = self.world.handoff("records", "--all")["records"][0]["id"]
        known = dict.fromkeys(_NAMING, self.story.plants.name("name"))
        editors = [TouringEditor(self.world, self.outputs, plugin=plugin) for plugin in (True, False)]
        try:
            for editor in editors:
                await editor.start()
                await editor.look_around(self.story.source)
            self._note_what_is_kept()
            self._in_terminal(["status", "--json"])
            for name in [*(name for name in COMMANDS if name not in (*_SPENDING, *_ENDINGS)), *_ENDINGS]:
                key = record if name.startswith("records.") else self.story.ids["Fixable"]
                await self._use(COMMANDS[name], editors[0], known | {"id": key})
            for editor in editors:
                await editor.read_documents()
        finally:
            for editor in editors:
                await editor.stop()
        self._note_what_agents_got()
        self._note_what_is_kept()

    def _add(self, kind: Kind, source: str, text: str) -> None:
        self.outputs.append(Output(kind, source, text))

    async def _use(self, command: AnyCommand, editor: TouringEditor, known: Given) -> None:
        """Each option goes through the CLI. The bare command goes through every front end."""
        name, fields = command.name, command.arguments.model_fields
        chooser = "review" if "review" in fields and name != "diff" else "session"
        fixed = _DRY.get(name, {}) | {key: _CHOSEN[key] for key in fields.keys() & {chooser}}
        (_none, bare), *others = uses(command, self.story.plants.text("argument"), **known)
        bare |= fixed
        self._in_terminal(words_of(command, bare))
        if command.slash == "named":
            self.story.author.slash(" ".join(words_of(command, bare)))
        if name in LISTED:
            await editor.use(name, bare)
        for option, given in others:
            if option not in (*_ENDLESS_OPTIONS, *_CHOSEN, *fixed):
                self._into_a_pipe(words_of(command, given | fixed))

    def _in_terminal(self, words: list[str]) -> None:
        ours, theirs = os.openpty()
        streams = {"stdin": subprocess.DEVNULL, "stdout": theirs, "stderr": theirs}
        with subprocess.Popen(["handoff", *words], cwd=self.world.project, env=self.world.env, **streams):
            os.close(theirs)
            shown = b""
            with contextlib.suppress(OSError), open(ours, "rb", buffering=0) as screen:
                while data := screen.read(1 << 16):
                    shown += data
        self._add(Kind.TERMINAL, f"CLI {' '.join(words)[:80]!r}", shown.decode())

    def _into_a_pipe(self, words: list[str]) -> None:
        done, source = self.world.run("handoff", *words, check=False), f"CLI {' '.join(words)[:80]!r}"
        self._add(Kind.TERMINAL, source, done.stderr)
        self._add(Kind.FILE if words[0] == "diff" else Kind.TERMINAL, source, done.stdout)
        if "--format=markdown" in words:
            self._add(Kind.MARKDOWN, source, done.stdout)

    def _note_what_agents_got(self) -> None:
        story = self.story
        (journal,) = (tool for tool in TOOLS if tool["name"] == "handoff")
        for action in journal["inputSchema"]["properties"]["action"]["enum"]:
            story.mcp.call("handoff", {"action": action, story.plants.name("key"): 1})
        for message in story.mcp.received:
            self._add(Kind.DATA, "MCP", json.dumps(message.get("result", {}).get("structuredContent")))
            if "content" in message.get("result", {}):
                self._add(Kind.LABEL, "MCP", text_of(message["result"]))
        for answer in (*story.author.answers, *story.newcomer.answers):
            self._add(Kind.LABEL, "hook notice", answer.get("systemMessage", ""))
            self._add(Kind.LABEL, "slash", answer.get("text", ""))
            context = answer.get("hookSpecificOutput", {}).get("additionalContext", "")
            self._add(Kind.FOR_A_MODEL, "hook context", context)
            self._add(Kind.LABEL, "hook context", context)
        for request in self.world.model.requests:
            for message in (each for each in request.messages if each.role == "user"):
                self._add(Kind.FOR_A_MODEL, "model request", message.text)

    def _note_what_is_kept(self) -> None:
        for action in ("read", "list", "status", "flush"):
            self.story.mcp.call("handoff", {"action": action})
        self.exposed |= exposed_in(self.world.handoff_home)
        for path, text in kept_in(self.world.handoff_home, self.world.tmp):
            self._add(Kind.KEPT, path, text)
            if path.endswith(".md") and "/run/" not in path:
                self._add(Kind.MARKDOWN, path, text)
