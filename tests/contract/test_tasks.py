"""Each agent's own ways of clearing, forking and asking the person, in the real programs."""

import re

import pytest

from tests.support.drivers.claude import UNASKED, update_json
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Call, Report, Say, Write, finding
from tests.support.waiting import wait_until

GOAL = "Retry failed uploads"
OPTIONS = [{"label": "Memory", "description": "lost on restart"}, {"label": "Disk", "description": "slower"}]
QUESTION = {"question": "Where is the queue kept?", "header": "Queue", "options": OPTIONS}
ANSWER = "Memory (lost on restart)\n\n(In answer to the author's question: Where is the queue kept?"
PLAN = "First the loop, then the tests."
# In place of DSH's page, which answers over a socket of its own.
DSH_ANSWERS = """
export function apply(ctx) {
  const answers = [{ id: "queue", selected: ["Memory"] }];
  ctx.on("user-questions/request", async () => ({ answers }), { prepend: true });
}
"""
UPLOAD = Write("upload.py", "send()\n")


def assert_briefed(world, *texts: str) -> None:
    brief = world.handoff("review", "--dry-run")["brief"]
    assert [text for text in texts if text not in brief] == []


def tasks(world) -> list[dict]:
    return world.handoff("sessions")["sessions"]


def task_of(world, size: int) -> dict:
    """The row of the task with that many sessions, once it is idle."""
    fitting = lambda: [row for row in tasks(world) if (len(row["sessions"]), row["state"]) == (size, "idle")]  # noqa: E731
    return world.wait_until(fitting, lambda: f"a task of {size} in {tasks(world)}")[0]


def writes(session, text: str, path: str) -> None:
    """A turn that needs no id, since the driver's may be that of the session before."""
    session.begin(text, Write(path, "x = 1\n"), Say(f"Wrote {path}."))
    session.wait_for(f"Wrote {path}.")


def open_review(world) -> None:
    ScriptedReviewer(world).will(Report(finding("It never retries", "upload.py", 1)))
    world.handoff("review")


def assert_feedback_reaches(world, agent, session: str) -> None:
    assert world.handoff("feedback")["review"]["session"] == session
    world.wait_for_review(delivery="delivered")
    agent.author.wait_for("It never retries")


def test_claude_accepts_a_plan_with_a_cleared_context_then_branches_and_forks(world):
    claude = world.agent("claude", connect=True)
    update_json(claude.settings, showClearContextOnPlanAccept=True)
    session = claude.start(flags=("--permission-mode", "plan"))

    def write_plan(request):
        return Write(re.search(r"/\S+/plans/\S+\.md", request.text)[0], PLAN)

    ask = Call("AskUserQuestion", {"questions": [QUESTION | {"multiSelect": False}]})
    session.begin(GOAL, ask, write_plan, Call("ExitPlanMode"))
    claude.author.will(UPLOAD, Say("Implemented."), when="Implement the following plan")
    session.wait_for("lost on restart")
    session.answer("1")
    session.wait_for("clear context")
    session.answer("1")
    session.wait_for("Implemented.")
    task_of(world, 2)
    assert_briefed(world, GOAL, ANSWER, PLAN, "+send()")

    session.send("/branch")
    branch = task_of(world, 3)["id"]
    wait_until(lambda: session.id == branch, session.screen)  # its own entry follows the hook
    session.prompt("Carry on", Write("more.py", "x = 1\n"))
    open_review(world)
    session.quit()

    # The fork could have been opened with any permissions, so only the person wakes it.
    fork = claude.start(flags=("--continue", "--fork-session", *UNASKED))
    assert task_of(world, 4)["id"] == fork.id
    assert "your next prompt" in world.handoff("feedback")["review"]["delivery_note"]
    assert not claude.author.received("It never retries")
    fork.prompt("Go on")
    assert "It never retries" in claude.author.last.text

    claude.run(
        "Try another way", Write("other.py", "x = 1\n"), resume=fork.id, flags=("--fork-session", *UNASKED)
    )
    assert task_of(world, 5)["id"] == fork.id
    assert world.changed_files("--since", "start") == ["more.py", "other.py", "upload.py"]


@pytest.mark.parametrize("shared", [True, False])
def test_codex_accepts_a_plan_with_a_cleared_context_then_clears_and_forks(world, shared):
    codex = world.agent("codex", connect=True)
    codex.configure(thread_unload_delay_secs=60)  # its default
    session = codex.start(shared=shared)
    session.send("/plan")
    # While Codex is still starting, it refuses the command and leaves it in the box.
    wait_until(lambda: session.terminal.shows("Plan mode") or session.terminal.press("Enter"), session.screen)
    ask = Call("request_user_input", {"questions": [QUESTION | {"id": "queue"}]})
    session.begin(GOAL, ask, Say(f"<proposed_plan>\n{PLAN}\n</proposed_plan>"))
    codex.author.will(UPLOAD, Say("Implemented."), when="approved-plan.md")
    press_at(session, "lost on restart", "1")
    press_at(session, "clear context and implement", "2")
    session.wait_for("Implemented.")
    task_of(world, 2)
    assert_briefed(world, GOAL, ANSWER, PLAN, "+send()")

    session.terminal.press("C-u")
    codex_command(world, codex, session, "/clear")
    writes(session, "Note it in the changelog", "CHANGELOG.md")
    task_of(world, 3)
    codex_command(world, codex, session, "/fork")
    writes(session, "Try another way", "other.py")
    newest = task_of(world, 4)
    assert world.changed_files() == ["CHANGELOG.md", "other.py", "upload.py"]
    assert newest["id"] == newest["sessions"][-1]
    if shared:
        open_review(world)
        assert_feedback_reaches(world, codex, newest["id"])


