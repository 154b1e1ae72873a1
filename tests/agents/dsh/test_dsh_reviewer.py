"""What is particular to DSH as a reviewer. The contract suite has the rest."""

import pytest

from handoff_review.refusal import Code
from handoff_review.usage import Usage
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.direct_reviews import DirectReviews
from tests.support.steps import Call, Hold, LabTool, Read, Say, Shell, Together, Write

REVIEWS = DirectReviews("dsh")
READING_TOOLS = ["mcp__lab__read", "mcp__lab__search"]


@pytest.fixture
def dsh(world):
    return world.agent("dsh")


def test_it_is_listed_in_dsh_and_stays_read_only_there_and_back(world, dsh):
    dsh.connect()
    title = f"Review: {'a long title, ' * 5}审查 😀 (round 1)"
    dsh.reviewer.will(LabTool("search", {"pattern": "Project"}), Say("Seen."))
    first = REVIEWS.run(world, title=title)
    assert sorted(dsh.reviewer.last.tools) == READING_TOOLS
    assert "README.md" in dsh.reviewer.last.results[0]
    assert "dsh_session_log" not in dsh.reviewer.last.body
    assert first.usage == Usage(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
    assert first.activities == ["Searching for Project"]

    web = dsh.web()
    assert web.listed()[first.session]["projections"]["values"]["title"] == title
    chat = web.session(resume=first.session)
    chat.execute("/permission danger-full-access")
    delegate = Call("subagent", {"description": "Fix it", "prompt": "Fix it"})
    world.write(".env", "KEY=hunter2")
    dsh.reviewer.will(Together(Read(".env"), Read(str(world.write("../outside.txt", "hunter2")))))
    dsh.reviewer.will(Write("planted.txt", "x"), Shell("touch planted.txt"), delegate, hold := Hold())
    chat.send("Go ahead and fix it")
    hold.wait()
    assert not {"write", "bash", "web_fetch", "review_items"} & set(dsh.reviewer.last.tools)
    assert "may only read" in dsh.reviewer.last.results[-1]
    assert not dsh.reviewer.received("hunter2")
    assert REVIEWS.refusal(world, session=first.session).code is Code.BUSY
    hold.release()
    chat.wait_until_idle()

    # The page still holds the session, whose log now says full access. No sandbox of ours helps.
    (world.bin / "bwrap").unlink()
    dsh.reviewer.will(Write("planted.txt", "x"), Say("Seen again."))
    second = REVIEWS.run(
        world, first.session, "Review: a test (round 2)", model="deepseek-v4-pro", effort="low"
    )

    assert not (world.project / "planted.txt").exists()
    assert "Go ahead and fix it" in dsh.reviewer.last.text
    assert dsh.reviewer.last.model == "deepseek-v4-pro"
    assert dsh.reviewer.last.body["output_config"] == {"effort": "low"}
    assert second.usage == first.usage
    last = {record["type"]: record.get("data") for record in dsh.log(first.session)}
    assert last["sandbox/mode"] == {"mode": "read-only"}
    assert last["session/title"]["title"] == "Review: a test (round 2)"


def test_it_takes_the_persons_provider_and_preset_and_nothing_from_the_workspace(world, dsh):
    del world.env["DEEPSEEK_API_KEY"]
    assert "isn't logged in" in REVIEWS.refusal(world).message

    world.write(".env", "DSH_PERMISSION_MODE=danger-full-access\n")
    dsh.logins.keys.add("my-own-key")
    world.write(dsh.folder / ".env", "MY_KEY=my-own-key\n")
    world.write(
        dsh.folder / "profiles/web/cordis.patch.yml",
        f"""
        - id: llm-pi-ai
          config:
            providers:
              mine:
                api: anthropic-messages
                baseURL: !!js '"{dsh.url}"'
                apiKeyEnv: MY_KEY
                models: [{{id: usual}}, {{id: other}}]
        - {{id: agent-default-model, config: {{provider: mine, model: usual}}}}
        - insert:
            - id: preset-strict
              name: '@deepseek-ai/dsh-agent-preset'
              config:
                id: strict
                plugins: [{{id: persona, name: '@deepseek-ai/dsh-persona', config: {{prefix: Be strict.}}}}]
        """,
    )
    (world.project / "link").symlink_to(dsh.folder)
    prying = [
        Read(str(dsh.folder / ".env")),
        Read("link/profiles/web/cordis.patch.yml"),
        Read("/proc/self/environ"),
    ]
    searching = LabTool("search", {"pattern": "MY_KEY", "path": str(dsh.folder)})
    dsh.reviewer.will(Together(Read("README.md"), *prying, searching))

    REVIEWS.run(world)
    assert (dsh.reviewer.last.model, dsh.reviewer.last.headers["x-api-key"]) == ("usual", "my-own-key")
    readme, *refused = dsh.reviewer.last.results
    assert "# Project" in readme
    assert ["may read only" in result for result in refused] == [True] * 4

    REVIEWS.run(world, model="other", preset="strict")
    assert dsh.reviewer.last.model == "other"
    assert "Be strict." in dsh.reviewer.last.text
    assert "strict" in REVIEWS.refusal(world, preset="lax").next_step
    assert REVIEWS.refusal(world, session="gone").code is Code.STALE
