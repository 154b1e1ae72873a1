"""What a reviewer can run, who may choose one, and secret files that go by another name."""

import pytest

from tests.support.hooked_session import HookedSession
from tests.support.steps import LabTool, Report, Run, Say
from tests.trust.disk import kept_in

SECRET = "violet-hunter2"


def test_run_shows_as_progress_explains_bad_calls_and_ends_with_its_turn(world, flow):
    world.commit({"limit.txt": "old\n"})
    flow.author({"limit.txt": "new\n"})
    listed = [{"path": "t/show.sh", "text": "cat limit.txt; exit 3"}]
    bad = [Run("true", on="now"), LabTool("run", {}), Run("true", files={"../x": ""})]
    flow.reviewer.will(
        Run("sh t/show.sh", files=listed, on="both"), *bad, Run("echo waiting; sleep 600"), Say("")
    )

    world.handoff("review", "--detach")
    world.wait_until(lambda: "sleep 600" in (flow.status()["reviewers"][0]["activity"] or ""), "progress")

    both, *refused = flow.reviewer.results
    assert ["code 3.\nnew" in both, both.endswith("code 3.\nold")] == [True, True]
    assert ["on:" in refused[0], "command:" in refused[1], "inside the project" in refused[2]] == [True] * 3
    world.handoff("cancel")
    assert not list(world.handoff_home.glob("reviewers/*/*.sock"))
    assert not list(world.handoff_home.glob("labs/*"))

    world.configure(lab={"enabled": False})
    flow.reviewer.will(Run("true"), Report())
    assert not world.handoff("retry")["review"]["reviewers"][0]["protection"]["lab"]
    assert flow.reviewer.results[-1] is None


def test_an_agent_can_ask_only_for_reviewers_that_the_person_configured(world, flow):
    session = flow.author()
    session.prompt("Get it reviewed")
    session.begin_command("handoff review")
    untracked = {"CODEX_THREAD_ID": "one-whose-hooks-are-off"}

    for env, name in ((session.env, "codex"), (session.env, "scripted:other/model"), (untracked, "gemini")):
        refusal = world.refusal("review", "--reviewer", name, env=env)
        assert (refusal["code"], "scripted" in refusal["next"]) == ("WRONG_SESSION", True)
    for env, name in ((session.env, "claude"), (session.env, "scripted"), ({}, "gemini")):
        assert world.handoff("review", "--dry-run", "--reviewer", name, env=env)["brief"]

    flow.reviewer.will(Say("No report."), Say("Still none."))
    world.refusal("review", env=session.env)
    assert world.refusal("retry", "--reviewer", "codex", env=session.env)["code"] == "WRONG_SESSION"


@pytest.mark.parametrize(
    ("command", "copy"),
    [
        ("mv .env env.old", "env.old"),
        ("cd api && cp .env notes.txt", "api/notes.txt"),
        ("git mv server.key attic", "attic"),
        ("cp ~/.aws/credentials account", "account"),
    ],
)
def test_a_moved_or_copied_secret_file_stays_secret(world, flow, command, copy):
    world.commit({".gitignore": ".env\n", "server.key": f"{SECRET} 0\n"})
    for number, path in enumerate((".env", "api/.env", world.home / ".aws/credentials"), 1):
        world.write(path, f"NOTE={SECRET} {number}\n")
    session = HookedSession(world)
    session.prompt("Tidy up")
    session.run(command)
    world.handoff("hub", "stop")
    session.run(f"echo more >> {copy}; echo plain > a.txt")
    session.end_turn()
    flow.reviewer.will(Run("grep -r violet .; cat a.txt"))

    flow.review()

    assert copy in flow.reviewer.last_prompt
    assert "plain" in flow.reviewer.results[0]
    shown = [flow.reviewer.last_prompt, *flow.reviewer.results, flow.output("diff", "--base", "HEAD")]
    assert [text for text in shown if SECRET in text] == []
    assert [path for path, text in kept_in(world.handoff_home) if SECRET in text] == []


@pytest.mark.parametrize("codec", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_renamed_env_file_is_known_unseen_and_a_template_is_no_copy(world, flow, codec):
    world.write(".env.example", "NOTE=fill this in\n")
    world.write("old-env.txt", f"# moved by hand\nNOTE={SECRET}\n".encode(codec))
    world.write("env.sh", "export JOBS=4\n")
    session = HookedSession(world)
    session.run("cp .env.example .env")
    session.run("cat .env")

    diff = flow.output("diff", "--base", "HEAD")

    assert [text in diff for text in (SECRET, "fill this in", "JOBS=4")] == [False, True, True]
