"""The sandbox around one command. Unlike a reviewer's, it shows nothing but what is named."""

import os
import shutil
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from handoff_review.lab.toolchains import DISPOSABLE_CACHES, Toolchains
from handoff_review.sandbox.masks import OverlayMounts, WritableOverlay
from handoff_review.workspace.git.roots import ancestry

# `deny default` leaves out `process-info*`. That and `kern.procargs2` would show other programs' variables.
_SEATBELT = """(version 1) (deny default) (deny process-info*)
(allow process-exec process-fork file-read-metadata file-ioctl ipc-posix-sem ipc-posix-shm pseudo-tty)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read
  (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "sysctl.")
  (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max") (sysctl-name-prefix "kern.proc.pid.")
  (sysctl-name "kern.argmax" "kern.hostname" "kern.secure_kernel" "kern.usrstack64" "kern.version")
  (sysctl-name "kern.ngroups" "vm.loadavg"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
(allow iokit-open (iokit-registry-entry-class "RootDomainUserClient"))
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.bsd.dirhelper"))
(allow file-read* (literal "/"))
(allow file-read* file-write* (regex #"^/dev/(null|zero|u?random|fd/.*|ptmx)$"))
(allow file-read* file-write* (require-all (regex #"^/dev/ttys") (extension "com.apple.sandbox.pty")))"""
PROJECT_LAYER = "project"  # in a scratch folder: the overlay of the workspace


@dataclass(frozen=True)
class View:
    """The files that one command sees."""

    root: str  # the project's folder, as the command sees it
    source: Path | Sequence[Path]  # a folder, or an overlay's layers from the top down
    scratch: Path  # takes all that the command writes
    writable: Sequence[Path] = ()  # more of our folders, at their own paths


@dataclass(frozen=True)
class Confined:
    command: list[str]  # to be started in the scratch folder
    env: dict[str, str]


def _outermost(paths: Collection[str]) -> list[str]:
    return sorted(p for p in set(paths) if not any(each in paths for each in ancestry(os.path.dirname(p))))


def _inside(path: str, folders: Collection[str]) -> bool:
    return any(each in folders for each in ancestry(path))


def in_bubblewrap(program: str, view: View, tools: Toolchains, overlays: OverlayMounts | None) -> Confined:
    """With no `overlays`, the source must be one folder, and caches are read-only."""
    scratch = view.scratch
    own = {"/tmp": "tmp", "/var/tmp": "var-tmp", "/dev/shm": "shm", tools.home: "home"}
    own = {target: name for target, name in own.items() if target not in ("/", view.root)}
    # Go and uv can't use a cache that they can't write, and do well with an empty one.
    caches = _outermost([path for path in tools.caches if overlays or not _is_disposable(path, tools)])
    shown = _outermost([*(p for p in tools.shown if not _inside(p, caches)), *([] if overlays else caches)])
    mounts = {target: ["--bind", str(scratch / name), target] for target, name in own.items()}
    for path in shown:
        if os.path.islink(path) and _inside(os.path.realpath(path), shown):
            mounts[path] = ["--symlink", os.path.realpath(path), path]
        else:
            mounts[path] = ["--ro-bind-try", path, path]
    sources = {os.path.realpath(path): path for path in shown if mounts[path][0] != "--symlink"}
    blanks = []
    for path in _outermost([path for path in tools.hidden if _inside(os.path.dirname(path), sources)]):
        source = next(each for each in ancestry(os.path.dirname(path)) if each in sources)
        if os.path.isdir(target := sources[source] + path.removeprefix(source)):
            blanks.append(target)
            mounts[target] = ["--tmpfs", target]
            mounts |= {each: ["--ro-bind-try", each, each] for each in tools.shown if _inside(each, [target])}
        elif os.path.exists(target):
            mounts[target] = ["--dev-bind", os.devnull, target]
    mounts |= {str(path): ["--bind", str(path), str(path)] for path in view.writable}
    around: Sequence[str] = ()
    options: Sequence[str] = ()
    if isinstance(view.source, Path):
        mounts[view.root] = ["--bind", str(view.source), view.root]
    else:
        assert overlays
        wanted = [WritableOverlay(path, [Path(path)], f"cache{n}") for n, path in enumerate(caches)]
        wanted.append(WritableOverlay(view.root, list(view.source), PROJECT_LAYER))
        around, options, overlaid = overlays(program, wanted, scratch)
        mounts |= overlaid
    for target, name in own.items():
        _prepare_mount_points(
            scratch / name, [os.path.relpath(p, target) for p in mounts if _inside(p, [target])]
        )
    command = [*around, program, "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", *options]
    command += ["--dev", "/dev", "--proc", "/proc"]
    command += [word for target in sorted(mounts) for word in mounts[target]]
    command += [word for target in (*blanks, "/dev", "/") for word in ("--remount-ro", target)]
    return Confined(
        [*command, "--chdir", view.root, "--"], tools.env | {"HOME": tools.home, "TMPDIR": "/tmp"}
    )


def _is_disposable(cache: str, tools: Toolchains) -> bool:
    named = [tools.env.get(name) for name in DISPOSABLE_CACHES]
    return cache in named or os.path.basename(cache) in ("go-build", "uv")


def _prepare_mount_points(folder: Path, paths: Sequence[str]) -> None:
    """bubblewrap makes them from outside the sandbox, so a command's link must not be on the way."""
    folder.mkdir(exist_ok=True)
    folder.chmod(0o700)
    for path in paths:
        for step in reversed(list(ancestry(path))[:-1]):
            if (folder / step).is_symlink():
                (folder / step).unlink()


def in_seatbelt(program: str, view: View, tools: Toolchains) -> Confined:
    """macOS can't put one folder in another's place, so a private home links to the toolchains."""
    home, temporary = view.scratch / "home", view.scratch / "tmp"
    readable = _outermost([*tools.shown, *(path for path in tools.caches if not _is_disposable(path, tools))])
    if not home.exists():
        temporary.mkdir()
        home.mkdir()
        for path in (Path(path) for path in readable if _inside(path, [tools.home])):
            (link := home / path.relative_to(tools.home)).parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(path)
    own = [view.root, *map(str, (home, temporary, *view.writable))]
    # The last matching line wins, so inner paths go last. They are parameters, so none can be read as a rule.
    rules = sorted(
        (
            dict.fromkeys(map(os.path.realpath, (*readable, *tools.shown)), "allow file-read*")
            | dict.fromkeys(tools.hidden, "deny file-read*")
            | dict.fromkeys(map(os.path.realpath, own), "allow file-read* file-write*")
        ).items()
    )
    profile = [_SEATBELT, *(f'({rule} (subpath (param "P{n}")))' for n, (_path, rule) in enumerate(rules))]
    parameters = [word for n, (path, _rule) in enumerate(rules) for word in ("-D", f"P{n}={path}")]
    # git dies on a settings file that exists and is denied.
    env = tools.env | {"HOME": str(home), "TMPDIR": str(temporary), "GIT_CONFIG_NOSYSTEM": "1"}
    return Confined([program, *parameters, "-p", "\n".join(profile)], env)


def shell(tools: Toolchains) -> str:
    """Models write for bash."""
    return (
        shutil.which("bash", path="/bin:/usr/bin")
        or shutil.which("bash", path=tools.env["PATH"])
        or "/bin/sh"
    )
