"""Real files and real git, with sessions and a person acting on one `Timelines` in this process."""

import asyncio
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Coroutine, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any, Self, TypeVar
from unittest import mock

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.service import Timelines
from handoff_review.sessions.model.events import (
    CallEnded,
    CallKind,
    CallStarted,
    Event,
    Prompted,
    SessionStarted,
)

T = TypeVar("T")

_GIT_CONFIG = """
[user]
name = Test
email = test@example.invalid
[init]
defaultBranch = main
[protocol "file"]
allow = always
[maintenance]
auto = false
"""


class Stage:
    def __init__(self, *, watcher: str = "native") -> None:
        """`watcher` is "native", "portable" or "none"."""
        self._exits = ExitStack()
        self.root = Path(self._exits.enter_context(tempfile.TemporaryDirectory())).resolve()
        self.home, self.project, self.state = self.root / "home", self.root / "project", self.root / "state"
        self.home.mkdir()
        self.project.mkdir()
        (self.home / ".gitconfig").write_text(_GIT_CONFIG)
        environment = {
            "HOME": str(self.home),
            "PATH": os.environ["PATH"],
            "GIT_CONFIG_NOSYSTEM": "1",
            "GIT_EDITOR": "true",
        }
        self._exits.enter_context(mock.patch.dict(os.environ, environment, clear=True))
        self.patch("changes.service._BASELINE_WAIT_SECONDS", None)
        if watcher == "none":
            self.patch("workspace.detector.shared_file_system", lambda _: "nfs")
        if watcher == "portable":
            self.patch("workspace.detector.HAS_INOTIFY", False)
        self.announced: list[str] = []
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        self.timelines = Timelines(self.state, self.announced.append)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.wait(self.timelines.close())
        self.wait(self._loop.shutdown_default_executor())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        self._exits.close()

    def patch(self, name: str, value: object) -> None:
        self._exits.enter_context(mock.patch(f"handoff_review.{name}", value))

    def wait(self, work: Coroutine[Any, Any, T]) -> T:
        return asyncio.run_coroutine_threadsafe(work, self._loop).result(120)

    def on_loop(self, function: Callable[..., object], *arguments: object) -> None:
        async def call() -> None:
            function(*arguments)

        self.wait(call())

    def restart(self, meanwhile: Callable[[], object] = lambda: None) -> None:
        self.wait(self.timelines.close())
        meanwhile()
        self.timelines = Timelines(self.state, self.announced.append)

    # The person.

    def sh(self, script: str, cwd: Path | None = None, input: bytes = b"") -> str:
        shell = ["bash", "-ec", script]
        done = subprocess.run(shell, cwd=cwd or self.project, input=input, capture_output=True)
        assert done.returncode == 0, f"{script}\n{done.stdout!r}\n{done.stderr!r}"
        return os.fsdecode(done.stdout)

    def write(self, path: str | Path, content: str | bytes) -> None:
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)

    def read(self, path: str) -> str:
        return (self.project / path).read_text()

    def commit(self, files: Mapping[str, str | bytes]) -> None:
        for path, content in files.items():
            self.write(path, content)
        self.sh("test -e .git || git init -q --template=; git add -A; git commit -qm Change")

    def types(self, path: str, text: str) -> None:
        self.on_loop(self.timelines.buffer_changed, str(self.project / path), text)

    def saved(self, path: str, text: str) -> None:
        self.on_loop(self.timelines.buffer_saved, str(self.project / path), text)

    def saves(self, path: str, text: str) -> None:
        self.types(path, text)
        self.write(path, text)
        self.saved(path, text)

    def session(self, name: str = "A", cwd: Path | None = None) -> "Actor":
        actor = Actor(self, name, cwd or self.project)
        actor.does(SessionStarted())
        actor.does(Prompted("Go"))
        return actor

    def without(self, changes: ChangeSet) -> Path:
        """A copy of the workspace, with the changes taken back by `git apply -R`."""
        copy = Path(tempfile.mkdtemp(dir=self.root)) / "copy"
        shutil.copytree(changes.workspace, copy, symlinks=True)
        self.sh("git apply -R", copy, b"".join(file.raw_patch for file in changes.files))
        return copy


class Actor:
    """A session."""

    def __init__(self, stage: Stage, name: str, cwd: Path) -> None:
        self.stage, self.name, self.cwd = stage, name, cwd
        self._ids = (f"call-{n}" for n in itertools.count())

    def does(self, event: Event, at: float | None = None, *, late: bool = False) -> None:
        self.stage.wait(
            self.stage.timelines.observe(self.name, str(self.cwd), event, at or time.time(), late=late)
        )

    def begins(self, command: str = "", *, editing: str | Path = "", **when: Any) -> str:
        call = next(self._ids)
        if editing:
            self.does(CallStarted(call, "Edit", CallKind.EDIT, (str(self.cwd / editing),)), **when)
        else:
            self.does(CallStarted(call, "Bash", CallKind.COMMAND, command=command), **when)
        return call

    @contextmanager
    def running(self, command: str = "make", *, editing: str | Path = "") -> Iterator[str]:
        call = self.begins(command, editing=editing)
        yield call
        self.does(CallEnded(call, True))

    def runs(self, script: str) -> None:
        with self.running(script):
            self.stage.sh(_portable(script), self.cwd)

    def writes(self, path: str | Path, content: str | bytes) -> None:
        with self.running(editing=path):
            self.stage.write(self.cwd / path, content)

    def replaces(self, path: str, old: str, new: str) -> None:
        text = (self.cwd / path).read_text()
        assert old in text
        self.writes(path, text.replace(old, new, 1))

    @property
    def workspace(self) -> str:
        return self.stage.wait(self.stage.timelines.workspaces_of(self.name))[0]

    def changes(self, workspace: Path | None = None, **scope: Any) -> ChangeSet:
        """Its tally is kept apart from them, so each time it must be shown to agree."""
        timelines, root = self.stage.timelines, str(workspace or self.workspace)
        changes = self.stage.wait(timelines.changes(root, self.name, Scope(**scope)))
        tallies = self.stage.wait(timelines.tallies(root, {self.name: Scope(**scope)}))
        assert tallies == {self.name: (len(changes.files), changes.empty)}
        return changes

    def diff(self, **scope: Any) -> dict[str, str]:
        return summary(self.changes(**scope))

    def left_out(self, **scope: Any) -> dict[str, str]:
        return {entry.path: entry.reason for entry in self.changes(**scope).left_out}


def _portable(script: str) -> str:
    return script.replace("sed -i ", "sed -i '' ") if sys.platform == "darwin" else script


def changed_lines(patch: str) -> list[str]:
    hunks = patch.partition("\n@@")[2]
    return [line for line in hunks.split("\n")[1:] if line[:1] in ("+", "-")]


def summary(changes: ChangeSet) -> dict[str, str]:
    """Each file's changed lines, as in "-old +new". A question mark ends an uncertain file's."""
    return {
        file.path: " ".join([*changed_lines(file.patch), *([] if file.certain else ["?"])])
        for file in changes.files
    }


def lines(words: str) -> str:
    return "".join(f"{word}\n" for word in words.split())
