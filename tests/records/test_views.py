"""The list, the tree and the documents, from events given straight to the application."""

import json
from dataclasses import replace

import pytest
from markdown_it import MarkdownIt

from handoff_review.agents import registry
from handoff_review.agents.interface import Observation
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS, DOCUMENTS, TREES
from handoff_review.hub.wiring import build
from handoff_review.refusal import Refusal
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.events import CallEnded, HostActed, Judged, JudgeMissed, SessionStarted
from handoff_review.sessions.model.judgement import Judgement
from handoff_review.sessions.model.session import Traits
from handoff_review.views.elements import TreeQuery

ALLOW = Judgement("allow", "Bash", "c1", action="ls", risk="low")
DENY = Judgement(
    "deny",
    "Bash",
    "c2",
    action="rm -rf build",
    arguments='{"command": "rm -rf build"}',
    mode="auto",
    risk="high",
    reason="Nobody asked for that.",
    reasoning="It deletes.",
    raw_output='{"decision": "deny"}',
    finish="stop",
    provider="acme",
    model="judge-1",
    judge="gate 1.2",
    policy="Deny what destroys.",
    request="The whole request",
    sections={
        "environment": "cwd",
        "project_instructions": "Be tidy",
        "filtered_history": "user: hi",
        "fork": "x",
    },
)


class Hub:
    def __init__(self, world):
        self.world, self.wiring = world, build()
        self.app = self.wiring.app
        self.call = Caller("lsp", str(world.project), world.env)

    async def tell(self, session, *events, cwd=None, agent="claude", **traits):
        events = tuple(Judged(event) if isinstance(event, Judgement) else event for event in events)
        observation = Observation(session, str(cwd or self.world.project), events, Traits(**traits))
        await self.app.intake.take(registry.load(agent), observation)

    async def run(self, name, **given):
        return json.loads(json.dumps((await dispatch(self.app, self.call, COMMANDS[name], given)).as_json()))

    async def actions(self, **given):
        return [row["action"] for row in (await self.run("records.list", **given))["records"]]

    async def tree(self, **query):
        return await TREES["records"](self.app, self.call, TreeQuery(**query))

    async def open(self, node):
        return await DOCUMENTS["records"](self.app, self.call, node.document)


@pytest.fixture
async def hub(plain_world, monkeypatch):
    for name in ("HOME", "HANDOFF_HOME"):
        monkeypatch.setenv(name, plain_world.env[name])
    made = Hub(plain_world)
    yield made
    await made.wiring.close()


async def test_filters_combine_and_never_hide_an_unlinked_record_by_session(hub):
    await hub.tell("one", ALLOW, DENY)
    await hub.tell("two", Judgement("error", "Bash", action="garbled"))
    await hub.tell("far", replace(ALLOW, action="far"), cwd=hub.world.folder("other"))
    await hub.tell("", replace(ALLOW, action="unlinked", call=None))

    assert await hub.actions() == ["ls", "rm -rf build", "garbled", "unlinked"]
    assert await hub.actions(session="two") == ["garbled", "unlinked"]
    assert "far" in await hub.actions(all=True)
    assert await hub.actions(decision=["deny,Error"]) == ["rm -rf build", "garbled"]
    assert await hub.actions(risk=["high", "none"], decision="deny") == ["rm -rf build"]
    assert (await hub.run("records.list", risk="critical"))["empty"]["state"] == "filtered"
    with pytest.raises(Refusal, match="allow"):
        await hub.actions(decision="maybe")


async def test_the_tree_leads_with_the_current_session(hub):
    await hub.tell("one", ALLOW, DENY)
    await hub.tell("two", replace(ALLOW, action="pwd"), title="Tidy up")
    await hub.tell("", replace(ALLOW, action="unlinked", call=None))

    deny, allow, *groups, _about = await hub.tree(session="one")
    assert (deny.label, deny.tone) == ("deny · high risk · rm -rf build", "bad")
    assert deny.description.endswith(" · Bash (auto) · Nobody asked for that.")
    assert (allow.label, allow.tone) == ("allow · low risk · ls", "good")
    inside = {
        each.label: [row.label for row in await hub.tree(session="one", parent=each.id)] for each in groups
    }
    assert inside == {
        "Tidy up": ["allow · low risk · pwd"],
        "Not linked to a session": ["allow · low risk · unlinked"],
    }
    assert [node.kind for node in await hub.tree(session="one", filters={"session": ["all"]})].count(
        "group"
    ) == 3
    assert [node.kind for node in await hub.tree(session="one", filters={"decision": ["deny"]})] == [
        "record",
        "about",
    ]


