"""What a command can't reach, and how one that misbehaves is stopped."""

import asyncio
import os
import socket
import sys

import psutil
import pytest

from handoff_review.lab.model.result import Limits, Unavailable
from handoff_review.refusal import Refusal
from tests.lab.support import BACKENDS, OLD_BUBBLEWRAP, LabUser, output
from tests.support.programs import BUBBLEWRAP, REPOSITORY
from tests.support.secrets import github_token

MARK = "made-up-" + "marker"
CONNECT = """
import socket, sys
own = socket.create_server(("127.0.0.1", 0))
for family, address in (socket.AF_INET, own.getsockname()), (socket.AF_INET, ("127.0.0.1", int(sys.argv[1]))):
    print(socket.socket(family).connect_ex(address) == 0)
for path in sys.argv[2:]:
    print(socket.socket(socket.AF_UNIX).connect_ex(path) == 0)
"""
SMALL = Limits(memory=100 << 20, processes=30, disk=30 << 20, output=2 << 20)


def running(word: str) -> list[psutil.Process]:
    return [each for each in psutil.process_iter(["cmdline"]) if word in (each.info["cmdline"] or ())]


async def test_no_secret_is_in_reach(user, world):
    main, worktree = world.project, world.home / "work/tree"
    world.commit({".env": MARK, "old/id_rsa": MARK, ".gitignore": ".env.local\nenv.txt\n"})
    world.git("rm", "old/id_rsa")
    world.git("commit", "-m", "Remove the key")
    world.git("remote", "add", "origin", f"https://me:{MARK}@example.invalid/x")
    world.git("worktree", "add", str(worktree))
    world.git("worktree", "add", str(worktree / "inner"))
    home = ".ssh/config .cargo/credentials.toml .local/share/app/login work/sibling/bin/a sdk/deep/.env"
    for path in (*(world.home / name for name in home.split()), main / "notes", worktree / "inner/notes"):
        world.write(path, MARK)
    world.git("init", cwd=world.home / "work/sibling")
    for path in (".cargo/registry/crate", "sdk/deep/tool", ".local/bin/tool"):
        world.write(world.home / path, "shown\n")
    world.configure(lab={"readable": ["~/sdk"]})
    path = f"{world.bin}:{world.home}/.local/bin:{world.home}/work/sibling/bin"
    lab = await user.open(worktree, PATH=path, DEPLOY_TOKEN=MARK, https_proxy=f"http://me:{MARK}@proxy")
    world.write(worktree / "app/.env.local", MARK)
    world.write(worktree / "app/env.txt", f"KEY={MARK}\n")
    (worktree / ".env").unlink()

    search = f"""
        {{ env; cat /proc/*/environ; git log --all -p; git remote -v; git cat-file --batch --batch-all-objects
        grep -Rs '' . {world.root}; }} 2>&1 | grep -ac 'made-up-[m]arker'
        cat ~/.cargo/registry/* ~/sdk/*/tool
    """
    for side in ("after", "before"):
        assert await output(lab, search, side=side) == "0\nshown\nshown"
    await lab.run(f"echo x | tee ~/.cargo/registry/crate ~/sdk/deep/tool {main}/README.md")
    assert (
        world.read(world.home / ".cargo/registry/crate")
        == world.read(world.home / "sdk/deep/tool")
        == "shown\n"
    )
    assert world.read("README.md") == "# Project\n"


@pytest.mark.parametrize("backend", BACKENDS[:1])
async def test_only_its_own_loopback_answers(world, backend):
    world.configure(lab={"readable": ["sdk"]})
    (world.home / "sdk").mkdir()
    paths = [str(folder / "s") for folder in (world.project, world.tmp, world.home / "sdk")]
    servers = [socket.create_server(path, family=socket.AF_UNIX) for path in paths]
    for server in (*servers, port := socket.create_server(("127.0.0.1", 0))):
        world.on_close.enter_context(server)
    async with LabUser(world, backend) as user:
        command = f"python3 connect.py {port.getsockname()[1]} {' '.join(paths)}"
        answers = await output(await user.open(), command, files={"connect.py": CONNECT})
    assert answers.split() == ["True", "False", "False", "False", "False"]


