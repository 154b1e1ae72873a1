"""The operating system's sandbox around a reviewer: everything is read-only but what is named."""

import os
import subprocess
import sys
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from pathlib import Path
from typing import ClassVar

from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.masks import Masks, Overlay
from handoff_review.sandbox.programs import find_program
from handoff_review.text.i18n import N_, _

FEW_FILES = 100  # up to this many get a mount each; an overlay may hide later changes to the folder
MAX_MOUNTS = 2500  # bubblewrap takes 9,000 arguments, three for each
APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_LOAD_APPARMOR_PROFILE = (
    "sudo apt install bubblewrap apparmor-profiles"
    " && sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/"
    " && sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)


class Access(IntEnum):
    """If two rules name one path, the higher value wins."""

    DISPOSABLE = 0
    WRITABLE = 1
    READ_ONLY = 2
    HIDDEN = 3


Rules = dict[str, Access]


@dataclass(frozen=True)
class Confinement:
    """The most specific rule for a path wins, so a writable folder may lie inside a hidden one."""

    writable: Sequence[Path] = ()
    # bubblewrap can't freeze a path that doesn't exist; to keep new files out, make the folder disposable.
    read_only: Sequence[Path] = ()
    # What is in these folders is read-only. New entries are allowed, and on Linux they vanish afterwards.
    disposable: Sequence[Path] = ()
    hidden: Sequence[Path] = ()
    masks: Path | None = None  # a folder of ours, which the command can't write, for hiding many files

    def rules(self) -> Rules:
        """By real path, outermost first."""
        real_folder = cache(os.path.realpath)  # thousands of hidden files share a few

        def real(path: Path) -> str:
            folder, name = os.path.split(path)
            plain = name != os.pardir and not os.path.islink(path)
            return os.path.join(real_folder(folder), name) if plain else os.path.realpath(path)

        groups = (self.disposable, self.writable, self.read_only, self.hidden)
        rules = {real(path): access for access, paths in zip(Access, groups, strict=True) for path in paths}
        for folder in self.disposable:
            for entry in _entries(real(folder)):
                if not entry.is_symlink():
                    rules.setdefault(entry.path, Access.READ_ONLY)
        return dict(sorted(rules.items()))


def _entries(folder: str) -> list[os.DirEntry[str]]:
    return list(os.scandir(folder)) if os.path.isdir(folder) else []


@dataclass(frozen=True)
class Sandbox(ABC):
    program: str

    name: ClassVar[str]
    command: ClassVar[str]
    if_missing: ClassVar[str]
    if_broken: ClassVar[str]

    @abstractmethod
    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]: ...

    def mend(self) -> str:
        """What to do when it doesn't work."""
        return _(self.if_broken)


class Bubblewrap(Sandbox):
    name = "bubblewrap"
    command = "bwrap"
    if_missing = N_("Install bubblewrap, for example with `sudo apt install bubblewrap`.")
    if_broken = N_("Allow unprivileged user namespaces, or run outside the container or sandbox around us.")

    def mend(self) -> str:
        with suppress(OSError):
            if APPARMOR_SWITCH.read_text().strip() == "1":
                return _(
                    "AppArmor restricts user namespaces here, as on Ubuntu 24.04. Use the system's "
                    "bubblewrap, and load its profile: `{command}`",
                    command=_LOAD_APPARMOR_PROFILE,
                )
        return super().mend()

    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]:
        rules = confinement.rules()
        if confinement.masks and (masked := self._masked(rules, confinement.masks)):
            return [*masked, *command]
        if len(rules) > MAX_MOUNTS:
            raise Refusal(
                Code.TOO_LARGE,
                _("There are {count} secret files to hide, and no overlay works here.", count=len(rules)),
                _("Move some out of the workspace: the sandbox can hide {limit}.", limit=MAX_MOUNTS),
            )
        return [*self._arguments(rules, Overlay()), *command]

    def _masked(self, rules: Rules, store: Path) -> list[str] | None:
        """Arguments that hide many files with one overlay mount, or None if no overlay works here."""
        if not (files := _files_to_mask(rules)):
            return None
        masks = Masks.for_files(files, store)
        masked = set(files)
        others = {path: access for path, access in rules.items() if path not in masked}
        is_mask = ["/bin/sh", "-c", 'test -S "$1"', "sh", files[0]]
        ways = (self._arguments(others, overlay) for overlay in masks.overlays(self.program))
        return next((way for way in ways if _run([*way, *is_mask]).returncode == 0), None)

    def _arguments(self, rules: Rules, overlay: Overlay) -> list[str]:
        arguments = [*overlay.around, self.program, "--ro-bind", "/", "/", "--unshare-user-try"]
        arguments += ["--unshare-pid", "--unshare-ipc", "--die-with-parent", "--cap-drop", "ALL"]
        arguments += [*overlay.options, "--dev", "/dev", "--proc", "/proc"]
        mounts = [(path, self._mount(path, access)) for path, access in rules.items() if os.path.exists(path)]
        for _path, mount in sorted([*mounts, (overlay.folder, overlay.mount)], key=lambda pair: pair[0]):
            arguments += mount
        for path, access in rules.items():
            if access is Access.HIDDEN and os.path.isdir(path):
                arguments += ["--remount-ro", path]
        return [*arguments, "--"]

    @staticmethod
    def _mount(path: str, access: Access) -> Iterable[str]:
        if access is Access.WRITABLE:
            yield from ("--bind-try", path, path)
        elif access is Access.READ_ONLY:
            yield from ("--ro-bind-try", path, path)
        elif not os.path.isdir(path):
            yield from ("--ro-bind", os.devnull, path)
        else:
            yield from ("--tmpfs", path)
            for entry in _entries(path) if access is Access.DISPOSABLE else ():
                if entry.is_symlink():
                    yield from ("--symlink", os.readlink(entry), entry.path)


