"""The real sandbox around real commands."""

import os
import socket
import sys

import pytest

from handoff_review.agents.shared.process import confine, running
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.policy import (
    FEW_FILES,
    MAX_MOUNTS,
    Confinement,
    NoSandbox,
    Seatbelt,
    find_sandbox,
)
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


def refuse_option(world, option: str) -> None:
    """Put a bubblewrap on PATH that fails when an argument holds this text."""
    real = (world.bin / "bwrap").resolve()
    (world.bin / "bwrap").unlink()
    script = f'#!/bin/sh\ncase "$*" in *{option}*) exit 1;; esac\nexec {real} "$@"\n'
    world.write(world.bin / "bwrap", script).chmod(0o755)


def keys(world, count: int) -> list:
    return [world.write(f"a,b:c/{number % 7}/{number}.key", "secret key") for number in range(count)]


@linux
@pytest.mark.parametrize(
    ("lacking", "count"),
    [(None, MAX_MOUNTS + 1), ("--ro-overlay", MAX_MOUNTS + 1), ("overlay", FEW_FILES + 1)],
    ids=["by bubblewrap's overlay", "by our own, before 0.11", "one by one, where the kernel has none"],
)
async def test_a_crowd_of_secret_files_is_hidden_and_their_neighbours_are_not(world, lacking, count):
    world.commit({"a,b:c/0/0.key": "secret key"})
    plugins = world.write("a,b:c/plugins/one.js", "secret code").parent
    world.write("a,b:c/3/notes.txt", "a plain key\n")
    hidden = (world.handoff_home, plugins, world.project / "gone.pem", *keys(world, count))
    if lacking:
        refuse_option(world, lacking)
    script = """id -u; grep -rh 'key\\|code' a*; cat /proc/*/cwd/a*/0/0.key /proc/*/fd/[3-9]/0/0.key
        git diff | grep secret; chmod +r a*/0/0.key; echo x >a*/3/notes.txt; touch "a,b:c/new" $TMPDIR/new
        ls a* $TMPDIR | grep new"""

    output = await output_of(world, script, hidden=hidden)

    assert output.splitlines() == [str(os.getuid()), "a plain key", "new"]


@linux
async def test_a_later_round_hides_the_files_that_are_secret_then(world):
    first, *others = keys(world, FEW_FILES + 3)
    script = "grep -rl secret a*"
    assert await output_of(world, script, hidden=(first, *others[1:])) == "a,b:c/1/1.key\n"
    assert await output_of(world, script, hidden=tuple(others)) == "a,b:c/0/0.key\n"


@linux
async def test_a_writable_folder_among_a_crowd_shows_none_of_it(world):
    hidden, inner = tuple(keys(world, FEW_FILES + 1)), world.project / "a,b:c/0"
    script = f"grep -rh secret a*; echo kept >{inner}/new"
    assert await output_of(world, script, Confinement(writable=[inner]), hidden=hidden) == ""
    assert (inner / "new").read_text() == "kept\n"


@linux
async def test_with_no_overlay_too_many_secret_files_are_refused_rather_than_shown(world):
    refuse_option(world, "overlay")
    with pytest.raises(Refusal) as refused:
        await output_of(world, "true", hidden=tuple(keys(world, MAX_MOUNTS + 1)))
    assert refused.value.code is Code.TOO_LARGE


def test_the_macos_profile_spends_one_line_on_a_secret_file_and_names_it_by_its_real_path(tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "real/.env").touch()
    (tmp_path / "link").symlink_to("real")

    *parameters, profile = Seatbelt("sandbox-exec").wrap([], Confinement(hidden=[tmp_path / "link/.env"]))

    assert f"P0={tmp_path}/real/.env" in parameters
    assert profile.splitlines()[5:] == ['(deny file-read-data file-write* (subpath (param "P0")))']


def test_the_macos_profile_puts_inner_rules_last_and_no_path_in_its_text(tmp_path):
    state = tmp_path / 'state") (allow default'
    confinement = Confinement(writable=[state / "scratch"], hidden=[state])

    *parameters, profile, command = Seatbelt("sandbox-exec").wrap(["agent"], confinement)

    assert parameters == ["sandbox-exec", "-D", f"P0={state}", "-D", f"P1={state}/scratch", "-p"]
    assert command == "agent"
    assert str(tmp_path) not in profile
    hide, show = '(deny file-read-data (subpath (param "P0")))', '(allow file-write* (subpath (param "P1")))'
    assert profile.index("(deny file-write*)") < profile.index(hide) < profile.index(show)


def test_where_apparmor_restricts_namespaces_the_mend_is_its_profile(tmp_path, monkeypatch):
    (tmp_path / "bwrap").write_text("#!/bin/sh\necho 'bwrap: setting up uid map: Permission denied' >&2\n")
    (tmp_path / "bwrap").chmod(0o755)
    monkeypatch.setattr("sys.platform", "linux")
    monkeypatch.setattr("handoff_review.sandbox.policy.APPARMOR_SWITCH", tmp_path / "switch")
    for switch, mend in (("0", "Allow unprivileged"), ("1", "bwrap-userns-restrict")):
        (tmp_path / "switch").write_text(f"{switch}\n")
        with pytest.raises(Refusal, match="uid map") as refused:
            find_sandbox({"PATH": str(tmp_path)})
        assert mend in refused.value.next_step
