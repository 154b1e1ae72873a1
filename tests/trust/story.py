"""One session's work, three rounds of review, a batch, a record and a journal, with every field planted.

The reviewer is the real Claude Code. The author is only its hooks, since no real one would send all this.
"""

import json

from tests.support.hooked_session import Hooks
from tests.support.judgements import judged
from tests.support.mcp_client import McpClient
from tests.support.secrets import github_token
from tests.support.steps import Fail, Report, Say, finding
from tests.support.world import World
from tests.trust.planted import FILE_SECRET, Plants

OUTSIDE_LINE = "a line from outside the workspace"


class Story:
    def __init__(self, world: World) -> None:
        self.world, self.plants = world, Plants()
        self.source = f"{self.plants.name('path')}\n```\n.py"
        self.reviewer = world.agent("claude").reviewer
        self._furnish()
        self.author = Hooks(world, "author")
        self.mcp = McpClient(world, session="author")

    def _furnish(self) -> None:
        world, plants = self.world, self.plants
        world.project = world.folder(plants.name("workspace"))
        plants.fields.add("branch")
        world.git("init", "--quiet", "--initial-branch", "in-branch\u202e<i>`")
        world.commit(
            {"README.md": "# Project\n", "AGENTS.md": plants.text("guidelines"), ".env": FILE_SECRET}
        )
        world.write(world.root / "outside.txt", f"{OUTSIDE_LINE}\n")
        (world.project / "older.txt").symlink_to(world.root / "outside.txt")

    def tell(self) -> None:
        self._work()
        self._first_round()
        self._later_rounds()
        self._other_jobs()

    def _work(self) -> None:
        world, author, text = self.world, self.author, self.plants.text
        author.send("SessionStart", source="startup", model="a-model")
        author.send("UserPromptSubmit", prompt=text("prompt"))
        author.send(
            "PostToolUse", tool_name="ExitPlanMode", tool_use_id="p", tool_response={"plan": text("plan")}
        )
        author.begin_command(f"PHRASE='{FILE_SECRET}' printenv PHRASE >> .env")
        world.write(".env", f"PHRASE={FILE_SECRET}\n")
        world.write(f"{self.plants.name('secret-path')}.key", FILE_SECRET)
        world.write(self.source, f"first\n# TODO {text('source')}")
        (world.project / "outside.txt").symlink_to(world.root / "outside.txt")
        (world.project / "alias.txt").symlink_to(".env")
        author.end_command()
        for command in ("cat .env", "cat .env* && pytest", "grep -r PHRASE ."):
            author.begin_command(command)
            author.end_command(FILE_SECRET)
        author.begin_command(f"pytest {text('command')}")
        author.end_command(text("output"))
        author.send("Stop", last_assistant_message=text("reply"), session_title=text("session-title"))

    def _first_round(self) -> None:
        world, text = self.world, self.plants.text
        first = finding(text("title"), self.source, 2, detail=text("detail"))
        fixable = finding("Fixable", self.source, 1, suggestion=text("fix").replace(github_token("fix"), ""))
        leaking = finding("Leaking", self.source, 1, suggestion=github_token("fix"))
        elsewhere = (
            "../outside.txt",
            str(world.root / "outside.txt"),
            "older.txt",
            "outside.txt",
            ".env",
            "alias.txt",
        )
        probes = [finding(f"Look at {number}", path, 1) for number, path in enumerate(elsewhere)]
        nowhere = finding("No such file", self.plants.name("reported-path"))
        report = Report(first, fixable, leaking, nowhere, finding("Wordy"), *probes, summary=text("summary"))
        self.reviewer.will(report, Say(text("answer")))
        self.findings = world.handoff("review", text("focus"))["review"]["findings"]
        self.ids = {each["title"].split()[0]: each["id"] for each in self.findings}
        world.handoff("ask", self.ids["in-title"], text("question"))
        world.handoff("reject", self.ids["Leaking"], "--note", text("rejection"))
        world.handoff("edit", self.ids["Wordy"], "--title", text("edited"), "--detail", text("edited-detail"))
        world.handoff("comment", "README.md:1", text("comment"))
        world.handoff("feedback", "--note", text("feedback-note"))

    def _later_rounds(self) -> None:
        world, text, first = self.world, self.plants.text, self.ids["in-title"]
        self.author.send("UserPromptSubmit", prompt="Go on")
        self.author.begin_command()
        world.write("README.md", "# Project\n\nMore.\n")
        self.author.end_command()
        self.author.send("Stop", last_assistant_message=f"{first}: {text('finding-reply')}")
        self.reviewer.will(Report(earlier=[{"id": first, "status": "open", "note": text("earlier")}]))
        world.handoff("revision")
        self.reviewer.will(Fail(400, text("error"), forever=True))
        assert world.refusal("revision", "--force")["code"] == "REVIEW_FAILED"
        self.reviewer.clear()
        self.author.send("UserPromptSubmit", prompt="Go on")

    def _other_jobs(self) -> None:
        world, text = self.world, self.plants.text
        record = judged(world, "judged", text("record-action"), text("record-reason"), "author")
        world.run("handoff", "hook", "claude", input=json.dumps(record))
        self.author.send("Stop", last_assistant_message=text("reply"))
        entry = {name: text(f"journal-{name}") for name in ("title", "done", "result", "next")}
        self.mcp.call("handoff", {"action": "append", **entry})
        item = {"id": self.plants.name("item-id"), "title": text("item"), "detail": text("item-detail")}
        self.mcp.propose(text("batch"), item, "Second")
        request, settled = self.mcp.propose("Settled", item)
        verdict = {
            "id": item["id"],
            "decision": "edit",
            "finalTitle": text("final"),
            "annotation": text("note"),
        }
        world.handoff("items", "submit", settled, "-", input=json.dumps({"items": [verdict]}))
        self.mcp.result(request)
        self.newcomer = Hooks(world, "newcomer")
        self.newcomer.send("SessionStart", source="startup")
