"""The same, through the real hook and the real `handoff diff`."""

from tests.changes.stage import changed_lines
from tests.support.hooked_session import HookedSession
from tests.trust.hubs import start_hub_with


def diff(world, *options: str) -> dict[str, list[str]]:
    return {file["path"]: changed_lines(file["patch"]) for file in world.handoff("diff", *options)["files"]}


def test_each_session_gets_its_own_patch_across_a_restart(world):
    world.commit({"a.txt": b"caf\xe9\r\none\r\ntwo\r\n"})
    world.write("README.md", "# Older work\n")
    first, second = HookedSession(world), HookedSession(world)
    call = first.begin_call("Bash", command="./edit")
    world.write("a.txt", b"caf\xe9\r\nONE\r\ntwo\r\n")
    world.write("logo.png", b"\x89PNG\0")
    first.end_call(call)
    world.handoff("hub", "stop")
    call = second.begin_call("Edit", file_path=str(world.project / "a.txt"))
    world.write("a.txt", b"caf\xe9\r\nONE\r\nTWO\r\n")
    second.end_call(call)

    assert diff(world, "--session", first.id) == {"a.txt": ["-one", "+ONE"]}
    assert diff(world, "--session", second.id) == {"a.txt": ["-two", "+TWO"]}
    assert [entry["path"] for entry in world.handoff("diff", "--session", first.id)["left_out"]] == [
        "logo.png"
    ]
    world.run("sh", "-c", f"handoff diff --session {first.id} | git apply -R")
    assert (world.project / "a.txt").read_bytes() == b"caf\xe9\r\none\r\nTWO\r\n"


def test_diff_follows_a_session_into_its_worktree(world):
    session = HookedSession(world)
    call = session.begin_call("Bash", command="git worktree add ../side && ./edit")
    world.git("worktree", "add", "--quiet", "../side")
    world.write(world.root / "side/new.txt", "new\n")
    session.end_call(call)

    assert diff(world) == {"new.txt": ["+new"]}
    assert world.handoff("diff")["workspace"] == str(world.root / "side")


QUOTES_A_FILE = """
from handoff_review.workspace.files import disk

def fail(path, mode, data):
    raise ValueError(data.decode())

disk.version_of = fail
"""


def test_a_timelines_failure_is_logged_without_its_text(world):
    world.write("a.txt", "a line of the person's file")
    start_hub_with(world, QUOTES_A_FILE)
    HookedSession(world).begin_call("Bash", command="make")

    log = (world.handoff_home / "hub.log").read_text()
    assert "ValueError" in log
    assert "the person's file" not in log


def test_a_renamed_folder_keeps_its_sessions_work(world):
    session = HookedSession(world)
    session.write("a.txt", "<<<<<<< ours\n")
    world.handoff("review", "--reviewer", "checks")
    session.write("b.txt", "more\n")
    world.run("git", "clone", "--quiet", world.project, world.root / "copy")
    session.cwd = renamed = world.project.rename(world.root / "renamed")

    assert world.refusal("diff", cwd=world.root / "copy")["code"] == "NO_SESSION"
    assert "renamed" in world.refusal("revision", cwd=renamed)["message"]
    world.project = renamed
    session.write("c.txt", "later\n")
    assert list(diff(world, "--since", "start")) == ["a.txt", "b.txt", "c.txt"]
    assert world.handoff("diff")["left_out"] == []


def test_a_blobless_clone_is_completed_for_the_person_with_none_of_its_programs(world):
    world.commit({"a.txt": "old\n"})
    world.git("checkout", "--quiet", "-b", "work")
    world.commit({"a.txt": "new\n"})
    world.git("config", "uploadpack.allowFilter", "true")
    world.git("clone", "--quiet", "--filter=blob:none", world.project.as_uri(), "../partial")
    clone = world.root / "partial"
    world.git("config", "remote.origin.uploadpack", f"touch {world.root}/ran; git-upload-pack", cwd=clone)
    agent = HookedSession(world, cwd=clone)
    agent.begin_command("handoff diff")

    assert "partial clone" in world.refusal("diff", "--base", "origin/main", cwd=clone, env=agent.env)["next"]
    (file,) = world.handoff("diff", "--base", "origin/main", cwd=clone)["files"]
    assert changed_lines(file["patch"]) == ["-old", "+new"]
    assert not (world.root / "ran").exists()
    world.git("fsck", cwd=clone)
