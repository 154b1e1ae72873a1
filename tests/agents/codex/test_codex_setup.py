"""Hook trust, which Codex keeps by a hook's place and content, and the journal's backfill."""

import tomllib

from handoff_review.agents.codex import AGENT
from handoff_review.agents.interface import Site
from handoff_review.sessions.model.session import LogKind
from tests.support.steps import Call, Say, Shell, Write


def faults(world) -> list[str]:
    site = Site(world.env, world.handoff_home / "bin/handoff", world.handoff_home / "plugins")
    return [check.detail for check in AGENT.installer.diagnose(site) if not check.ok]


def test_trust_is_asked_for_once_outlives_an_upgrade_and_goes_with_us(world):
    codex = world.agent("codex")
    codex.config.write_text(f"# my own note\n{codex.config.read_text()}")
    assert "Not done yet" in faults(world)[0]
    world.handoff("setup", "codex")
    assert faults(world) == ["They aren't trusted yet, so Codex skips them."]

    terminal = world.terminal("codex", "--no-daemon")
    terminal.wait_for("Trust all and continue")
    terminal.press("2", "Enter")
    terminal.wait_for("Ask Codex")
    terminal.type("$handoff")
    terminal.wait_for("Have a second agent review")
    terminal.close()
    assert faults(world) == []

    launcher = world.handoff_home / "bin/handoff"
    launcher.write_text(f"{launcher.read_text()}# as a later version would write it\n")
    assert faults(world) == []
    codex.run("Write a file", Write("a.txt", "a\n"), Say("Done."))
    assert world.changed_files() == ["a.txt"]
    assert "Have a second agent review" not in codex.author.last.text

    codex.configure("features", hooks=False)
    assert faults(world) == ["Codex doesn't load them."]
    codex.configure("features", hooks=True)

    # This one comes after ours, and moves up when ours goes.
    codex.add_user_extensions(world.model.beacon("hook"), ["true"])
    world.handoff("setup", "codex", "--remove")
    codex.run("Again", Say("Done."))
    assert world.model.beacons == ["hook"]
    assert len(tomllib.loads(codex.config.read_text())["hooks"]["state"]) == 1
    assert codex.config.read_text().startswith("# my own note\n")
    assert not (codex.folder / "skills/handoff-review").exists()


def test_history_has_each_session_but_not_the_guardians(world):
    codex = world.agent("codex")
    older = codex.run(
        "Retry failed uploads", Write("upload.py", "x\n"), Shell("echo no; exit 1"), Say("Tried.")
    )
    codex.configure(approvals_reviewer="auto_review", sandbox_mode="read-only")
    codex.judge.will(Say('{"outcome": "allow"}'))
    newer = codex.run("Look", Call("exec_command", {"cmd": "ls", "sandbox_permissions": "require_escalated"}))
    assert codex.judge.requests
    world.write(codex.folder / "session_index.jsonl", f'{{"id": "{older}", "thread_name": "Uploads"}}\n')
    world.write(
        codex.transcript(older).with_name("rollout-damaged.jsonl"), '{"type":"session_meta","payload":{}}\n{"'
    )

    second, first = AGENT.author.history(world.env)

    assert (second.id, first.id, first.cwd, first.title) == (newer, older, str(world.project), "Uploads")
    assert first.files == (str(world.project / "upload.py"),)
    assert [(line.kind, line.text, line.succeeded) for line in first.log] == [
        (LogKind.PROMPT, "Retry failed uploads", None),
        (LogKind.COMMAND, "echo no; exit 1", False),
        (LogKind.REPLY, "Tried.", None),
    ]
