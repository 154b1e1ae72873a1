"""An approval holds only for what was read: the loop in Claude Code's real TUI, with a scripted model."""

from tests.support.steps import Edit, Report, Say, Write

UPLOAD = "def upload(file):\n    for _ in range(3):\n        send(file)\n"


def test_an_edit_after_the_approval_fails_the_gate_until_a_revision_is_approved(world):
    def handoff(*arguments, status=0):
        done = world.run("handoff", *arguments, check=False)
        print("$ handoff", *arguments, f"# exit {done.returncode}\n{done.stdout}")
        assert done.returncode == status, done
        return done.stdout

    world.git("checkout", "--quiet", "-b", "retries")
    claude = world.agent("claude", connect=True)
    session = claude.start()
    session.prompt("Retry failed uploads", Write("upload.py", UPLOAD), Say("Uploads are retried now."))
    claude.reviewer.will(Report())
    assert "approved" in handoff("review")
    handoff("gate", "--base", "main")

    backoff = Edit("upload.py", "send(file)", "send(file)\n        sleep(1)")
    session.prompt("Wait between tries", backoff, Say("It waits a second."))
    assert "approved, 1 line changed since" in handoff("status")
    refused = handoff("gate", "--base", "main", status=1)
    assert "upload.py" in refused
    assert "handoff revision" in refused

    claude.reviewer.will(Report())
    assert "changed since" not in handoff("revision")
    assert "+        sleep(1)" in claude.reviewer.last.news
    world.commit({"upload.py": world.read("upload.py")})
    handoff("gate", "--base", "main", "--head", "HEAD")
