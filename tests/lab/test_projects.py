"""Small real projects, each with a regression. Their usual test command fails after it and passes before."""

import shutil
import sys
import zipfile
from pathlib import Path

import pytest

from tests.lab.support import BACKENDS, LabUser, every_file
from tests.support.programs import Apt, Conda, Program

GO = Program("go", Conda("go-nocgo=1.26.3"), Apt("golang-go"))
UV = Path(sys.executable).with_name("uv")

PYPROJECT = """
[project]
name = "shop"
version = "1"
scripts = {shop = "shop:main"}

[build-system]
requires = ["uv_build"]
build-backend = "uv_build"
"""
SHOP = "def total(a, b):\n    return a + b\n\ndef main():\n    assert total(2, 3) == 5, 'wrong total'\n"
SHOP_TEST = """
import unittest, shop

class Test(unittest.TestCase):
    def test_total(self):
        self.assertEqual(shop.total(2, 3), 5, "wrong total")
"""
NODE_TEST = """
require("node:test")("total", () => require("node:assert").equal(require("sums")(2, 3), 5, "wrong total"));
"""
GO_SHOP = """package shop

import "example.invalid/two"

func Total(a, b int) int { return two.Zero + a + b }
"""
GO_TEST = """package shop

import "testing"

func TestTotal(t *testing.T) {
	if Total(2, 3) != 5 {
		t.Fatal("wrong total")
	}
}
"""


async def check(user: LabUser, path: str, commands: list[str], **env: str) -> None:
    """The author breaks the sum, without changing the file's size, and runs the first command."""
    world = user.world
    world.git("add", "--all")
    world.git("commit", "-m", "Work")
    world.write(path, world.read(path).replace("+", "-"))
    assert world.run("sh", "-c", commands[0], check=False, env=env).returncode
    untouched, lab = every_file(world.project), await user.open(**env)
    for command in commands:
        after, before = await lab.run(command, expect="wrong total"), await lab.run(command, side="before")
        assert (after.passed, after.printed_expected) == (False, True), after
        assert before.passed, before
    assert every_file(world.project) == untouched


async def test_python_with_an_editable_install_and_under_uv(user, world):
    shutil.copy(UV, world.write(world.home / ".local/bin/uv", "")).chmod(0o755)
    world.env["PATH"] += f":{world.home}/.local/bin"
    world.commit({"pyproject.toml": PYPROJECT, "src/shop/__init__.py": SHOP, "tests/test_shop.py": SHOP_TEST})
    world.write(".gitignore", ".venv\n__pycache__\n")
    world.run("uv", "sync", "--offline", "--python", Path(sys.executable).resolve())
    commands = [
        ".venv/bin/python -m unittest discover tests",
        ".venv/bin/shop",
        ". .venv/bin/activate && shop",
        "uv run python -m unittest discover tests",
    ]
    await check(user, "src/shop/__init__.py", commands)


@pytest.mark.parametrize("backend", BACKENDS[::3])
async def test_node_with_workspaces(world, backend):
    (world.bin / "npm").symlink_to(shutil.which("npm"))
    files = {
        ".gitignore": "node_modules\n",
        "package.json": '{"workspaces": ["packages/*"], "scripts": {"test": "node --test"}}',
        "packages/sums/package.json": '{"name": "sums", "version": "1.0.0"}',
        "packages/sums/index.js": "module.exports = (a, b) => a + b;\n",
        "packages/shop/package.json": '{"name": "shop", "dependencies": {"sums": "1.0.0"}}',
        "packages/shop/a.test.js": NODE_TEST,
    }
    world.commit(files)
    world.run("npm", "install", "--offline", "--no-audit")
    async with LabUser(world, backend) as user:
        await check(user, "packages/sums/index.js", ["npm test"])


@pytest.mark.parametrize(
    "backend",
    [pytest.param(name, marks=[pytest.mark.soak] if "copy" in name else []) for name in BACKENDS[1::2]],
)
async def test_go_with_its_caches_in_the_home(world, backend):
    """A copy has no use of the build cache, and so compiles the standard library for each side."""
    versions = world.folder("modules/example.invalid/two/@v")
    module = "module example.invalid/two\n"
    world.write(versions / "v1.0.0.mod", module)
    world.write(versions / "v1.0.0.info", '{"Version": "v1.0.0"}')
    with zipfile.ZipFile(versions / "v1.0.0.zip", "w") as archive:
        archive.writestr("example.invalid/two@v1.0.0/go.mod", module)
        archive.writestr("example.invalid/two@v1.0.0/two.go", "package two\n\nconst Zero = 0\n")
    world.commit({"go.mod": "module shop\n\ngo 1.18\n", "shop.go": GO_SHOP, "shop_test.go": GO_TEST})
    world.env |= {"PATH": f"{world.bin}:{GO.path.parent}", "GOFLAGS": "-modcacherw", "CGO_ENABLED": "0"}
    # Kept between runs of the suite, since filling it takes half a minute. Inside Go's folder a copy sees it.
    world.env["GOCACHE"] = f"{GO.folder}-build-cache"
    proxy = {"GOPROXY": f"file://{world.root}/modules", "GONOSUMDB": "example.invalid"}
    world.run("go", "get", "example.invalid/two@v1.0.0", env=proxy)
    assert (world.home / "go/pkg/mod/example.invalid").is_dir()
    async with LabUser(world, backend) as user:
        await check(user, "shop.go", ["go test ./..."])
