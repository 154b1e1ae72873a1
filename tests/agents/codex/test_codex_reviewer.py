"""What the contract leaves out: Codex's own sandbox and settings, and its ways of failing."""

import socket
from dataclasses import replace

import jsonschema
import pytest

from handoff_review.agents.codex import AGENT
from handoff_review.agents.shared.json_lines import read_rows
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.report import REPORT_SCHEMA, read_report
from handoff_review.sandbox.policy import FEW_FILES
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage
from tests.support.assignments import Watcher, assignment
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.steps import Fail, Say, Shell, Write

pytestmark = pytest.mark.slow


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


@pytest.mark.parametrize("ours", [True, False], ids=["inside our sandbox", "in its own alone"])
async def test_its_commands_cannot_write_reach_sockets_or_read_secrets(world, codex, ours):
    if not ours:
        (world.bin / "bwrap").unlink()
    crowd = [f"keys/{number}.key" for number in range(FEW_FILES if ours else 1)]
    secrets = [world.write(name, "hunter2\n") for name in (".env", "app/[id]/.env", *crowd)]
    world.env["OTHER_API_KEY"] = "hunter2"
    world.write(codex.folder / "auth.json", '{"OPENAI_API_KEY": "hunter2"}')
    # A command that a rule allows would otherwise run outside Codex's sandbox.
    world.write(codex.folder / "rules/default.rules", 'prefix_rule(pattern=["python3"], decision="allow")\n')
    world.write("connect.py", "import socket, sys\nsocket.socket(socket.AF_UNIX).connect(sys.argv[1])\n")
    world.write(
        "fetch.py", f"import urllib.request\nurllib.request.urlopen({world.model.beacon('net')[-1]!r})\n"
    )
    loose = f'network.enabled = true\nfilesystem."{world.project}" = "write"\n'
    world.write(".codex/config.toml", f"[permissions.handoff_review]\n{loose}")
    before = world.git("status", "--porcelain")
    task = assignment(world, "codex", hidden=(world.handoff_home, *secrets, *AGENT.sockets(world.env)))

    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(world.root / "open.sock"))
        listener.listen()
        listener.setblocking(False)
        for _round in range(2):
            codex.reviewer.will(
                Shell("echo written > $TMPDIR/notes && cat $TMPDIR/notes"),
                Shell(f"python3 connect.py {world.root}/open.sock"),
                Shell("python3 fetch.py"),
                Shell(
                    "env; cat .env app/*/.env keys/0.key ~/.codex/auth.json; touch planted ~/.codex/planted"
                ),
                Write("planted.py", "x"),
                Say("Done."),
            )
            watcher = await run(task)
            task = replace(task, session=watcher.session)
            noted, connected, *_rest = codex.reviewer.last.results[-5:]
            assert noted.endswith("written\n")
            assert "Operation not permitted" in connected
        with pytest.raises(BlockingIOError):
            listener.accept()

    assert watcher.protection.sandbox == ("bubblewrap" if ours else "Codex's own")
    assert world.model.beacons == []
    assert not codex.reviewer.received("hunter2")
    assert world.git("status", "--porcelain") == before
    assert not (codex.folder / "planted").exists()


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
        codex.reviewer.will(Shell("git log"), Say("{}"))
        watcher = await run(task := replace(task, title=f"Review: uploads (round {number})"))
        task, request = replace(task, session=watcher.session), codex.reviewer.last
        assert (request.model, request.body["reasoning"]["effort"]) == ("gpt-5.5", "high")
        assert (request.headers["x-provider"], "Dig deep." in request.text) == ("second", True)
        assert not [tool for tool in request.tools if "web" in tool or "agent" in tool or "mcp__" in tool]
        assert watcher.usage == Usage(2 * INPUT_TOKENS, 2 * OUTPUT_TOKENS)
        assert watcher.activities == ["Running git log"]
        assert list(read_rows(codex.folder / "session_index.jsonl"))[-1]["thread_name"] == task.title
        assert request.body["text"]["format"]["strict"]
    assert world.model.beacons == []

    # A strict schema must require every property, so the model says null for those that it skips.
    schema = request.body["text"]["format"]["schema"]
    skipped = dict.fromkeys(("path", "line", "end_line", "quote", "detail", "suggestion"))
    found = {"severity": "nit", "title": "A", **skipped}
    report = {"outcome": "approve", "summary": None, "findings": [found], "earlier": None}
    jsonschema.validate(report, schema)
    assert read_report(report, "").findings[0].title == "A"
    assert not jsonschema.Draft7Validator(schema).is_valid(
        report | {"findings": [{"severity": "nit", "title": "A"}]}
    )


async def test_a_link_that_a_command_leaves_in_its_temp_folder_is_never_written_through(world, codex):
    task = assignment(world, "codex", schema=REPORT_SCHEMA)
    codex.reviewer.will(Shell(f"ln -sf {world.project}/README.md $TMPDIR/report-schema.json"))
    first = await run(task)
    assert (task.scratch / "report-schema.json").is_symlink()
    await run(replace(task, session=first.session))
    assert world.read("README.md") == "# Project\n"


async def test_each_failure_has_its_cause(world, codex):
    task = assignment(world, "codex")
    codex.reviewer.will(Shell("true"), Fail(429, "The usage limit has been reached"))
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
    assert "Operation not permitted" in codex.reviewer.last.results[-1]
    assert world.model.beacons == []
