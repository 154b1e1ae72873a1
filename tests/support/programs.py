"""Pinned programs that tests need, installed into `.tools` on first use."""

import fcntl
import hashlib
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from functools import cached_property
from pathlib import Path

from handoff_review.agents import registry

REPOSITORY = Path(__file__).resolve().parents[2]
TOOLS = (REPOSITORY / ".tools").resolve()


def _run(*command: str | Path) -> None:
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"{' '.join(map(str, command))} failed:\n{done.stdout}\n{done.stderr}")


class Source(ABC):
    installer: str  # the program that installs from here
    programs = "bin"  # where, in the folder, commands end up

    def __init__(self, *packages: str) -> None:
        self.packages = packages

    @abstractmethod
    def install(self, folder: Path) -> None: ...

    def locate(self, folder: Path, command: str) -> Path:
        return folder / self.programs / command


class Npm(Source):
    """Packages as `name@version`."""

    installer = "npm"
    programs = "node_modules/.bin"

    def install(self, folder: Path) -> None:
        folder.mkdir()
        (folder / "package.json").write_text("{}")
        _run("npm", "install", "--prefix", folder, "--no-package-lock", "--no-audit", *self.packages)


class PyPI(Source):
    """Packages as `name==version`, in an environment of their own."""

    installer = sys.executable

    def install(self, folder: Path) -> None:
        _run(sys.executable, "-m", "venv", "--without-pip", folder)
        uv = Path(sys.executable).with_name("uv")
        _run(uv, "pip", "install", "--python", folder / "bin/python", *self.packages)


class Conda(Source):
    """Packages of conda-forge as `name=version`."""

    installer = "micromamba"

    def install(self, folder: Path) -> None:
        channel = ("--override-channels", "--channel", "conda-forge")
        _run("micromamba", "create", "--yes", "--prefix", folder, *channel, *self.packages)


class Apt(Source):
    """The system's own packages, which can't be pinned or kept in a folder. Never for an agent."""

    installer = "apt-get"

    def install(self, folder: Path) -> None:
        folder.mkdir()
        as_root = () if os.geteuid() == 0 else ("sudo",)
        if subprocess.run(["dpkg", "--status", *self.packages], capture_output=True).returncode:
            _run(*as_root, "apt-get", "update")
            _run(*as_root, "apt-get", "install", "--yes", "--no-install-recommends", *self.packages)

    def locate(self, folder: Path, command: str) -> Path:
        return Path("/usr/bin", command)


class Program:
    """A command and where to get it: the first source whose installer this machine has."""

    def __init__(self, command: str, *sources: Source) -> None:
        self.command = command
        self.sources = sources

    @cached_property
    def source(self) -> Source:
        for source in self.sources:
            if shutil.which(source.installer):
                return source
        installers = " or ".join(source.installer for source in self.sources)
        raise RuntimeError(f"The tests need {self.command}. Install {installers} and they will fetch it.")

    @cached_property
    def folder(self) -> Path:
        """Named after the pins, so that changing one installs afresh."""
        pins = hashlib.sha256(repr((type(self.source).__name__, self.source.packages)).encode())
        return TOOLS / f"{self.command}-{pins.hexdigest()[:8]}"

    @cached_property
    def path(self) -> Path:
        TOOLS.mkdir(exist_ok=True)
        path = self.source.locate(self.folder, self.command)
        stamp = self.folder / ".installed"
        with open(f"{self.folder}.lock", "w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            if not (stamp.exists() and path.exists()):
                shutil.rmtree(self.folder, ignore_errors=True)
                self.source.install(self.folder)
                stamp.touch()
        if not path.exists():
            raise RuntimeError(f"{' '.join(self.source.packages)} didn't provide {path}")
        return path


def agent_version(name: str, newest: str) -> str:
    """HANDOFF_TEST_VERSIONS is `minimum`, or pairs such as `claude=2.1.300` for finding a new minimum."""
    asked = os.environ.get("HANDOFF_TEST_VERSIONS", "")
    if asked == "minimum":
        return registry.load(name).minimum_version
    return dict(pair.split("=") for pair in asked.split()).get(name, newest)


TMUX = Program("tmux", Conda("tmux=3.6a"), Apt("tmux"))
BUBBLEWRAP = Program("bwrap", Conda("bubblewrap=0.11.1"), Apt("bubblewrap"))
JUJUTSU = Program("jj", Conda("jujutsu=0.40.0"))
