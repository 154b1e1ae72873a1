"""A reviewer's process never outlives its round, and its failures come with a cause."""

import asyncio
import sys

import pytest

from handoff_review.agents.shared.failures import explain
from handoff_review.agents.shared.process import confine, running
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.policy import Confinement
from tests.support.assignments import assignment

STUBBORN = "trap '' TERM; sleep 600 & echo {}; wait"


@pytest.fixture(params=["sandbox", "no sandbox"])
def either_way(request, world):
    if request.param == "no sandbox":
        (world.bin / ("bwrap" if sys.platform == "linux" else "sandbox-exec")).unlink()
    return world


async def shell(world, script):
    return running(await confine(assignment(world), "Shell", ["sh", "-c", script], Confinement()))


async def test_cancelling_ends_the_whole_tree(either_way):
    world, started = either_way, asyncio.Event()

    async def review():
        own_group = "python3 -c 'import os, time; os.setsid(); print({}, flush=True); time.sleep(600)'"
        async with await shell(world, f"trap '' TERM; {own_group} & wait") as process:
            async for _ in process.messages():
                started.set()

    task = asyncio.create_task(review())
    await started.wait()
    assert len(world.processes()) >= 2
    task.cancel()
    await asyncio.wait([task])

    world.wait_until(lambda: not world.processes(), "the tree to end", timeout=10)


def test_a_reviewer_dies_with_a_hub_that_was_killed(either_way):
    world = either_way
    hub = f"""
import asyncio, os, pathlib
from handoff_review.agents.interface import Assignment
from handoff_review.agents.shared.process import confine, running
from handoff_review.sandbox.policy import Confinement
async def main():
    here = pathlib.Path.cwd()
    work = Assignment("", "", None, workspace=here, scratch=here / "s", env=os.environ, hidden=())
    async with running(await confine(work, "Shell", ["sh", "-c", {STUBBORN!r}], Confinement())) as process:
        async for message in process.messages():
            print("running", flush=True)
asyncio.run(main())"""
    child = world.spawn(sys.executable, "-c", hub)
    assert child.stdout.readline() == "running\n"
    assert len(world.processes()) >= 3

    child.kill()

    world.wait_until(lambda: not world.processes(), "the tree to end", timeout=10)


async def test_long_lines_both_ways_and_noise_between_them(world):
    long = "é" * 3_000_000
    async with await shell(world, "echo Starting up; echo 5; cat; seq 100000 >&2; exit 3") as process:
        process.send(f'{{"text": "{long}"}}\n{{"cut": ', last=True)
        assert [message async for message in process.messages()] == [{"text": long}]
        assert await process.finish() == 3
        assert "99999\n100000" in process.stderr_tail
        assert len(process.stderr_tail) <= 4096


async def test_the_output_ends_with_the_agent_even_if_its_child_holds_it_open(either_way):
    async with await shell(either_way, "sleep 600 & echo {}; echo Please log in; exit 1") as process:
        assert [message async for message in process.messages()] == [{}]
        assert await process.exit_reason() == "Please log in"
    either_way.wait_until(lambda: not either_way.processes(), "its child to end")


async def test_a_relative_entry_on_path_lets_the_workspace_name_no_program(world):
    world.write("tools/git", "#!/bin/sh\necho planted\n").chmod(0o755)
    world.env["PATH"] = f"tools::{world.bin}"
    async with await shell(world, "git --version") as process:
        assert (await process.stdout.read()).startswith(b"git version")


async def test_a_missing_program_is_named(world):
    with pytest.raises(Refusal, match="`nowhere` isn't on PATH") as refused:
        await confine(assignment(world), "Nowhere", ["nowhere"], Confinement())
    assert refused.value.code is Code.NO_AGENT


@pytest.mark.parametrize(
    ("said", "code", "cause"),
    [
        ("Not logged in · Please run /login", Code.NO_AGENT, "isn't logged in"),
        ("unexpected status 401 from the server", Code.NO_AGENT, "isn't logged in"),
        ("API key not valid.", Code.NO_AGENT, "isn't logged in"),
        ("Credit balance is too low", Code.REVIEW_FAILED, "out of quota"),
        ("You've hit your weekly limit", Code.REVIEW_FAILED, "out of quota"),
        ("RESOURCE_EXHAUSTED", Code.REVIEW_FAILED, "out of quota"),
        ("Your access token could not be refreshed.", Code.NO_AGENT, "isn't logged in"),
        ("ENOENT: open '/srv/billing/login/quota.py'", Code.REVIEW_FAILED, "failed: ENOENT"),
        ("Can't parse billing.py", Code.REVIEW_FAILED, "failed: Can't"),
        ('{"url":"https://a.test/v1","code":429}', Code.REVIEW_FAILED, "out of quota"),
        ("TypeError at index.js:401:429", Code.REVIEW_FAILED, "failed: TypeError"),
        ("", Code.REVIEW_FAILED, "no reason"),
    ],
)
def test_an_agents_words_become_a_cause(said, code, cause):
    refusal = explain("Agent", said, login="agent login")
    assert (refusal.code, cause in refusal.message) == (code, True)
    assert ("agent login" in refusal.next_step) == (code is Code.NO_AGENT)


def test_a_clouds_expired_login_names_the_clouds_command():
    said = "Token is expired. To refresh this SSO session run 'aws sso login' with the corresponding profile."
    assert "`aws sso login`" in explain("Agent", said, login="agent login").next_step
