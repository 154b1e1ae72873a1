"""The full-screen interface and the inbox, with a real hub."""

import signal

import psutil
import pytest

from tests.support.hooked_session import HookedSession, Hooks
from tests.support.long_review import review_the_shop
from tests.support.mcp_client import McpClient, text_of
from tests.support.screen_pilot import interface
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Fail, Report, Say, finding


def findings(world) -> dict[str, dict]:
    return {each["id"]: each for each in world.handoff("status")["review"]["findings"]}


def waiting(world) -> list[tuple[str, str]]:
    return [(each["kind"], each["title"]) for each in world.handoff("inbox")["waiting"]]


def test_twelve_findings_take_fourteen_keys_in_tmux_and_a_draft_outlives_the_hub(world):
    review_the_shop(world)
    env = {"NO_COLOR": "1", "EDITOR": """sh -c 'echo "editing $0 $1"; read line'"""}
    terminal = world.terminal("sh", "-c", "handoff; echo ended $?; stty -a; cat", size=(80, 24), env=env)
    terminal.wait_for("F1 · blocker · undecided")
    assert "8;5;" not in terminal.screen(colours=True).replace("8;2;", "8;5;")
    terminal.type("o")
    terminal.wait_for(f"editing +96 {world.project}/shop/refund.py")
    terminal.press("Enter")
    terminal.wait_for("F1 · blocker · undecided")
    terminal.type("mnot 这样")
    terminal.wait_for("not 这样")
    world.hub().kill()
    terminal.wait_for("reconnecting")
    terminal.wait_for("12 findings")
    terminal.press("Enter")
    terminal.wait_for("1/12 decided")
    assert "not 这样" in str(findings(world)["F1"])
    terminal.type("u")
    terminal.wait_for("0/12 decided")

    terminal.type("yndyyyyyyyyys\r")  # in one burst
    terminal.wait_for("Sending 10 findings")
    verdicts = [each["verdict"] for each in findings(world).values()]
    assert sorted(verdicts) == ["accept"] * 10 + ["defer", "reject"]
    assert waiting(world) == []

    psutil.Process(terminal.pid).children()[0].send_signal(signal.SIGTERM)
    assert " icanon" in terminal.wait_for("extproc")
    assert terminal.shows("ended 143")
    assert not terminal.shows("decided")
    terminal.close()


async def test_work_is_read_reviewed_and_ruled_on_without_leaving(world):
    reviewer, author = ScriptedReviewer(world), HookedSession(world)
    author.prompt("Add [bold]limits[/bold]")
    author.write("a.py", "one = 1\ntwo = 2\nthree = 3\n")
    author.write("b.py", "four = 4\n")
    assert waiting(world) == []
    author.end_turn()
    assert waiting(world) == [("unreviewed", "Add [bold]limits[/bold]")]
    title = "[@click=app.quit]Two[/] \x1b[31m:smile:"
    reviewer.will(
        Report(
            finding("Small", "b.py", 1, severity="nit", quote="four = 4"),
            finding(title, "a.py", 2, severity="blocker", quote="two = 2", suggestion="two = 22"),
        ),
        Say("Because of the cache."),
    )
    async with interface(world, (120, 40)) as screen:
        await screen.shows("Add [bold]limits[/bold]")
        await screen.type("r")
        await screen.shows("blocker · undecided")
        assert "[@click=app.quit]Two[/]" in screen.text
        assert ":smile:" in screen.text
        assert "\x1b" not in screen.text
        await screen.type("aWhy", "enter")
        await screen.shows("Because of the cache.")
        await screen.type("A")
        await screen.shows("fix applied")
        assert "two = 22" in world.read("a.py")

        await screen.type("/three", "enter", "V", "g", "c", *"Mixx", "backspace", "enter")
        await screen.shows("F3 Mix")
        own = findings(world)["F3"]
        assert (own["title"], own["path"], own["line"]) == ("Mix", "a.py", 1)
        await screen.type("v")
        await screen.shows("1 of 2 viewed")
        await screen.type("y")
        await screen.shows("No finding is selected")
        await screen.type("je!", "enter")
        await screen.until(lambda: "edit" in [each["verdict"] for each in findings(world).values()])

        await screen.pilot.click(offset=(8, 2))
        await screen.shows("blocker · fix applied")
        await screen.pilot.resize_terminal(80, 24)
        await screen.until(lambda: "Findings" not in screen.text and "? keys" in screen.text)
        for key, shown in (("?", "undo the last"), (".", "Close review"), ("f", "b.py"), ("J", "Journal")):
            await screen.type(key)
            await screen.shows(shown)
            await screen.type("q")
        await screen.type("i")
        await screen.shows("R1 3 findings")