@pytest.mark.parametrize("backend", BACKENDS[1:3] or BACKENDS)
async def test_a_command_that_misbehaves_is_stopped_and_leaves_nothing(world, backend):
    tag = f"999.{os.getpid()}"
    async with LabUser(world, backend, SMALL) as user:
        lab = await user.open()
        # Each goes far past its limit, but ends by itself before it could harm the machine.
        for why, command in {
            "processes": f"for n in $(seq 150); do setsid sleep {tag} & done; wait",
            "memory": "python3 -c \"import time; held = b'x' * (200 << 20); time.sleep(60)\"",
            "disk": "for n in $(seq 10); do head -c 10000000 /dev/zero >~/$n; done; sleep 60",
            "output": "yes | head -c 500000000",
        }.items():
            result = await lab.run(command)
            assert (result.stopped, result.exit_code, result.passed) == (why, None, False)
            assert len(result.output) < 21_000
        hung = await lab.run(f"trap '' TERM; echo begun; sleep {tag}", timeout=1.5)
        assert (hung.stopped, hung.output) == ("time", "begun\n")
        assert "ran out of time" in hung.why_stopped
        assert await output(lab, f"setsid sleep {tag} & cat; ls ~ | grep -c '^[0-9]'; true") == "0"
        assert (await lab.run("echo no >&2; exit 3")).exit_code == 3
        world.wait_until(lambda: not running(tag), "its processes to end")

        for end in ("cancel", "close"):
            run = asyncio.create_task(lab.run(f"mkdir -p a/b; chmod 0 a; sleep {tag}", fresh=True))
            await asyncio.to_thread(world.wait_until, lambda: running(tag), "the command")
            run.cancel() if end == "cancel" else await lab.close()
            with pytest.raises(asyncio.CancelledError if end == "cancel" else Unavailable):
                await run
            world.wait_until(lambda: not running(tag), "its processes to end")


async def test_output_is_redacted_text_and_bad_commands_are_refused(world):
    async with LabUser(world) as user:
        lab = await user.open()
        command = f"printf '\\033[31mred\\033[0m \\033]0;title\\007 \\377 {github_token()}'"
        assert await output(lab, command) == "red \\x1b]0;title\\x07 \ufffd [REDACTED]"
        long = await lab.run("seq 200000", expect="\n100000\n")
        assert long.printed_expected
        assert long.output.startswith("1\n2\n")
        assert long.output.endswith("\n200000\n")
        assert "\n100000\n" not in long.output
        for bad in ("", "a\0", "x" * 200_000):
            with pytest.raises(Refusal, match="empty, too long"):
                await lab.run(bad)


async def test_it_says_why_it_is_unavailable(world):
    async def why(user: LabUser) -> str:
        reason = await user.labs.unavailable(str(world.project), world.env)
        return f"{reason.message} {reason.next_step}" if reason else ""

    world.write("large", os.urandom(2 << 20))
    async with LabUser(world, BACKENDS[-1], Limits(copy=1 << 20)) as user:
        can_clone = world.run("cp", "--reflink=always", "large", world.tmp, check=False).returncode == 0
        assert ("too large to copy: over 1 MB" in await why(user)) != (can_clone or sys.platform == "darwin")
        (world.project / "large").unlink()
        assert await why(user) == ""
        world.configure(lab={"enabled": False})
        assert "lab.enabled true" in await why(user)
        world.configure(lab={"enabled": True})
        for name in ("bwrap", "sandbox-exec"):
            (world.bin / name).unlink(missing_ok=True)
        assert "isn't on PATH" in await why(user)
        with pytest.raises(Unavailable):
            await user.open()


def test_doctor_says_how_commands_run_or_what_is_missing(world):
    def said(**options) -> str:
        return " ".join(world.run("handoff", "doctor", **options).stdout.split())

    assert "Commands run on" in said()
    assert "Commands run on" in said(cwd=world.home)
    for name in ("bwrap", "sandbox-exec"):
        (world.bin / name).unlink(missing_ok=True)
    assert "isn't on PATH. Without one, the lab runs no command" in said()


@pytest.mark.parametrize(
    ("bubblewrap", "backend"),
    [(BUBBLEWRAP, "overlay"), (OLD_BUBBLEWRAP, "overlay"), (OLD_BUBBLEWRAP, "copy")],
)
def test_an_ordinary_user_can_use_it_and_a_kill_leaves_nothing(world, bubblewrap, backend):
    world.commit({"a": "old\n", "build/x": "", ".env": MARK})
    world.write("a", "new\n")
    (world.bin / "bwrap").unlink()
    world.run("cp", bubblewrap.path, world.bin)  # where that user can reach it
    tag = f"998.{os.getpid()}"
    owner = world.spawn(sys.executable, REPOSITORY / "tests/lab/owner.py", backend, tag)
    said = [owner.stdout.readline().strip() for _ in range(3)]
    assert said == [backend, "ordinary new", "ordinary old"], owner.communicate()
    world.wait_until(lambda: running(f"0{tag}"), "the command")
    owner.kill()
    world.wait_until(lambda: not running(f"0{tag}"), "its processes to end")
    world.wait_until(lambda: not list((world.handoff_home / "labs").iterdir()), "its copies to go")
