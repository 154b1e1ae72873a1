"""A small machine of the test's own: an emptied environment, a home, a hub and a project."""

import contextlib
import json
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import psutil
import tomlkit

from tests.support import drivers
from tests.support.driver import Driver
from tests.support.model import Model
from tests.support.programs import BUBBLEWRAP, Program
from tests.support.teardown import end_processes, processes_in
from tests.support.terminal import Terminal
from tests.support.waiting import PATIENCE, wait_until

HANDOFF = Path(sys.executable).with_name("handoff")

# Linked one by one, because a system folder on PATH might hold an agent that isn't ours.
_BASIC_TOOLS = """
    awk basename bash cat chmod cmp cp cut date diff dirname echo env false find getconf git grep gzip head id
    kill ldd less ln locale ls mkdir mkfifo mktemp mv node ps pwd printf readlink realpath rm rmdir
    sandbox-exec sed seq setsid sh sleep sort stat stty tail tar tee test touch tr true uname uniq wc which
    whoami xargs
"""
_GIT_CONFIG = "[user]\nname = Test\nemail = test@example.invalid\n[init]\ndefaultBranch = main\n"


class Refused(AssertionError):
    """`handoff` exited with 2."""

    def __init__(self, error: dict[str, Any]) -> None:
        super().__init__(json.dumps(error, indent=1))
        self.error = error


