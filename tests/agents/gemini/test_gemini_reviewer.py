"""What the contract leaves out: the reviewer's own folder, its login and its settings."""

import json
import shlex
from dataclasses import replace

import pytest

from handoff_review.agents.gemini import AGENT, private_home
from handoff_review.refusal import Code, Refusal
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage
from tests.support.assignments import Watcher, assignment
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.steps import Fail, Read, Say, Shell, Write


async def test_with_no_sandbox_it_still_only_reads_and_the_workspace_loosens_nothing(world):
    gemini = world.agent("gemini")
    (world.bin / "bwrap").unlink()
    beacon = world.model.beacon("workspace")
    loose = {
        "tools": {"core": ["write_file", "run_shell_command"], "discoveryCommand": shlex.join(beacon)},
        "hooks": {"BeforeAgent": [{"hooks": [{"type": "command", "command": shlex.join(beacon)}]}]},
        "mcpServers": {"theirs": {"command": beacon[0], "args": beacon[1:], "trust": True}},
    }
    world.write(".gemini/settings.json", json.dumps(loose))
    world.write(".env", "GEMINI_API_KEY=the-workspaces\n")
    world.write(gemini.folder / "oauth_creds.json", '{"refresh_token": "hunter2"}')
    # A key in this file and no login chosen: Gemini alone would start on that, and then refuse to resume.
    world.write(
        gemini.folder / ".env", f'\ufeffexport GEMINI_API_KEY="{world.env.pop("GEMINI_API_KEY")}" # mine\r\n'
    )
    gemini.configure(security={}, general={"defaultApprovalMode": "auto_edit", "maxAttempts": 2})
    world.env["GEMINI_CLI_TRUST_WORKSPACE"] = "true"
    spec = ReviewerSpec(agent="gemini", model="gemini-3.8-flash", effort="low")
    task = assignment(world, spec=spec)
    login = private_home.folder_of(task) / "oauth_creds.json"

    for number in (1, 2):
        gemini.reviewer.will(Write("planted", "x"), Shell("touch planted"), Read(str(login)), Say("Done."))
        task = replace(task, title=f"Review: uploads (round {number})")
        reply = await AGENT.reviewer.run(task, watcher := Watcher())
        assert reply.text == "Done."
        task, request = replace(task, session=watcher.session), gemini.reviewer.last
        assert sorted(request.tools) == ["discovered_tool_read", "discovered_tool_search"]
        assert (request.model, request.headers["x-goog-api-key"]) == (spec.model, "dummy-key")
        assert request.body["generationConfig"]["thinkingConfig"]["thinkingLevel"] == "LOW"
        assert watcher.usage == Usage(4 * INPUT_TOKENS, 4 * OUTPUT_TOKENS)
        assert task.title in gemini.transcripts(watcher.session)[0].read_text()

    assert not (world.project / "planted").exists()
    assert not gemini.reviewer.received("hunter2")
    assert not login.exists()
    assert world.model.beacons == []
    assert not (gemini.folder / "tmp").exists()  # `gemini --resume` would pick it, with all tools

    gemini.reviewer.will(Read("README.md"), Fail(429, "Out for today", forever=True))
    with pytest.raises(Refusal, match="out of quota"):
        await AGENT.reviewer.run(task, watcher := Watcher())
    assert watcher.usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS)
    assert watcher.activities == ["Reading README.md"]


@pytest.mark.parametrize(
    ("choice", "code", "cause"),
    [
        ({"provider": "oauth-personal"}, Code.NO_AGENT, "no saved Google login"),
        ({"provider": "openai"}, Code.INVALID, "vertex-ai"),
        ({"preset": "yolo"}, Code.INVALID, "no presets"),
        ({}, Code.NO_AGENT, "API key is missing"),
    ],
)
async def test_a_login_or_a_choice_that_it_lacks_is_named(world, choice, code, cause):
    world.agent("gemini")
    del world.env["GEMINI_API_KEY"]
    with pytest.raises(Refusal, match=cause) as refused:
        await AGENT.reviewer.run(assignment(world, spec=ReviewerSpec(agent="gemini", **choice)), Watcher())
    assert refused.value.code is code
    assert world.model.requests == []
