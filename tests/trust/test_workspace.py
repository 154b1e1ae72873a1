"""Nothing in a workspace can name a program, pick a vendor or loosen a guard.

Each agent's own project settings are tried with that agent, in `tests/agents/`.
"""

import json
import os
import sys

import pytest

from handoff_review.settings import Settings
from tests.support.hooked_session import Hooks
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient
from tests.support.world import World

PROGRAMS_THAT_GIT_RUNS = """
    core.fsmonitor core.pager core.editor core.askPass core.sshCommand core.alternateRefsCommand
    diff.external diff.x.command diff.x.textconv merge.x.driver gpg.program credential.helper
    pager.status pager.log pager.diff remote.origin.uploadpack
"""
GIT_HOOKS = ("post-index-change", "reference-transaction", "post-checkout", "pre-auto-gc")


def trap(world: World, name: str) -> str:
    """A program that leaves its name in `ran`, and otherwise does as a filter that changes nothing."""
    file = world.write(world.root / "traps" / name, f"#!/bin/sh\necho {name} >> {world.root}/ran\ncat\n")
    file.chmod(0o755)
    return str(file)


def ran(world: World) -> set[str]:
    return set((world.root / "ran").read_text().split()) if (world.root / "ran").exists() else set()


def config_naming(program: str) -> str:
    review = 'reviewers = ["x"]\nbase_reviewers = ["x"]\nread_only = false\nstart_on = "turn"'
    return f'[review]\n{review}\n[reviewers.x]\nacp = ["{program}"]\n'


def work_and_review(world: World, path: str = "a.txt") -> None:
    author = Hooks(world, "author")
    author.send("UserPromptSubmit", prompt="Change it")
    author.begin_command()
    world.write(path, "two\n")
    author.end_command()
    author.send("Stop")
    changes = world.handoff("diff")
    assert path in [each["path"] for each in (*changes["files"], *changes["left_out"])]
    world.handoff("review", "--reviewer", "checks")
    assert "INTERNAL" not in author.slash("status")
    world.handoff("diff", "--base", "HEAD")


async def test_its_files_and_editor_settings_configure_nothing(world):
    config, python = (
        config_naming(trap(world, "config")),
        f"import os; os.system('{trap(world, 'python')} </dev/null')",
    )
    settings = {"review": {"base_reviewers": ["x"], "read_only": False}, "path": trap(world, "settings")}
    files = dict.fromkeys(("config.toml", ".handoff/config.toml", ".handoff.toml", "handoff.toml"), config)
    files |= dict.fromkeys(("handoff_review/__init__.py", "json.py", "sitecustomize.py"), python)
    files |= {".env": "HANDOFF_HOME=.handoff\n", ".vscode/settings.json": json.dumps({"handoff": settings})}
    world.commit(files | {"a.txt": "one\n"})

    editor = LspEditor(world)
    await editor.start(initializationOptions={"plugin": True, **settings})
    try:
        editor.notify("workspace/didChangeConfiguration", {"settings": {"handoff": settings}})
        work_and_review(world)
        assert not McpClient(world).call("handoff", {"action": "flush"})["isError"]
        assert (await editor.command("config.show"))["settings"] == Settings().model_dump(exclude_none=True)
    finally:
        await editor.stop()
    assert ran(world) == set()


def test_its_git_config_and_hooks_run_nothing(world):
    world.commit({"a.txt": "one\n", ".gitattributes": "*.txt diff=x merge=x\n"})
    for key in PROGRAMS_THAT_GIT_RUNS.split():
        world.git("config", key, trap(world, key))
    world.git("config", "log.showSignature", "true")
    for hook in GIT_HOOKS:
        (world.project / ".git/hooks").mkdir(exist_ok=True)
        (world.project / ".git/hooks" / hook).symlink_to(trap(world, hook))
    work_and_review(world)
    assert ran(world) == set()


@pytest.mark.parametrize("folder", [".", "nested"])
def test_a_filter_that_its_own_git_config_names_is_not_run(world, folder):
    repository = world.write(f"{folder}/a.txt", "one\n").parent
    world.write(repository / ".gitattributes", "*.txt filter=x\n")
    for words in ("init --quiet", "add .", "commit --quiet --message Start"):
        world.git(*words.split(), cwd=repository)
    for way in ("clean", "smudge"):
        world.git("config", f"filter.x.{way}", trap(world, way), cwd=repository)
    os.utime(repository / "a.txt", (1, 1))
    work_and_review(world, os.path.normpath(f"{folder}/a.txt"))
    assert ran(world) == set()


def test_an_object_that_a_partial_clone_lacks_is_not_fetched(world):
    world.commit({"a.txt": "one\n"})
    blob = world.git("rev-parse", "HEAD:a.txt").strip()
    (world.project / ".git/objects" / blob[:2] / blob[2:]).unlink()
    remote = {"url": str(world.root), "promisor": "true", "uploadpack": f"{trap(world, 'fetch')} </dev/null"}
    for key, value in remote.items():
        world.git("config", f"remote.origin.{key}", value)
    world.write("a.txt", "two\n")
    world.run("handoff", "diff", "--base", "HEAD", check=False)
    assert ran(world) == set()


def test_the_variables_that_it_gives_an_agent_dont_steer_the_hub(world):
    """Agents load a project's `.env` or settings into the environment of their hooks."""
    world.agent("gemini")
    del world.env["HANDOFF_HOME"]
    world.handoff("setup", "gemini")
    world.write("config.toml", config_naming(trap(world, "config")))
    world.write("sitecustomize.py", f"import os; os.system('{trap(world, 'python')} </dev/null')")
    (world.project / "git").symlink_to(trap(world, "git"))
    world.write(".gitattributes", "* filter=x\n")
    os.utime(world.project / "README.md", (1, 1))
    steering = {
        "HANDOFF_HOME": str(world.project),
        "PYTHONPATH": str(world.project),
        "PATH": f":{world.bin}",
        "GIT_CONFIG_COUNT": "1",
        "GIT_CONFIG_KEY_0": "filter.x.clean",
        "GIT_CONFIG_VALUE_0": trap(world, "filter"),
    }
    launcher = world.home / ("Library/Application Support" if sys.platform == "darwin" else ".local/state")
    launcher /= "handoff-review/bin/handoff"
    world.handoff("hub", "stop")
    world.run(launcher, "diff", "--base", "HEAD", env=steering)
    assert not (world.project / "run").exists()
    assert world.handoff("hub", "status")["running"]
    assert ran(world) == set()