def _files_to_mask(rules: Rules) -> list[str]:
    """The hidden files of a read-only folder that has many, provided that no rule inside it un-hides any."""
    for folder in (path for path, access in rules.items() if access is Access.READ_ONLY):
        inner = [path for path in rules if path.startswith(f"{folder}/")]
        files = list(filter(os.path.isfile, inner))
        if len(files) > FEW_FILES and all(rules[path] is Access.HIDDEN for path in inner):
            return files
    return []


class Seatbelt(Sandbox):
    name = command = "sandbox-exec"
    if_missing = N_("Put /usr/bin on PATH.")
    if_broken = N_("Run outside the sandbox around us: on macOS they don't nest.")

    def wrap(self, command: Sequence[str], confinement: Confinement) -> list[str]:
        # The last matching line wins. Paths go in as parameters, so none can be read as a rule.
        # What launchd, `open` or an Apple event starts would run outside the sandbox.
        profile = ["(version 1)", "(allow default)", "(deny file-write*)"]
        profile += ["(deny job-creation lsopen appleevent-send)"]
        profile += ['(allow file-write* (subpath "/dev"))']
        parameters: list[str] = []
        for index, (path, access) in enumerate(confinement.rules().items()):
            parameters += ["-D", f"P{index}={path}"]
            where = f'(subpath (param "P{index}"))'
            if access is Access.HIDDEN and os.path.isfile(path):  # all arguments together may take 1 MB
                profile += [f"(deny file-read-data file-write* {where})"]
                continue
            reads = "deny" if access is Access.HIDDEN else "allow"
            writes = "allow" if access <= Access.WRITABLE else "deny"
            profile += [f"({reads} file-read-data {where})", f"({writes} file-write* {where})"]
            profile += [f"({reads} network-outbound (remote unix-socket {where}))"]
        return [self.program, *parameters, "-p", "\n".join(profile), *command]


class NoSandbox(Refusal):
    def __init__(self, message: str, next_step: str) -> None:
        super().__init__(Code.NO_SANDBOX, message, next_step)


_proven: set[Sandbox] = set()  # failures aren't cached: the person may be fixing one


def find_sandbox(env: Mapping[str, str]) -> Sandbox:
    """A sandbox that was seen to work here, else NoSandbox with the cause. Blocks for a moment."""
    kind = Seatbelt if sys.platform == "darwin" else Bubblewrap
    program = find_program(kind.command, env)
    if program is None:
        message = _("There is no sandbox: {command} isn't on PATH.", command=kind.command)
        raise NoSandbox(message, _(kind.if_missing))
    sandbox = kind(program)
    if sandbox not in _proven:
        if fault := _probe(sandbox):
            message = _("{sandbox} doesn't work here: {fault}", sandbox=sandbox.name, fault=fault)
            raise NoSandbox(message, sandbox.mend())
        _proven.add(sandbox)
    return sandbox


def _run(command: Sequence[str], timeout: float | None = None) -> subprocess.CompletedProcess[bytes]:
    return subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=timeout, env={})


def _probe(sandbox: Sandbox) -> str | None:
    """Test that a command can write in one folder and not in its parent. Returns the fault, if any."""
    with tempfile.TemporaryDirectory(prefix="handoff-probe-") as name:
        closed = Path(name)
        (opened := closed / "open").mkdir()
        script = ["/bin/sh", "-c", 'echo >"$1/file"; echo >"$2/file"', "sh", str(opened), str(closed)]
        try:
            done = _run(sandbox.wrap(script, Confinement(writable=[opened])), timeout=20)
        except (OSError, subprocess.TimeoutExpired) as error:
            return str(error)
        if (closed / "file").exists():
            return _("it let a command write outside its folder.")
        if not (opened / "file").exists():
            return done.stderr.decode(errors="replace").strip() or _("it ran nothing.")
    return None
