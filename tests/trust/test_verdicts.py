"""Verdicts come from people. A command or option that isn't listed here as harmless is a person's."""

import os

import pytest
from pygls.exceptions import JsonRpcException

from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.lsp.commands.table import EDITOR_COMMANDS
from tests.reviews.scenario import ENDLESS, UPLOAD, Scenario
from tests.support.hooked_session import Hooks
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient
from tests.support.steps import Hold, Say, Shell, Write
from tests.support.world import World
from tests.trust.front_ends import uses, words_of

pytestmark = pytest.mark.slow

HARMLESS_COMMANDS = """
    sessions diff review status reviews show revision stop cancel retry reopen rejections.list items.list
    items.show journal.read journal.list journal.append journal.clear journal.undo journal.status
    journal.flush journal.backfill records.list records.show records.about config.show doctor.facts gate inbox
    prove viewed search doctor.reviewers
""".split()  # noqa: SIM905
HARMLESS_OPTIONS = """
    names
    session review base since include round format short focus reviewer now detach fail_on dry_run batch all
    workspace entry limit text title done result next per risk decision follow
    commit staged unreviewed no_author head agents_only ids stat patch_only with_prompts id words
""".split()  # noqa: SIM905
# Of the commands that only an editor has. The first two lead to others, which are guarded.
HARMLESS_IN_EDITORS = "menu run next previous pin filter open compare overview sheet copy"

DECISIONS = [
    (command, given)
    for name, command in COMMANDS.items()
    for option, given in uses(command)
    if name not in HARMLESS_COMMANDS or (option and option not in HARMLESS_OPTIONS)
]
# One use of each command, and each deciding option of a command that is otherwise harmless.
DISTINCT = [
    (command, given)
    for command, given in DECISIONS
    if command.name in HARMLESS_COMMANDS or given == next(uses(command))[1]
]


@pytest.fixture(scope="module")
def agent():
    """A session in the middle of a command, with a finding and a batch that await the person."""
    with World() as world:
        hooks = Hooks(world, "agent")
        hooks.send("UserPromptSubmit", prompt="Write more")
        hooks.begin_command()
        world.write("README.md", "# Project\n\nMore.\n<<<<<<< ours\n=======\n>>>>>>> theirs\n")
        assert world.handoff("review", "--reviewer", "checks", "--now")["review"]["findings"]
        McpClient(world, session="agent").propose("Clean-ups", "Drop the cache")
        before = decided(world)
        yield hooks
        assert decided(world) == before


def decided(world: World) -> list:
    return [world.handoff(*words) for words in (["status"], ["items", "show"], ["config"], ["rejections"])]


def test_the_terminal_refuses_an_agents_call(agent):
    for command, given in DISTINCT:
        words = words_of(command, given)
        assert agent.world.refusal(*words, env=agent.env)["code"] == "WRONG_SESSION", words


async def test_an_editor_that_an_agents_call_started_refuses_it(agent):
    editor = LspEditor(agent.world)
    await editor.start(env=agent.env)
    try:
        for command, given in (each for each in DECISIONS if each[0].name in LISTED):
            with pytest.raises(JsonRpcException) as refused:
                await editor.command(command.name, **given)
            assert refused.value.data["code"] == "WRONG_SESSION", (command.name, given)

        editor.answers.extend([_any_answer] * 100)
        # With nothing to forget, the editor says so before it asks who is calling.
        offered = [each for each in DISTINCT if each[0].name != "rejections.forget"]
        clicks = [(command.name, given | {"interactive": True}) for command, given in offered]
        clicks += [("editor.run", {"words": words_of(*each)}) for each in offered]
        own = {"editor.mark": {"decision": "accept"}, "editor.submit": {}}
        assert {name.removeprefix("editor.") for name in EDITOR_COMMANDS.keys() - own} == {
            *HARMLESS_IN_EDITORS.split()
        }
        for name, given in (*clicks, *own.items()):
            await editor.command(name, **given)
            await editor.told("a person's decision")
    finally:
        await editor.stop()


def _any_answer(question: dict) -> object:
    if "choices" not in question:
        return "x"
    return [question["choices"][0]["id"]] if question["many"] else question["choices"][0]["id"]


def test_no_tool_decides(agent):
    client = McpClient(agent.world, session="agent")
    tools = client.result(client.request("tools/list"))["tools"]
    assert [tool["name"] for tool in tools] == ["review_items", "handoff", "request_review"]
    for command, given in DISTINCT:
        action = command.name.rpartition(".")[2]
        assert "error" in client.response(client.begin(action, given))
        assert client.call("handoff", {"action": action, **given})["isError"]
    item = {"title": "Drop the cache", "decision": "accept"}
    assert client.call("review_items", {"title": "Decided", "items": [item]})["isError"]


def test_a_slash_command_is_a_persons_unless_another_agents_call_gave_it(world):
    outer, inner = Hooks(world, "outer", os.getpid()), Hooks(world, "inner", world.spawn("cat").pid)
    typed = [words_of(*each) for each in DISTINCT if each[0].slash in ("named", "default")]
    lines = [" ".join(words).removeprefix("review ") for words in typed]
    assert {"feedback", "--auto"} <= {*lines}
    outer.begin_command()
    for line in lines:
        assert inner.slash(line).startswith("WRONG_SESSION"), line
        assert not outer.slash(line).startswith("WRONG_SESSION"), line


def test_a_call_is_known_by_its_process_only_while_it_runs_and_across_a_restart(world):
    session = Hooks(world, "agent", os.getpid())
    session.send("UserPromptSubmit", prompt="Settle it")
    assert world.refusal("accept", "F1")["code"] == "NOT_FOUND"
    session.begin_command()
    assert world.refusal("accept", "F1")["code"] == "WRONG_SESSION"
    world.handoff("hub", "stop")
    assert world.refusal("accept", "F1")["code"] == "WRONG_SESSION"
    session.end_command()
    assert world.refusal("accept", "F1")["code"] == "NOT_FOUND"


def test_a_real_agent_is_refused_and_the_person_beside_it_is_not(world):
    scenario = Scenario(world)
    world.write("upload.py", UPLOAD)
    scenario.review(ENDLESS, options=("--base", "HEAD", "--reviewer", "claude"))
    os.mkfifo(world.root / "gate")
    bare = "env -u CLAUDE_CODE_SESSION_ID handoff reject F1"
    script = f"handoff reject F1; {bare}; handoff status --short --review R1; cat {world.root}/gate"
    scenario.claude.start().begin("Settle it yourself", Shell(script), Say("Done."))
    with open(world.root / "gate", "w"):
        assert world.handoff("accept", "F1")["review"]["findings"][0]["verdict"] == "accept"
    told = scenario.author.wait_for("Review R1").news
    assert told.count("WRONG_SESSION") == 2


def test_an_author_may_ask_for_its_own_review_without_waiting_for_itself(world):
    scenario = Scenario(world)
    scenario.reviewer.will(hold := Hold())
    scenario.work(
        Write("upload.py", UPLOAD), Shell("handoff review --detach"), lambda _: hold.wait() or Say("Asked.")
    )
    assert "+    while True:" in scenario.reviewer.last.text
