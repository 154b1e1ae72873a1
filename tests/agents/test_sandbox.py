"""The real sandbox around real commands."""

import socket
import sys

import pytest

from handoff_review.agents.process import confine, running
from handoff_review.agents.sandbox import MAX_RULES, Confinement, NoSandbox, Seatbelt, find_sandbox
from handoff_review.core.refusal import Code, Refusal
from tests.support.assignments import assignment

linux = pytest.mark.skipif(sys.platform != "linux", reason="about bubblewrap")


async def output_of(world, script: str, needs: Confinement | None = None, **fields) -> str:
    launch = await confine(assignment(world, **fields), "Shell", ["sh", "-c", script], needs or Confinement())
    assert launch.sandbox
    async with running(launch) as process:
        return (await process.stdout.read()).decode()


async def test_only_the_scratch_folder_and_the_named_ones_can_be_written(world):
    state = world.home / ".agent/sessions"
    script = f"""
        for file in README.md new .git/config ~/.profile ../tmp/new {state}/../hooks $TMPDIR/new {state}/new
        do echo planted >>$file && echo $file; done; cat README.md; git log --format=%s"""

    output = await output_of(world, script, Confinement(writable=[state]))

    scratch = assignment(world).scratch
    assert output.splitlines() == [f"{scratch}/new", f"{state}/new", "# Project", "Start"]
    assert (state / "new").read_text() == (scratch / "new").read_text() == "planted\n"
    assert world.git("status", "--porcelain") == ""


async def test_hidden_things_are_out_of_reach_by_any_name(world):
    world.write(world.handoff_home / "hub.db", "secret rows")
    world.write(assignment(world).scratch / "diff.patch", "the diff")
    world.write(world.root / "vault", "secret key")
    (world.project / ".env").symlink_to(world.root / "vault")
    key = world.write("odd name $x/id_rsa", "secret key")
    hidden = (world.handoff_home, world.project / ".env", key, world.project / "gone.pem")
    script = (
        "cat .env ../vault odd*/id_rsa $TMPDIR/../../hub.db /proc/*/root$HANDOFF_HOME/hub.db $TMPDIR/diff*"
    )

    assert await output_of(world, script, hidden=hidden) == "the diff"


@pytest.mark.parametrize("hide_folder", [False, True])
async def test_a_hidden_socket_takes_no_connection(world, hide_folder):
    path = world.folder("sockets") / "inbox.sock"
    connect = f"import socket; socket.socket(socket.AF_UNIX).connect('{path}'); print('in')"
    with socket.socket(socket.AF_UNIX) as server:
        server.bind(str(path))
        server.listen()
        assert await output_of(world, f'python3 -c "{connect}"') == "in\n"
        hidden = (path.parent if hide_folder else path,)
        assert await output_of(world, f'python3 -c "{connect}"', hidden=hidden) == ""


async def test_the_workspace_stays_read_only_inside_a_writable_folder(world):
    await output_of(world, "echo x >new; echo x >../beside", Confinement(writable=[world.root]))
    assert not (world.project / "new").exists()
    assert (world.root / "beside").exists()


@linux
async def test_nothing_can_be_planted_in_a_disposable_home(world):
    home = world.home / ".agent"
    world.write(home / "settings.json", "mine\n")
    world.write(world.root / "dotfiles/rules.md", "my rules\n")
    (home / "rules.md").symlink_to(world.root / "dotfiles/rules.md")
    script = """cd ~/.agent; rm -f settings.json
        for file in settings.json rules.md hooks.json sessions/one; do echo planted >>$file; done
        cat settings.json rules.md hooks.json"""

    output = await output_of(world, script, Confinement(disposable=[home], writable=[home / "sessions"]))

    assert output == "mine\nmy rules\nplanted\n"
    assert sorted(entry.name for entry in home.iterdir()) == ["rules.md", "sessions", "settings.json"]
    assert (home / "sessions/one").exists()


@linux
async def test_an_agents_own_sandbox_starts_inside_ours_and_cannot_loosen_it(world):
    script = "bwrap --unshare-user --bind / / --dev /dev sh -c 'echo inside; echo x >new'"
    assert await output_of(world, script) == "inside\n"
    assert not (world.project / "new").exists()


@linux
@pytest.mark.parametrize(
    ("stand_in", "cause"),
    [
        (None, "isn't on PATH"),
        ("echo 'No permission to make a namespace' >&2; exit 1", "No permission to make a namespace"),
        ('while [ "$1" != -- ]; do shift; done; shift; exec "$@"', "write outside"),
    ],
)
async def test_a_sandbox_that_fails_its_probe_is_not_trusted(world, stand_in, cause):
    (world.bin / "bwrap").unlink()
    if stand_in:
        world.write(world.bin / "bwrap", f"#!/bin/sh\n{stand_in}\n").chmod(0o755)
    with pytest.raises(NoSandbox, match=cause):
        find_sandbox(world.env)

    limited = await confine(assignment(world), "Shell", ["sh"], Confinement())
    admitted = await confine(
        assignment(world, read_only=False), "Shell", ["sh"], Confinement(), tools_limited=False
    )
    assert limited.sandbox is admitted.sandbox is None
    with pytest.raises(NoSandbox):
        await confine(assignment(world), "Shell", ["sh"], Confinement(), tools_limited=False)


@linux
async def test_too_many_secret_files_are_refused_rather_than_shown(world):
    hidden = tuple(world.write(f"keys/{number}.pem", "") for number in range(MAX_RULES + 1))
    with pytest.raises(Refusal) as refused:
        await output_of(world, "true", hidden=hidden)
    assert refused.value.code is Code.TOO_LARGE


def test_the_macos_profile_puts_inner_rules_last_and_no_path_in_its_text(tmp_path):
    state = tmp_path / 'state") (allow default'
    confinement = Confinement(writable=[state / "scratch"], hidden=[state])

    *parameters, profile, command = Seatbelt("sandbox-exec").wrap(["agent"], confinement)

    assert parameters == ["sandbox-exec", "-D", f"P0={state}", "-D", f"P1={state}/scratch", "-p"]
    assert command == "agent"
    assert str(tmp_path) not in profile
    hide, show = '(deny file-read-data (subpath (param "P0")))', '(allow file-write* (subpath (param "P1")))'
    assert profile.index("(deny file-write*)") < profile.index(hide) < profile.index(show)