async def test_a_record_opens_with_its_sections_and_the_policy_stands_once(hub):
    await hub.tell(
        "one", DENY, replace(DENY, call="c3"), HostActed("c3", "asked"), HostActed("c3", "approved")
    )
    await hub.tell("one", CallEnded("c3", True, "removed 3 files"))
    newest, _older, about = await hub.tree(session="one")

    page = await hub.open(newest)
    headings = [line[3:] for line in page.splitlines() if line.startswith("## ")]
    assert headings == ["Tool call", "Review context", "Project environment", "Result"]
    for text in (DENY.arguments, DENY.request, DENY.reasoning, DENY.raw_output, *DENY.sections.values()):
        assert f"\n{text}\n" in page
    assert "asked the person → the person approved → the call succeeded" in page
    assert "removed 3 files" in page
    assert DENY.policy not in page
    explained = await hub.open(about)
    assert explained.count(DENY.policy) == 1
    assert "gate 1.2" in explained


async def test_a_row_shortens_a_path_but_no_command_and_says_what_the_call_is_for(hub):
    path = f"{hub.world.project}/src/app.py"
    command = f"{path} --glob '*.pyc' | tee `x`"
    arguments = json.dumps({"command": command, "description": "Clean up"})
    await hub.tell("one", Judgement("allow", "Edit", action=path, arguments=json.dumps({"file_path": path})))
    await hub.tell("one", Judgement("allow", "Bash", action=command, arguments=arguments))
    ran, edited, _about = await hub.tree(session="one")
    assert edited.label == "allow · src/app.py"
    assert ran.label.startswith(f"allow · {path[:60]}")
    assert ran.description.endswith(" · Bash · “Clean up”")
    assert ran.document[-1].startswith("allow-Bash-")
    page = await hub.open(ran)
    assert f"\n{command}\n" in page
    assert "- **Description:** Clean up" in page


async def test_a_record_says_what_the_agent_keeps_to_itself(hub):
    await hub.tell("one", Judgement("allow", "Bash"))
    page = await hub.open((await hub.tree(session="one"))[0])
    assert "No reason was given." in page
    assert "Not exposed by Claude Code: Risk, Provider, Model." in page
    assert "- **Call:** not linked" in page


async def test_what_a_model_wrote_stays_text(hub):
    text = "```\n# Title\n[run](command:x) ![i](https://x.invalid/i) <b>\x1b[2J \ud800"
    fields = dict.fromkeys(("tool", "action", "mode", "risk", "reason", "reasoning", "model", "policy"), text)
    await hub.tell("one", Judgement("deny", **fields, sections={text: text}))
    record, about = await hub.tree(session="one")

    for page in (await hub.open(record), await hub.open(about)):
        html = MarkdownIt().render(page.encode().decode())
        assert not [tag for tag in ("<a", "<img", "<b>", ">Title<", "\x1b") if tag in html]
    assert (record.label + record.description).isprintable()
    [row] = (await hub.run("records.list"))["records"]
    assert (await hub.run("records.show", id=row["id"]))["record"]["reasoning"] == text[:-1] + "\ufffd"


async def test_four_reasons_for_an_empty_view(hub):
    async def empty():
        [row, _about] = await hub.tree()
        said = (await hub.run("records.list"))["empty"]
        assert (row.kind, row.label, row.description) == ("empty", said["message"], said["next"])
        return said

    assert (await empty())["state"] == "not_enabled"
    hub.world.write(hub.world.bin / "claude", "").chmod(0o700)
    said = await empty()
    assert (said["state"], "handoff setup claude" in said["next"]) == ("not_connected", True)
    await hub.tell("one", SessionStarted(), auto_review=False)
    said = await empty()
    assert (said["state"], "Shift+Tab" in said["next"]) == ("not_in_use", True)
    changes = []
    hub.app.events.subscribe(changes.append)
    await hub.tell("one", auto_review=True)
    assert (await empty())["state"] == "waiting"
    assert "records" in [change.view for change in changes]


async def test_near_misses_only_count(hub):
    await hub.tell("one", JudgeMissed(), ALLOW, JudgeMissed())
    counts = (await hub.run("doctor.facts"))["agents"]["claude"]
    assert (counts["judgements"], counts["unreadable_judgements"]) == (1, 2)
    assert await hub.actions() == ["ls"]
