"""The trees that changes are timed in: this repository, and Debian's Linux source."""

import subprocess
from pathlib import Path

from tests.support.programs import REPOSITORY, Program, Source
from tests.support.world import World

_IDENTITY = ("-c", "user.name=Bench", "-c", "user.email=bench@example.invalid", "-c", "gc.auto=0")


class _DebianKernel(Source):
    """Unpacked and committed, as a repository of one commit."""

    installer = "apt-get"
    programs = ""

    def install(self, folder: Path) -> None:
        (package,) = self.packages
        folder.mkdir()
        git = f"git {' '.join(_IDENTITY)}"
        script = f"""
            apt-get download {package}; dpkg-deb -x *.deb deb; tar xf deb/usr/src/{package}.tar.xz
            rm -r deb *.deb; cd {package}
            sed -i '/Debian/,$d' .gitignore  # Debian's own last lines ignore the whole tree
            {git} init -q; {git} add -fA; {git} commit -qm Import; {git} repack -adq --window=0
        """
        subprocess.run(["sh", "-ec", script], cwd=folder, check=True, capture_output=True)


LINUX = Program("linux-source-6.1", _DebianKernel("linux-source-6.1"))


def check_out(world: World, *, large: bool) -> None:
    """Make the world's empty project a clone, with an index that git has no cause to doubt."""
    source = LINUX.path if large else REPOSITORY
    world.run("git", "clone", "--quiet", "--shared", source, world.project, timeout=900)
    world.run("sh", "-c", "sleep 1.1; git update-index --refresh; git status", timeout=900)


def source_files(world: World, count: int) -> list[Path]:
    """Spread evenly over the tree."""
    paths = world.git("ls-files", "*.c", "*.py").splitlines()
    return [world.project / path for path in paths[:: len(paths) // count][:count]]


def edit(file: Path, mark: int = 0) -> None:
    """Change a line in the middle."""
    lines = file.read_bytes().split(b"\n")
    lines[len(lines) // 2] += b" /* %d */" % mark
    file.write_bytes(b"\n".join(lines))
