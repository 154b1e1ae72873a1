"""The operating system's sandbox around a reviewer: everything is read-only but what is named."""

import asyncio
import os
import shutil
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from enum import IntEnum
from pathlib import Path

from handoff_review.agents.interface import Env
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

MAX_RULES = 2500  # bubblewrap takes 9,000 arguments, three for each


class Access(IntEnum):
    """Of two rules for one path, the later of these holds."""

    DISPOSABLE = 0
    BLANK = 1
    WRITABLE = 2
    READ_ONLY = 3
    HIDDEN = 4


@dataclass(frozen=True)
class Confinement:
    """The rule nearest to a path holds, so a writable folder may lie inside a hidden one."""

    writable: Sequence[Path] = ()
    # bubblewrap can't freeze a path that doesn't exist; to keep new files out, make the folder disposable.
    read_only: Sequence[Path] = ()
    # What is in these folders is read-only. New entries are allowed, and on Linux they vanish afterwards.
    disposable: Sequence[Path] = ()
    # On Linux these folders look empty and forget what is written. On macOS they are plainly writable.
    blank: Sequence[Path] = ()
    hidden: Sequence[Path] = ()

    def rules(self) -> list[tuple[Path, Access]]:
        """By real path, outermost first."""
        groups = (self.disposable, self.blank, self.writable, self.read_only, self.hidden)
        rules = {_real(path): access for access, paths in zip(Access, groups, strict=True) for path in paths}
        for folder in self.disposable:
            for entry in _entries(_real(folder)):
                if not entry.is_symlink():
                    rules.setdefault(entry, Access.READ_ONLY)
        return sorted(rules.items(), key=lambda rule: rule[0].parts)


def _real(path: Path) -> Path:
    return Path(os.path.realpath(path))


def _entries(folder: Path) -> Iterable[Path]:
    return folder.iterdir() if folder.is_dir() else ()


@dataclass(frozen=True)
class Sandbox(ABC):
    program: str

    @property
    @abstractmethod
    def name(self) -> str: ...

    @abstractmethod
    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]: ...


class Bubblewrap(Sandbox):
    name = "bubblewrap"

    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]:
        rules = [(path, access) for path, access in confinement.rules() if os.path.exists(path)]
        if len(rules) > MAX_RULES:
            raise Refusal(
                Code.TOO_LARGE,
                _("There are {count} secret files to hide from the reviewer.", count=len(rules)),
                _("Move some out of the workspace: the sandbox can hide {limit}.", limit=MAX_RULES),
            )
        arguments = [self.program, "--ro-bind", "/", "/", "--unshare-user-try", "--unshare-pid"]
        arguments += ["--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"]
        if os.geteuid() == 0:
            arguments += ["--cap-add", "CAP_SETFCAP"]  # without it, root can't start the agent's own sandbox
        arguments += ["--dev", "/dev", "--proc", "/proc"]
        for path, access in rules:
            arguments += self._mount(path, access)
        for path, access in rules:
            if access is Access.HIDDEN and path.is_dir():
                arguments += ["--remount-ro", str(path)]
        return [*arguments, "--", *command]

    @staticmethod
    def _mount(path: Path, access: Access) -> Iterator[str]:
        if access is Access.WRITABLE:
            yield from ("--bind-try", str(path), str(path))
        elif access is Access.READ_ONLY:
            yield from ("--ro-bind-try", str(path), str(path))
        elif not path.is_dir():
            yield from ("--ro-bind", os.devnull, str(path))
        else:
            yield from ("--tmpfs", str(path))
            for entry in _entries(path) if access is Access.DISPOSABLE else ():
                if entry.is_symlink():
                    yield from ("--symlink", os.readlink(entry), str(entry))


class Seatbelt(Sandbox):
    name = "sandbox-exec"

    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]:
        # The last matching line holds. Paths go in as parameters, so none can be read as a rule.
        profile = ["(version 1)", "(allow default)", "(deny file-write*)"]
        profile += ['(allow file-write* (subpath "/dev"))']
        parameters: list[str] = []
        for index, (path, access) in enumerate(confinement.rules()):
            parameters += ["-D", f"P{index}={path}"]
            where = f'(subpath (param "P{index}"))'
            reads = "deny" if access is Access.HIDDEN else "allow"
            writes = "allow" if access <= Access.WRITABLE else "deny"
            profile += [f"({reads} file-read-data {where})", f"({writes} file-write* {where})"]
            profile += [f"({reads} network-outbound (remote unix-socket {where}))"]
        return [self.program, *parameters, "-p", "\n".join(profile), *command]


class NoSandbox(Refusal):
    def __init__(self, message: str, next_step: str) -> None:
        super().__init__(Code.NO_SANDBOX, message, next_step)


_proven: set[Sandbox] = set()  # failures aren't remembered: the person may be mending one


def find_sandbox(env: Env) -> Sandbox:
    """A sandbox that was seen to work here, else NoSandbox with the cause. Blocks for a moment."""
    kind, command = (Seatbelt, "sandbox-exec") if sys.platform == "darwin" else (Bubblewrap, "bwrap")
    program = shutil.which(command, path=env.get("PATH", os.defpath))
    if program is None:
        raise NoSandbox(
            _("There is no sandbox for the reviewer: {command} isn't on PATH.", command=command),
            _("Install bubblewrap, for example with `sudo apt install bubblewrap`."),
        )
    sandbox = kind(os.path.abspath(program))
    if sandbox not in _proven:
        if fault := _probe(sandbox):
            raise NoSandbox(
                _("{sandbox} doesn't work here: {fault}", sandbox=sandbox.name, fault=fault),
                _("Allow unprivileged user namespaces, or run outside the container or sandbox around us."),
            )
        _proven.add(sandbox)
    return sandbox


async def try_sandbox(env: Env) -> Sandbox | None:
    try:
        return await asyncio.to_thread(find_sandbox, env)
    except NoSandbox:
        return None


def runs_inside(sandbox: Sandbox, command: Sequence[str]) -> bool:
    """Whether a command, such as an agent's own sandbox, succeeds inside ours. Blocks for a moment."""
    wrapped = sandbox.wrap(command, Confinement())
    return subprocess.run(wrapped, stdin=subprocess.DEVNULL, capture_output=True, env={}).returncode == 0


def _probe(sandbox: Sandbox) -> str | None:
    """What went wrong with a command that may write in one folder and not in its parent."""
    with tempfile.TemporaryDirectory(prefix="handoff-probe-") as name:
        closed = Path(name)
        (opened := closed / "open").mkdir()
        script = ["/bin/sh", "-c", 'echo >"$1/file"; echo >"$2/file"', "sh", str(opened), str(closed)]
        try:
            command = sandbox.wrap(script, Confinement(writable=[opened]))
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=20, env={})
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if (closed / "file").exists():
            return _("it let a command write outside its folder.")
        if not (opened / "file").exists():
            return done.stderr.decode(errors="replace").strip() or _("it ran nothing.")
    return None