async def test_the_inbox_is_live_and_a_batch_takes_the_same_keys(world):
    reviewer = ScriptedReviewer(world)
    async with interface(world) as screen:
        await screen.shows("Nothing waits for you.")
        other = world.root / "other"
        world.git("worktree", "add", "--quiet", str(other))
        (other / "c.py").write_text("c = 1\n")
        reviewer.will(Fail(400))
        world.run("handoff", "review", "--base", "HEAD", cwd=other, check=False)
        await screen.shows("other  R1 failed")

        agent = McpClient(world)
        call, _batch = agent.propose("Clean-ups", "Drop the cache", "Rename send", "Print it")
        await screen.shows("Clean-ups")
        await screen.type("g", "enter")
        await screen.type("nuymtoo late", "enter", "e", "!", "enter", "s")
        await screen.shows("edited · Print it!")
        await screen.type("", "enter")
        assert "too late" in text_of(agent.result(call))
        decided = world.handoff("items", "show")["batch"]["items"]
        assert [each["decision"] for each in decided] == ["accept", "reject", "edit"]


async def test_verdicts_from_an_agents_tool_call_are_refused(world):
    hooks = Hooks(world, "agent")
    hooks.send("UserPromptSubmit", prompt="Write more")
    hooks.begin_command()
    world.write("README.md", "# Project\n\nMore.\n<<<<<<< ours\n=======\n>>>>>>> theirs\n")
    world.handoff("review", "--reviewer", "checks", "--now")
    McpClient(world, session="agent").propose("Clean-ups", "Drop the cache")
    async with interface(world, env=hooks.env) as screen:
        for opened in ("Drop the cache", "F1"):
            await screen.shows(opened)
            await screen.type("n")
            await screen.shows("This is a person's decision")
            await screen.type("i")
            await screen.shows("R1")
            await screen.type("G", "enter")
    assert {each["verdict"] for each in findings(world).values()} == {"pending"}
    assert world.handoff("items", "show")["batch"]["undecided"] == 1


def test_work_that_the_person_throws_away_leaves_the_inbox(world):
    author = HookedSession(world)
    author.prompt("Try it")
    author.write("a.py", "one = 1\n")
    author.end_turn()
    assert waiting(world) == [("unreviewed", "Try it")]
    (world.project / "a.py").unlink()
    assert waiting(world) == []


def test_without_a_terminal_it_is_refused_and_the_bare_command_prints_help(world):
    assert "needs a terminal" in world.run("handoff", "ui", check=False).stderr
    assert "inbox" in world.run("handoff").stdout


async def test_a_verdict_goes_only_to_a_finding_that_is_marked_and_in_sight(world):
    lines = [f"a{n} = 2\n" for n in range(1, 90)]
    world.commit({"a.py": "".join(lines)})
    world.write("a.py", "".join(["# not committed\n", *lines]))
    found = finding("Bad", "a.py", 3, quote="a3 = 2"), finding("Small", "a.py", 3, severity="nit")
    ScriptedReviewer(world).will(Report(*found))
    world.handoff("review", "--commit", "HEAD")
    async with interface(world) as screen:
        await screen.shows("F1 · major")
        rows = screen.text.split("\n")
        assert "a3 = 2" in rows[next(n for n, row in enumerate(rows) if "F1 · major" in row) - 1]
        while "▶ ● F2" not in screen.text:
            await screen.type("", "down")
        await screen.type("n")
        await screen.shows("The cursor is on F2")
        await screen.type("Gn")
        await screen.shows("F1 is out of sight")
        await screen.type("", "enter", "y")
        await screen.until(lambda: findings(world)["F1"]["verdict"] == "accept")
        assert findings(world)["F2"]["verdict"] == "pending"


