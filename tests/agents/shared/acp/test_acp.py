"""An agent named in config with `acp`. OpenCode stands in for it, with every tool it has."""

import asyncio

import pytest

from handoff_review.agents.shared.acp.reviewer import AcpReviewer
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from tests.support.assignments import Watcher, assignment
from tests.support.dialect import INPUT_TOKENS, OUTPUT_TOKENS
from tests.support.steps import Hold, Read, Say, Shell, Write

OWN_FOLDERS = ["~/.local", "~/.cache", "~/.config/opencode"]


def named(**fields):
    return ReviewerSpec(**{"acp": ["opencode", "acp"], "writable": OWN_FOLDERS} | fields)


async def refusal_of(world, **fields):
    with pytest.raises(Refusal) as refused:
        await AcpReviewer().run(assignment(world, **fields), Watcher())
    return refused.value


async def test_it_changes_nothing_is_granted_nothing_and_remembers_its_rounds(world):
    agent = world.agent("opencode")
    agent.configure(permission={"bash": {"*": "allow", "echo asked*": "ask"}})
    world.commit({"a.py": "the first line\n"})
    agent.reviewer.will(Read("a.py"), Write("a.py", "ruined"), Shell("touch new.txt"), Say("First round"))
    first = Watcher()

    reply = await AcpReviewer().run(assignment(world, spec=named(model="scripted/second-model")), first)

    assert reply.text == "First round"
    assert world.git("status", "--porcelain") == ""
    read, written, touched = agent.reviewer.last.results
    assert "the first line" in read
    assert "success" not in written
    assert "Read-only file system" in touched
    assert agent.reviewer.last.model == "second-model"
    assert first.protection == Protection(tools_limited=False, sandbox="bubblewrap", shell=True)
    assert "Reading a.py" in first.activities
    assert first.usage.tokens > 0
    assert first.usage.dollars == pytest.approx(4 * (INPUT_TOKENS + OUTPUT_TOKENS) / 1e6)
    assert not world.processes()

    agent.reviewer.will(Shell("echo asked-$((6 * 7))"))
    await AcpReviewer().run(assignment(world, spec=named(), session=first.session), Watcher())
    agent.reviewer.will(hold := Hold())
    third = asyncio.create_task(
        AcpReviewer().run(assignment(world, spec=named(), session=first.session), Watcher())
    )
    await asyncio.to_thread(hold.wait)
    third.cancel()
    with pytest.raises(asyncio.CancelledError):
        await third

    assert "First round" in agent.reviewer.last.text
    assert "rejected" in agent.reviewer.last.results[-1]
    assert "asked-42" not in agent.reviewer.last.text
    assert not world.processes()


async def test_a_lost_session_is_stale_and_an_unknown_model_is_named(world):
    agent = world.agent("opencode")

    assert (await refusal_of(world, spec=named(), session="ses_gone")).code is Code.STALE
    forgetful = ["sh", "-c", "opencode acp | sed -u 's/resume/other/; s/loadSession/other/'"]
    assert (await refusal_of(world, spec=named(acp=forgetful), session="ses_any")).code is Code.STALE
    refusal = await refusal_of(world, spec=named(model="scripted/no-such-model"))

    assert refusal.code is Code.INVALID
    assert "no-such-model" in refusal.message
    assert not agent.reviewer.requests


async def test_without_a_sandbox_it_runs_only_when_the_person_allowed_that(world):
    agent = world.agent("opencode")
    (world.bin / "bwrap").unlink()

    assert (await refusal_of(world, spec=named())).code is Code.NO_SANDBOX
    assert not agent.reviewer.requests
    await AcpReviewer().run(assignment(world, spec=named(), read_only=False), watcher := Watcher())

    assert watcher.protection.sandbox is None


@pytest.mark.parametrize(
    ("fields", "code", "words"),
    [
        ({"acp": ["no-such-agent"]}, Code.NO_AGENT, "no-such-agent"),
        ({"acp": ["sh", "-c", "echo 'bad flag' >&2; exit 3"]}, Code.REVIEW_FAILED, "bad flag"),
        ({"acp": ["./agent"]}, Code.INVALID, "./agent"),
        ({"writable": ["src"]}, Code.INVALID, "src"),
    ],
)
async def test_a_program_that_cannot_serve_gives_the_cause(world, fields, code, words):
    refusal = await refusal_of(world, spec=named(**fields))

    assert refusal.code is code
    assert words in refusal.message