class World:
    def __init__(self, *, git: bool = True) -> None:
        # Not pytest's own folder: a socket's path must stay under about 100 characters.
        self.root = Path(tempfile.mkdtemp(prefix="hr-", dir="/tmp")).resolve()
        self.home, self.handoff_home, self.bin, self.tmp, self.project, runtime = (
            self.folder(name) for name in ("home", "handoff", "bin", "tmp", "project", "run")
        )
        self.env = {
            "HOME": str(self.home),
            "HANDOFF_HOME": str(self.handoff_home),
            "PATH": str(self.bin),
            "TMPDIR": str(self.tmp),
            "XDG_RUNTIME_DIR": str(runtime),
            "SHELL": str(self.bin / "bash"),
            "LANG": "C.UTF-8",
            "TERM": "xterm-256color",
            "GIT_CONFIG_NOSYSTEM": "1",
        }
        self.model = Model()
        self._drivers: dict[str, Driver] = {}
        self._terminals: list[Terminal] = []
        self._children: list[subprocess.Popen[str]] = []
        self.on_close = contextlib.ExitStack()
        self._furnish()
        if git:
            self.git("init", "--quiet")
            self.commit({"README.md": "# Project\n"}, "Start")

    def _furnish(self) -> None:
        for name in _BASIC_TOOLS.split():
            if found := shutil.which(name):
                (self.bin / name).symlink_to(found)
        (self.bin / "python3").symlink_to(Path(sys.executable).resolve())
        (self.bin / "handoff").symlink_to(HANDOFF)
        if sys.platform == "linux":
            self.add_program(BUBBLEWRAP)
        (self.home / ".gitconfig").write_text(_GIT_CONFIG)
        # A login shell would otherwise take the system's PATH.
        (self.home / ".profile").write_text(f"export PATH={self.bin}\n")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    # Files.

    def folder(self, name: str) -> Path:
        """A new folder beside the project."""
        (self.root / name).mkdir(mode=0o700, parents=True, exist_ok=True)
        return self.root / name

    def write(self, path: str | Path, content: str | bytes) -> Path:
        """Paths are absolute, or relative to the project."""
        file = self.project / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content.encode() if isinstance(content, str) else content)
        return file

    def read(self, path: str | Path) -> str:
        return (self.project / path).read_text()

    def git(self, *arguments: str, cwd: Path | None = None) -> str:
        return self.run("git", *arguments, cwd=cwd).stdout

    def commit(self, files: Mapping[str, str | bytes], message: str = "Change") -> None:
        for path, content in files.items():
            self.write(path, content)
        self.git("add", "--", *files)
        self.git("commit", "--quiet", "--message", message)

    def configure(self, **tables: Mapping[str, Any]) -> None:
        """Set keys in `config.toml`: `configure(review={"max_rounds": 1})`."""
        file = self.handoff_home / "config.toml"
        config = tomlkit.parse(file.read_text()).unwrap() if file.exists() else {}
        for name, table in tables.items():
            config.setdefault(name, {}).update(table)
        file.write_text(tomlkit.dumps(config))

    # Programs.

    def add_program(self, program: Program) -> Path:
        link = self.bin / program.command
        link.unlink(missing_ok=True)
        link.symlink_to(program.path)
        return link

    def agent(self, name: str, *, connect: bool = False) -> Driver:
        """Install an agent. Authors need `connect`; reviewers don't."""
        if name not in self._drivers:
            self._drivers[name] = drivers.load(name)(self)
        if connect:
            self._drivers[name].connect()
        return self._drivers[name]

    def spawn(
        self, *command: str | Path, cwd: Path | None = None, env: Mapping[str, str] | None = None
    ) -> subprocess.Popen[str]:
        """Start a program with pipes. Here and below, `env` adds to the world's."""
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        whole_env = self.env | dict(env or {})
        child = subprocess.Popen(command, cwd=cwd or self.project, env=whole_env, text=True, **pipes)
        self._children.append(child)
        return child

    def run(
        self, *command: str | Path, input: str = "", check: bool = True, timeout: float = 120, **options: Any
    ) -> subprocess.CompletedProcess[str]:
        child = self.spawn(*command, **options)
        output, errors = child.communicate(input, timeout)
        assert not (check and child.returncode), f"{command} exited {child.returncode}:\n{output}\n{errors}"
        return subprocess.CompletedProcess(command, child.returncode, output, errors)

    def terminal(
        self,
        *command: str | Path,
        cwd: Path | None = None,
        env: Mapping[str, str] | None = None,
        size: tuple[int, int] = (160, 50),
    ) -> Terminal:
        socket = self.root / f"tmux-{len(self._terminals)}"
        terminal = Terminal(socket, command, cwd or self.project, self.env | dict(env or {}), size)
        self._terminals.append(terminal)
        return terminal

    # The product.

    def handoff(self, *arguments: str, **options: Any) -> Any:
        """Run the real command with `--json` and return what it printed. A refusal raises `Refused`."""
        end = arguments.index("--") if "--" in arguments else len(arguments)
        done = self.run("handoff", *arguments[:end], "--json", *arguments[end:], check=False, **options)
        try:
            printed = json.loads(done.stdout)
        except ValueError:
            raise AssertionError(f"handoff {arguments} printed no JSON: {done}") from None
        if done.returncode == 2:
            raise Refused(printed.get("error") or printed)
        return printed

    def refusal(self, *arguments: str, **options: Any) -> dict[str, Any]:
        """The error of a command that must be refused."""
        try:
            printed = self.handoff(*arguments, **options)
        except Refused as refused:
            return refused.error
        raise AssertionError(f"handoff {arguments} wasn't refused: {printed}")

    wait_until = staticmethod(wait_until)

    def wait_for_review(self, **fields: object) -> dict[str, Any]:
        """The workspace's review, once these fields of its status have these values."""
        seen: dict[str, Any] = {}

        def fits() -> bool:
            with contextlib.suppress(Refused):
                seen.update(self.handoff("status")["review"])
            return bool(seen) and all(seen[name] == value for name, value in fields.items())

        wait_until(fits, lambda: f"a review with {fields}; it is {json.dumps(seen, indent=1)}")
        return seen

    def wait_for_session(self, session: str, **fields: object) -> dict[str, Any]:
        """Its row in `handoff sessions`, once these fields have these values."""
        seen: dict[str, Any] = {}

        def fits() -> bool:
            seen.update(
                next((row for row in self.handoff("sessions")["sessions"] if row["id"] == session), {})
            )
            return bool(seen) and all(seen[name] == value for name, value in fields.items())

        wait_until(fits, lambda: f"session {session} with {fields}; it is {seen}")
        return seen

    def changed_files(self, *options: str) -> list[str]:
        return sorted(file["path"] for file in self.handoff("diff", *options)["files"])

    def hub(self) -> psutil.Process:
        return psutil.Process(self.handoff("hub", "status")["pid"])

    def kill_hub(self) -> None:
        self.hub().kill()
        wait_until(lambda: not self.handoff("hub", "status")["running"], "the hub to die")

    # The end.

    def processes(self) -> list[psutil.Process]:
        return processes_in(self.root)

    def describe(self) -> str:
        log = self.handoff_home / "hub.log"
        parts = [f"--- hub.log\n{log.read_text()[-6000:]}"] if log.exists() else []
        for terminal in self._terminals:
            with contextlib.suppress(subprocess.CalledProcessError):
                parts.append(f"--- terminal\n{terminal.screen()}")
        return "\n".join([*parts, *(f"--- {request!r}" for request in self.model.requests[-6:])])

    def close(self, patience: float = PATIENCE) -> None:
        """Fails if a process outlives both the hub and the programs that the test itself started."""
        try:
            starters = [os.getpid(), *(terminal.server_pid for terminal in self._terminals)]
            end_processes(self.processes, starters, patience)
        finally:
            for child in self._children:
                with contextlib.suppress(OSError), child:
                    child.kill()
            self.on_close.close()
            self.model.close()
            shutil.rmtree(self.root, ignore_errors=True)