async def test_a_batch_is_sent_as_it_was_shown(world):
    agent = McpClient(world)
    call, _batch = agent.propose("Clean-ups", "Drop the cache", "Rename send")
    async with interface(world) as screen:
        await screen.shows("Drop the cache")
        await screen.type("e!", "enter", *"duy", "e", "ctrl+j", *"Only here", "enter", "s")
        await screen.shows("What will be sent")
        assert "edited · Drop the cache!" in screen.text
        assert "Only here" in screen.text
        world.handoff("items", "decide", "--reject", "item-2")
        await screen.type("", "enter")
        await screen.shows("This is what will be sent now")
        assert "rejected · Rename send" in screen.text
        assert "Only here" not in screen.text
        await screen.type("", "enter")
        assert "Drop the cache!" in text_of(agent.result(call))


@pytest.mark.parametrize("ending", ["q", "C-c", signal.SIGTERM])
def test_quitting_does_not_wait_for_a_silent_hub(world, ending):
    world.handoff("inbox")
    terminal = world.terminal("sh", "-c", "handoff; echo ended $?; cat")
    terminal.wait_for("Nothing waits for you.")
    hub = world.hub()
    hub.send_signal(signal.SIGSTOP)
    try:
        terminal.type("LJ")
        if isinstance(ending, str):
            terminal.press(ending)
        else:
            psutil.Process(terminal.pid).children()[0].send_signal(ending)
        terminal.wait_for("ended", timeout=20)  # A request is given up after 30 seconds.
    finally:
        hub.send_signal(signal.SIGCONT)


def test_why_a_program_failed_can_be_read_and_keys_after_quitting_do_nothing(world):
    world.write("a.py", "one = 1\n")
    ScriptedReviewer(world).will(Report(finding("Bad", "a.py", 1)))
    world.handoff("review", "--base", "HEAD")
    terminal = world.terminal("sh", "-c", "handoff; echo ended $?; cat")
    terminal.wait_for("F1 · major")
    terminal.type("./Open the reviewer\r\r")
    assert "has no chat" in terminal.wait_for("Press Enter to go back")
    terminal.press("Enter")
    terminal.wait_for("F1 · major")
    terminal.type("yqn")
    terminal.wait_for("ended 0")
    assert findings(world)["F1"]["verdict"] == "accept"


def test_a_review_takes_the_same_work_in_another_worktree_out_of_the_inbox(world):
    reviewer, other = ScriptedReviewer(world), world.root / "other"
    world.git("worktree", "add", "--quiet", str(other))
    for folder in (world.project, other):
        author = HookedSession(world, cwd=folder)
        author.prompt(folder.name)
        author.write("a.py", "one = 1\n")
        author.end_turn()
    assert len(waiting(world)) == 2
    reviewer.will(Report())
    world.handoff("review")
    assert waiting(world) == []


async def test_an_item_shows_the_wording_that_accepting_it_would_send(world):
    agent = McpClient(world)
    call, _batch = agent.propose("Clean-ups", "Drop the cache")
    async with interface(world) as screen:
        await screen.shows("Drop the cache")
        await screen.type("e!", "enter", "n")
        await screen.shows("item-1 · rejected")
        assert "Drop the cache!" in screen.text
        await screen.type("s")
        await screen.shows("rejected · Drop the cache ")
        await screen.type("qys", "enter")
        assert "final title: Drop the cache!" in text_of(agent.result(call))
