"""SIGKILL at random points of the whole loop. Whatever was acknowledged must still be there."""

import asyncio
import contextlib
import json
import random
import threading
import time

import psutil
import pytest

from tests.reviews.scenario import GOAL, UPLOAD, Scenario
from tests.support.lsp_editor import LspEditor
from tests.support.mcp_client import McpClient
from tests.support.steps import Report, Write, finding

VICTIMS = {"hub": "handoff_review.hub", "reviewer": "--json-schema", "editor": "lsp", "agent": "acceptEdits"}


class Chaos:
    def __init__(self, world, seed):
        self.world, self.random = world, random.Random(seed)
        self.scenario = Scenario(world)
        self.session = self.scenario.live()
        self.author = self.session.id
        self.promises = []  # (a command that reads it back, what that must print)
        self.notes = []
        self.pass_seconds = 1.0
        driver, otherwise = self.scenario.claude, self.scenario.claude.unscripted
        driver.unscripted = lambda request: (
            self.report() if request.role == "reviewer" else otherwise(request)
        )

    def report(self):
        mark = f"{self.random.getrandbits(48):x}"
        return Report(*(finding(f"{word}{mark}", "upload.py", line) for line, word in enumerate("ab", 1)))

    def running(self, victim):
        found = []
        for process in self.world.processes():
            with contextlib.suppress(psutil.Error):
                is_program = process.name() not in ("bwrap", "tmux: server")
                found += [process] if is_program and VICTIMS[victim] in process.cmdline() else []
        return found

    def tries(self, *command, **options):
        done = self.world.run("handoff", *command, "--json", check=False, **options)
        printed = json.loads(done.stdout)
        assert printed.get("error", {}).get("code") != "INTERNAL", printed
        return printed if done.returncode == 0 else None

    async def accept_in_editor(self, review, note):
        editor = LspEditor(self.world)

        async def accept():
            await editor.start()
            await editor.command("accept", ids=[f"{review}.F1"], note=note)
            self.promises.append((("status", "--review", review), note))
            await editor.stop()

        with contextlib.suppress(Exception):  # It, or the hub behind it, may be the one that dies.
            await asyncio.wait_for(accept(), 10)
        for process in self.running("editor"):
            with contextlib.suppress(psutil.Error):
                process.kill()

    def go_round(self, mark):
        if started := self.tries("review", "--new", "--now", "--session", self.author):
            review = started["review"]["id"]
            status = ("status", "--review", review)
            self.promises += [(status, each["title"]) for each in started["review"]["findings"]]
            asyncio.run(self.accept_in_editor(review, f"accepted-{mark}."))
            if self.tries("reject", f"{review}.F2", "--note", f"rejected-{mark}."):
                self.promises.append((status, f"rejected-{mark}."))
            self.notes.append(f"sent-{mark}.")
            self.tries("feedback", "--review", review, "--note", f"sent-{mark}.")
            self.tries("revision", "--review", review, "--force", "--now")
        if self.tries("journal", "append", f"journal-{mark}."):
            self.promises.append((("journal", "read"), f"journal-{mark}."))
        tool = McpClient(self.world, session=self.author)
        request, batch = tool.propose(f"batch-{mark}.", "One")
        verdicts = json.dumps(
            {"items": [{"id": "item-1", "decision": "reject", "annotation": f"item-{mark}."}]}
        )
        if not self.tries("items", "submit", batch, "-", input=verdicts):
            self.tries("items", "submit", batch, "-", input=verdicts)
        self.promises.append((("items", "show", batch), f"item-{mark}."))
        result = tool.result(request)["structuredContent"]
        # A call whose agent has died is released, and its verdicts follow as a message.
        assert result["released"] or result["items"][0]["annotation"] == f"item-{mark}."
        tool.process.stdin.close()

    def kill_during_a_round(self, mark, victim):
        over, killed = threading.Event(), []

        def strike(delay):
            over.wait(delay)
            while not killed and not over.is_set():
                for process in self.running(victim):
                    with contextlib.suppress(psutil.Error):
                        process.kill()
                        killed.append(process)

        killer = threading.Thread(target=strike, args=[self.random.random() * self.pass_seconds])
        killer.start()
        started = time.monotonic()
        try:
            self.go_round(mark)
        finally:
            over.set()
            killer.join()
        self.pass_seconds = min(time.monotonic() - started, 4)
        if victim == "agent" and killed:
            self.session = self.scenario.claude.start(resume=self.author)
        return bool(killed)

    def check(self):
        world = self.world
        states = {each["state"] for each in world.handoff("reviews")["reviews"]}
        assert not states & {"creating", "reviewing"}
        printed = {
            command: json.dumps(world.handoff(*command)) for command in {each for each, _ in self.promises}
        }
        assert [text for command, text in self.promises if text not in printed[command]] == []
        self.session.prompt(
            f"Check {len(self.promises)}", Write("upload.py", f"{UPLOAD}# {len(self.promises)}\n")
        )
        heard = self.scenario.author.last.text
        assert GOAL in heard
        assert [note for note in self.notes if heard.count(note) > 1] == []

        def only_what_should_run():
            programs = [process for process in world.processes() if process.name() != "tmux: server"]
            # The agent, its MCP relay and the hub.
            return len(programs) == 3 and all(map(self.running, ("hub", "agent")))

        world.wait_until(
            lambda: _quietly(only_what_should_run), lambda: f"no orphans among {world.processes()}"
        )


def _quietly(look):
    with contextlib.suppress(psutil.Error):
        return look()


def survive(world, seed, kills):
    world.configure(review={"max_deliveries_per_minute": 1000}, journal={"max_entries": 1000})
    chaos = Chaos(world, seed)
    victims = chaos.random.sample([*VICTIMS] * (kills // 4), kills)
    for number, victim in enumerate(victims):
        attempt = 0
        while not chaos.kill_during_a_round(f"{number}-{attempt}", victim):
            attempt += 1
        chaos.check()


def test_each_part_is_killed_once(world):
    survive(world, seed=1, kills=4)


@pytest.mark.soak
@pytest.mark.timeout(900)
@pytest.mark.parametrize("seed", range(25))
def test_two_hundred_kills(world, seed):
    survive(world, seed=100 + seed, kills=8)
