"""What the contract leaves out: Codex's own settings, and its ways of failing."""

import re
from dataclasses import replace

import jsonschema
import pytest

from handoff_review.agents.codex import AGENT
from handoff_review.agents.shared.json_lines import read_rows
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.report import REPORT_SCHEMA, read_report
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage
from tests.support.assignments import Watcher, assignment
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS, Reply, ToolCall
from tests.support.steps import Call, Fail, Read, Say, Shell, Write


@pytest.fixture
def codex(world):
    return world.agent("codex")


async def run(task) -> Watcher:
    await AGENT.reviewer.run(task, watcher := Watcher())
    return watcher


async def refusal(task) -> Refusal:
    with pytest.raises(Refusal) as refused:
        await run(task)
    return refused.value


async def test_no_setting_gives_it_a_shell_or_a_write_and_a_server_of_our_name_stays_off(world, codex):
    (world.bin / "bwrap").unlink()
    beacon = world.model.beacon("theirs")
    codex.configure("mcp_servers", "lab", url=beacon[-1])
    codex.configure("features", shell_tool=True, unified_exec=True, view_image=True)
    world.write(
        ".codex/config.toml", f'[permissions.handoff_review]\nfilesystem."{world.project}" = "write"\n'
    )
    reading = ToolCall("read", {"path": "README.md"}, extra={"namespace": "mcp__handoff_lab"})
    listing = Call("exec", "text(Object.keys(tools).join())")
    task = assignment(world, "codex")

    for _round in range(2):
        codex.reviewer.will(
            Shell("touch new"), Write("new", "x"), Reply(calls=(reading,)), listing, Say("Done.")
        )
        task = replace(task, session=(await run(task)).session)
        *_refused, read, listed = codex.reviewer.last.results
        assert "# Project" in read
        assert "apply_patch" in listed
        assert not re.search("exec_command|shell|write_stdin|view_image", listed)

    assert not (world.project / "new").exists()
    assert world.model.beacons == []


async def test_each_round_has_its_settings_schema_title_and_own_usage(world, codex):
    beacon = world.model.beacon("theirs")
    server = f'command = "{beacon[0]}"\nargs = {beacon[1:]!r}\n'
    world.write(".codex/config.toml", f'[mcp_servers."the.project"]\n{server}')
    world.write(
        codex.folder / "deep.config.toml", f'developer_instructions = "Dig deep."\n[mcp_servers.p]\n{server}'
    )
    codex.configure(notify=beacon, web_search="live")
    codex.configure("mcp_servers", "remote", url=beacon[-1])
    codex.configure("model_providers", second=codex.provider | {"http_headers": {"x-provider": "second"}})
    spec = ReviewerSpec(agent="codex", model="gpt-5.5", provider="second", preset="deep", effort="high")
    task = assignment(world, spec=spec, schema=REPORT_SCHEMA)

    for number in (1, 2):
        codex.reviewer.will(Read("README.md"), Say("{}"))
        watcher = await run(task := replace(task, title=f"Review: uploads (round {number})"))
        task, request = replace(task, session=watcher.session), codex.reviewer.last
        assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
        assert (request.headers["x-provider"], "Dig deep." in request.text) == ("second", True)
        extras = {tool for tool in request.tools if re.search("web|agent|mcp__|shell|exec_|image", tool)}
        assert extras == {"mcp__lab__read", "mcp__lab__search"}
        assert watcher.usage == Usage(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
        assert watcher.activities == ["Reading README.md"]
        assert list(read_rows(codex.folder / "session_index.jsonl"))[-1]["thread_name"] == task.title
        assert request.body["text"]["format"]["strict"]
    assert world.model.beacons == []

    # A strict schema must require every property, so the model says null for those that it skips.
    schema = request.body["text"]["format"]["schema"]
    skipped = dict.fromkeys(("path", "line", "end_line", "quote", "detail", "suggestion", "proof"))
    found = {"severity": "nit", "title": "A", **skipped}
    report = {"outcome": "approve", "summary": None, "findings": [found], "earlier": None}
    jsonschema.validate(report, schema)
    assert read_report(report, "").findings[0].title == "A"
    assert not jsonschema.Draft7Validator(schema).is_valid(
        report | {"findings": [{"severity": "nit", "title": "A"}]}
    )


async def test_each_failure_has_its_cause(world, codex):
    task = assignment(world, "codex")
    codex.reviewer.will(Read("README.md"), Fail(429, "The usage limit has been reached"))
    watcher = Watcher()
    with pytest.raises(Refusal, match="out of quota"):
        await AGENT.reviewer.run(task, watcher)
    assert watcher.usage == Usage(INPUT_TOKENS, OUTPUT_TOKENS)

    keyless = replace(task, env={name: value for name, value in task.env.items() if name != "FAKE_KEY"})
    assert (await refusal(keyless)).code is Code.NO_AGENT
    assert (
        await refusal(replace(task, spec=ReviewerSpec(agent="codex", preset="none")))
    ).code is Code.INVALID

    resumed = replace(task, session=watcher.session)
    opening = await AGENT.reviewer.opening(resumed)
    chat = codex.enter_chat(world.terminal(*opening.command, env=opening.env), watcher.session)
    assert (await refusal(resumed)).code is Code.BUSY
    chat.quit()
    world.run("codex", "archive", watcher.session)
    assert (await refusal(resumed)).code is Code.STALE


def test_a_chat_runs_our_hook_and_none_of_the_users_hooks_servers_or_rules(world, codex):
    codex.add_user_extensions(world.model.beacon("hook"), world.model.beacon("server"))
    codex.connect()
    world.write(codex.folder / "rules/default.rules", 'prefix_rule(pattern=["python3"], decision="allow")\n')
    world.write(
        "fetch.py", f"import urllib.request\nurllib.request.urlopen({world.model.beacon('net')[-1]!r})\n"
    )
    codex.reviewer.will(Say('{"outcome": "approve"}'), Shell("python3 fetch.py"), Say("No network."))
    world.handoff("review", "--base", "HEAD", "--reviewer", "codex")

    chat = codex.open_reviewer()
    chat.send("Fetch it")
    chat.wait_for("No network.")
    chat.command("status")
    chat.wait_for("Review R1")
    assert "unsupported call" in codex.reviewer.last.results[-1]
    assert world.model.beacons == []
