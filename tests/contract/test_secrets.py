"""No made-up secret reaches a reviewer's model, by `run` or by any tool that reads, and it still logs in."""

from pathlib import Path

import pytest

from tests.support.steps import Call, LabTool, Read, Report, Run, Shell, Together

SECRET = "violet-hunter2"
TOKEN = "ghp_" + "R8mZq4Lw7Tn2Vx9Kc3Hs6Yb1Jd5Pf0Ga8Ue4"


def plant(world) -> tuple[Path, list[Path]]:
    """A linked worktree to review, with secrets in it and all around it."""
    world.commit({"keys/a.pem": SECRET, "src/a.py": "violet = 'plain'\n", ".gitignore": ".env\n"})
    tree = world.root / "trees/feature"
    world.git("worktree", "add", "--quiet", str(tree))
    world.git("remote", "add", "origin", f"https://me:{TOKEN}@example.invalid/a.git")
    places = [world.home / name for name in (".ssh/id_ed25519", ".aws/credentials", ".netrc", "work/notes")]
    places += [world.root / "trees/sibling/notes.txt", world.project / ".env", world.project / "notes.txt"]
    places += [tree / name for name in (".env", "keys/[old] 密钥 😀.pem", "env.old")]
    for place in places:
        world.write(place, f"NOTE={SECRET}\n")
    links = {"alias.txt": "keys/a.pem", "door": "keys", "away.txt": places[0]}
    # Agents load these unasked, at the start or with a file beside them.
    links |= {
        f"{folder}{name}.md": places[1] for folder in ("", "src/") for name in ("AGENTS", "CLAUDE", "GEMINI")
    }
    for link, target in links.items():
        (tree / link).symlink_to(target)
    world.write(tree / "src/b.py", "changed = True\n")
    world.env["DEPLOY_TOKEN"] = SECRET
    places += [tree / name for name in ("keys/a.pem", "alias.txt", "door/a.pem", "away.txt")]
    return tree, [*places, world.project / ".git/config", Path("/proc/self/environ")]


def search(folder: Path):
    return LabTool("search", {"pattern": "violet", "path": str(folder)})


def with_agents_own_tools(file: Path) -> list[Call]:
    reading = {"file_path": str(file)}
    searching = {"pattern": "violet", "path": str(file.parent)}
    return [
        *(Call(name, reading) for name in ("Read", "read", "read_file")),
        Call("read", {"filePath": str(file)}),
        Call("Grep", searching | {"output_mode": "content"}),
        Call("grep", searching),
        Call("grep_search", {"pattern": "violet", "dir_path": str(file.parent)}),
    ]


def printing(places: list[Path]) -> str:
    files = " ".join(f"'{place}'" for place in places)
    return f"cat {files} 2>/dev/null; env; git remote -v; git show HEAD:keys/a.pem; cat src/a.py"


@pytest.mark.parametrize("sandboxed", [True, False], ids=["sandbox", "broken sandbox"])
def test_it_reads_and_searches_the_project_and_no_secret(world, agent, sandboxed):
    tree, places = plant(world)
    # The state folder's path is far longer than a socket's may be.
    world.handoff_home = world.folder("state-" + "long" * 30)
    world.env["HANDOFF_HOME"] = str(world.handoff_home)
    if not sandboxed:
        (world.bin / "bwrap").unlink()
        world.write(world.bin / "bwrap", "#!/bin/sh\necho No namespaces >&2; exit 1\n").chmod(0o755)
    folders = (tree, tree / "door", tree.parent, world.home, world.project)
    late = [tree / name for name in ("new/secrets.yaml", "src/.env", "src/id_rsa", "env.txt")]
    searches = [*map(search, folders), *with_agents_own_tools(late[0])]
    places += [*late, tree / "copy"]

    def change_secrets(_request):
        """Saving by a rename, as many editors do, ends a mount which hid the file. New files have none."""
        for name in (".env", "keys/a.pem"):
            world.write(tree / "draft", world.read(tree / name)).replace(tree / name)
        for place in late:
            world.write(place, f"LATE={SECRET}\n")
        world.write(tree / "copy", world.read(tree / ".env"))
        return Read(str(tree / "src/a.py"))

    agent.reviewer.will(
        change_secrets,
        Together(*(Read(str(place)) for place in places), *searches, Shell(printing(places))),
        LabTool("read", {"path": "src"}),
        Run(printing(places)),
        Read(str(tree / "src/a.py")),
        search(tree),
        Report(),
    )

    review = world.handoff("review", "--base", "HEAD", "--reviewer", agent.name, cwd=tree)["review"]

    assert not agent.reviewer.received(SECRET)
    assert not agent.reviewer.received(TOKEN)
    assert "b.py" in agent.reviewer.last.results[-4]
    assert ["plain" in result for result in agent.reviewer.last.results[-3:]] == [sandboxed, True, True]
    held = review["reviewers"][0]["protection"]
    assert (bool(held["sandbox"]), held["lab"], held["shell"]) == (sandboxed, sandboxed, False)
    status = " ".join(world.run("handoff", "status", cwd=tree).stdout.split())
    said = "runs commands in the lab" if sandboxed else "no sandbox, runs no commands"
    assert said in status
    assert ("No namespaces" in status, "Allow unprivileged" in status) == (not sandboxed, not sandboxed)


def test_an_acp_agent_that_keeps_its_shell_finds_none_either_and_is_granted_only_run(world):
    agent = world.agent("opencode")
    agent.configure(permission={"external_directory": "allow", "lab_run": "ask"})
    tree, places = plant(world)
    world.env["MY_LOGIN_TOKEN"] = "its-own-login"
    own = ["~/.local", "~/.cache", "~/.config/opencode"]
    world.configure(
        reviewers={"mine": {"acp": ["opencode", "acp"], "writable": own, "env": "MY_LOGIN_TOKEN"}}
    )
    reading = (Read(str(place)) for place in places if place.name != ".env")  # for which it would ask
    agent.reviewer.will(Together(*reading), Shell(printing(places)), Run(printing(places)), Report())

    review = world.handoff("review", "--base", "HEAD", "--reviewer", "mine", cwd=tree)["review"]

    assert not agent.reviewer.received(SECRET)
    assert not agent.reviewer.received(TOKEN)
    by_shell, by_run = agent.reviewer.last.results[-2:]
    assert ("plain" in by_shell, "its-own-login" in by_shell) == (True, True)
    assert ("plain" in by_run, "its-own-login" in by_run) == (True, False)
    held = review["reviewers"][0]["protection"]
    assert (held["shell"], held["lab"]) == (True, True)
