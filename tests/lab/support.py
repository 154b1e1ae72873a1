"""Labs in a test's own process, with the back end chosen."""

import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, Self

from handoff_review.changes.service import Timelines
from handoff_review.lab.backends import Backend, backends_of
from handoff_review.lab.model.contents import Contents
from handoff_review.lab.model.result import Limits
from handoff_review.lab.runner import Lab
from handoff_review.lab.service import Labs
from handoff_review.sandbox.policy import Sandbox
from handoff_review.store.config import ConfigFile
from tests.support.programs import Conda, Program, Source
from tests.support.world import World


class _Debian12(Source):
    """Unpacked and not installed. Another release gives its own version."""

    installer = "apt-get"
    programs = "usr/bin"

    def install(self, folder: Path) -> None:
        (package,) = self.packages
        folder.mkdir()
        script = (
            f"apt-get download '{package}' || apt-get download {package.split('=')[0]}; dpkg-deb -x *.deb ."
        )
        subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


OLD_BUBBLEWRAP = Program("bwrap", _Debian12("bubblewrap=0.8*"), Conda("bubblewrap=0.11.1"))

_CHOICES: dict[str, Callable[[Sandbox], list[Backend]]] = {
    "overlay": backends_of,
    "overlay, bubblewrap 0.8": lambda sandbox: backends_of(sandbox)[1:2],
    "copy": lambda sandbox: backends_of(sandbox)[-1:],
    "copy at another path": lambda sandbox: [Backend(sandbox, in_place=False)],  # as on macOS
}
BACKENDS = list(_CHOICES) if sys.platform == "linux" else ["copy at another path"]


class LabUser:
    def __init__(self, world: World, backend: str = BACKENDS[0], limits: Limits | None = None) -> None:
        self.world, self.backend = world, backend
        if "0.8" in backend:
            world.add_program(OLD_BUBBLEWRAP)
        self.folder = world.handoff_home / "own labs"
        self._timelines = Timelines(world.handoff_home / "own timelines", lambda _workspace: None)
        config = ConfigFile(world.handoff_home / "config.toml")
        self.labs = Labs(self.folder, self._timelines, config, limits, _CHOICES[backend])

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_error: object) -> None:
        await self.labs.close()
        await self._timelines.close()
        assert not list(self.folder.glob("*"))

    async def open(self, workspace: Path | None = None, **env: str) -> Lab:
        """After is the working tree, and before is HEAD."""
        root = str(workspace or self.world.project)
        after = await self.labs.capture(root)
        lab = await self.labs.open(root, self.world.env | env, after, Contents(after.commits))
        assert self.backend.startswith(lab.backend)
        return lab


async def output(lab: Lab, command: str, **options: Any) -> str:
    """Of a command that must pass."""
    result = await lab.run(command, **options)
    assert result.passed, result
    return result.output.strip()


def every_file(folder: Path) -> dict[Path, tuple[int, object]]:
    return {
        path: (
            path.lstat().st_mode,
            path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes(),
        )
        for path in folder.rglob("*")
    }
