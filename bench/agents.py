"""What we add to a reviewer's start, and how soon feedback wakes an author. Real agents, a scripted model."""

import statistics
import time
from collections.abc import Callable, Iterator

from bench.harness import Figure, versus
from tests.reviews.workflow.flow import turn
from tests.support import drivers
from tests.support.hooked_session import HookedSession
from tests.support.model import Script
from tests.support.steps import Report, Say, Write, finding
from tests.support.world import World

RUNS = 5
FILES = {f"src/part_{number // 50}/file_{number}.py": f"value = {number}\n" * 40 for number in range(1000)}
WORK = [Write(f"new_{number}.py", f"line = {number}\n" * 100) for number in range(5)]


def measure() -> Iterator[Figure]:
    what = "`handoff review` to the start of the reviewer's program in our sandbox"
    yield Figure(what, _our_share(secrets=0), "ms", at_most=150)
    for secrets, at_most in ((2_400, 300), (24_000, 2000)):
        what = f"the same, with {secrets:,} secret files to hide"
        yield Figure(what, _our_share(secrets), "ms", at_most=at_most)
    for name in drivers.names():
        yield _reviewers_start(name)
        if drivers.load(name).wakes:
            yield _waking(name)


def _until_request(script: Script, act: Callable[[], object]) -> float:
    seen, start = len(script.requests), time.monotonic()
    act()
    return World.wait_until(lambda: script.requests[seen:], "a model request")[0].at - start


def _our_share(secrets: int) -> float:
    """The figures for each agent also hold what its own sandbox and settings cost it as a reviewer."""
    with World() as world:
        world.commit(FILES)
        for number in range(secrets):
            world.write(f"fixtures/case_{number // 4}/{number}.key", "")
        world.agent("claude")
        # A real author's own program would be the reviewer, and not the stand-in below.
        turn(HookedSession(world), {each.path: each.content for each in WORK})
        mark = world.folder("home/.claude/projects") / "started"
        (world.bin / "claude").unlink()
        world.write(world.bin / "claude", f"#!/bin/sh\n[ $1 = --version ] || echo >{mark}\n").chmod(0o755)
        times = []
        for _ in range(RUNS + 1):
            start = time.time()
            world.refusal("review", "--new", "--since", "start")
            times.append(mark.stat().st_mtime - start)
            assert times[-1] > 0
    return statistics.median(times[1:]) * 1000


def _reviewers_start(name: str) -> Figure:
    with World() as world, World() as bare:
        for each in (world, bare):
            each.commit(FILES)
        agent, alone = world.agent(name), bare.agent(name)
        world.agent("claude", connect=True).run("Add five files", *WORK)
        command = ("review", "--new", "--since", "start", "--reviewer", name)
        ours, theirs = [], []
        for _ in range(RUNS + 1):
            agent.reviewer.will(Report())
            ours.append(_until_request(agent.reviewer, lambda: world.handoff(*command)))
            theirs.append(_until_request(alone.author, lambda: alone.run("Say hello", Say("Hello."))))
    with_us, without = statistics.median(ours[1:]), statistics.median(theirs[1:])
    what = f"{name}: `handoff review` to the first model request, less the agent's own headless start"
    return Figure(what, (with_us - without) * 1000, "ms", at_most=150, detail=versus(with_us, without))


def _waking(name: str) -> Figure:
    with World() as world:
        world.commit(FILES)
        world.configure(review={"max_deliveries_per_minute": 100})
        world.agent("claude").reviewer.will(Report(finding("Too many lines", "new_0.py", 1)))
        author = world.agent(name, connect=True)
        session = author.start()
        session.prompt("Add five files", *WORK)
        world.handoff("review", "--reviewer", "claude")
        times = []
        for _ in range(RUNS + 1):
            world.wait_for_session(session.id, state="idle")
            session.wait_until_idle()
            times.append(_until_request(author.author, lambda: world.handoff("feedback", "--resend")))
    what = f"{name}: `handoff feedback` to an idle author's model request"
    return Figure(what, statistics.median(times[1:]) * 1000, "ms", at_most=300)