def press_at(session, words: str, key: str) -> None:
    """A new dialog ignores keys for a moment. Any that come too late land in the input box."""
    terminal = session.terminal
    terminal.wait_for(words)
    wait_until(lambda: not terminal.shows(words) or terminal.press(key), session.screen)


def codex_command(world, codex, session, command: str) -> None:
    before = codex.opened_in_terminals()
    session.send(command)

    def is_open() -> bool:
        if session.terminal.shows("Create new Git worktree"):
            session.terminal.press("Enter")
        return codex.opened_in_terminals() != before and session.terminal.shows("Ask Codex")

    world.wait_until(is_open, session.screen)


def test_codex_tells_which_of_two_windows_was_cleared(world):
    codex = world.agent("codex", connect=True)
    codex.configure(thread_unload_delay_secs=5)
    cleared, other = codex.start(), codex.start()
    cleared.prompt(GOAL, UPLOAD)
    other.prompt("Tidy the README", Write("tidy.md", "Tidy\n"))
    codex_command(world, codex, cleared, "/clear")
    writes(cleared, "Note it in the changelog", "CHANGELOG.md")
    assert task_of(world, 2)["sessions"][0] == cleared.id
    assert world.changed_files("--session", other.id) == ["tidy.md"]


def test_gemini_asks_and_clears(world):
    gemini = world.agent("gemini", connect=True)
    session = gemini.start()
    session.begin(
        GOAL, Call("ask_user", {"questions": [QUESTION | {"type": "choice"}]}), UPLOAD, Say("Written.")
    )
    session.wait_for("lost on restart")
    session.terminal.press("Enter")
    session.wait_for("Written.")
    session.wait_until_idle()
    session.send("/clear")
    task_of(world, 2)
    session.prompt("Note it in the changelog", Write("CHANGELOG.md", "Retries\n"))
    assert_briefed(world, GOAL, ANSWER, "+send()", "+Retries")


def test_opencode_plans_asks_clears_and_forks(world):
    opencode = world.agent("opencode", connect=True)
    session = opencode.start(flags=("--agent", "plan"))
    session.begin(GOAL, Call("question", {"questions": [QUESTION]}), Say(PLAN))
    session.wait_for("lost on restart")
    session.terminal.press("Enter")
    session.wait_for(PLAN)
    session.wait_until_idle()
    session.terminal.press("Tab")
    session.prompt("Go ahead", UPLOAD)
    session.terminal.enter("/clear")
    session.wait_for("Ask anything")
    writes(session, "Note it in the changelog", "CHANGELOG.md")
    cleared = task_of(world, 2)["id"]
    assert_briefed(world, GOAL, ANSWER, f"where they differ:\n\n```text\n{PLAN}", "+send()")
    assert "Approved plan" not in world.handoff("review", "--dry-run")["brief"]

    fork = session.ask(f"/session/{cleared}/fork", {})["id"]
    assert task_of(world, 3)["id"] == cleared
    session.ask(f"/session/{fork}/message", {"parts": [{"type": "text", "text": "Try another way"}]})
    open_review(world)
    assert_feedback_reaches(world, opencode, fork)


def test_dsh_asks_compacts_and_forks_and_a_new_session_is_another_task(world):
    dsh = world.agent("dsh", connect=True)
    dsh.add_rows({"insert": [{"id": "answers", "name": str(world.write(dsh.folder / "a.mjs", DSH_ANSWERS))}]})
    session = dsh.start()
    session.prompt(GOAL, Call("ask_user_question", {"questions": [QUESTION | {"id": "queue"}]}), UPLOAD)
    assert "Compacted" in session.execute("/compact")
    assert_briefed(world, GOAL, ANSWER)
    task_of(world, 1)
    open_review(world)
    session.web.session().prompt("What is this project?")
    forked = session.web.call("session/fork", request={"sessionId": session.id})["sessionId"]
    session.web.session(resume=forked).prompt("Try another way", Write("other.py", "x = 1\n"))
    assert task_of(world, 2)["sessions"] == [session.id, forked]
    assert len(tasks(world)) == 2
    assert world.changed_files("--since", "start") == ["other.py", "upload.py"]
    assert_feedback_reaches(world, dsh, forked)
