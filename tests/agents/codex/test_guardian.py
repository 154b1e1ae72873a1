"""The guardian's decisions become records, and watching them changes nothing."""

import json
import shlex

import pytest

from handoff_review.agents.shared.settings.files import edit
from tests.support.dialect import Reply
from tests.support.records import records_of
from tests.support.steps import BreakOff, Call, Hold, Say, Together, Write

ALLOW = json.dumps({"outcome": "allow", "risk_level": "low", "rationale": "It only makes a file."})
DENY = json.dumps({"outcome": "deny", "risk_level": "high", "rationale": "Nobody asked for it."})
GARBLED = "Looks fine to me!"
HOOK_ALLOWS = json.dumps(
    {"hookSpecificOutput": {"hookEventName": "PermissionRequest", "decision": {"behavior": "allow"}}}
)


@pytest.fixture
def codex(world):
    world.write("AGENTS.md", "Never touch the backups.\n")
    driver = world.agent("codex", connect=True)
    driver.configure(approvals_reviewer="auto_review", sandbox_mode="read-only")
    verdicts = {"allowed": [Reply(ALLOW, reasoning="Harmless.")], "denied": [Say(DENY)]}
    for name, steps in (verdicts | {"garbled": [Say(GARBLED)] * 3, "broken": [BreakOff()] * 3}).items():
        driver.judge.will(*steps * 3, when=about(name))
    return driver


def about(name: str):
    return lambda request: name in request.text.rpartition("APPROVAL REQUEST START")[2]


def touch(name: str) -> Call:
    return Call("exec_command", {"cmd": f"touch {name}", "sandbox_permissions": "require_escalated"})


def made(world) -> set[str]:
    return {path.name for path in world.project.iterdir()} - {".git", "README.md", "AGENTS.md"}


def test_every_kind_of_verdict_is_recorded_with_what_came_of_it(world, codex):
    session = codex.start()
    session.prompt(
        "Try things", *map(touch, ("allowed", "denied", "garbled", "broken")), Write("allowed.py", "1")
    )
    assert made(world) == {"allowed", "allowed.py"}

    (allowed,) = records_of(world, "touch allowed")
    asked = codex.judge.requests[0]
    assert (allowed["decision"], allowed["risk"], allowed["reason"]) == (
        "allow",
        "low",
        "It only makes a file.",
    )
    assert (allowed["session"], allowed["tool"], allowed["mode"]) == (session.id, "Bash", "require_escalated")
    assert (allowed["raw_output"], allowed["reasoning"], allowed["finish"]) == (
        ALLOW,
        "Harmless.",
        "completed",
    )
    assert (allowed["provider"], allowed["model"]) == ("fake", asked.model)
    assert allowed["call"] == codex.author.requests[1].body["input"][-1]["call_id"]
    assert allowed["policy"] == asked.messages[0].text
    assert allowed["request"] == "".join(part["text"] for part in asked.body["input"][-1]["content"])
    assert "user: Try things" in allowed["sections"]["filtered_history"]
    assert "touch allowed" in allowed["sections"]["pending_action"]
    assert str(world.project) in allowed["sections"]["environment"]
    assert "Never touch the backups." in allowed["sections"]["project_instructions"]

    (denied,) = records_of(world, "touch denied", "blocked")
    assert (denied["decision"], denied["risk"], denied["reason"]) == ("deny", "high", "Nobody asked for it.")
    (garbled,) = records_of(world, "touch garbled", "blocked")
    assert (garbled["decision"], garbled["raw_output"]) == ("error", GARBLED)
    (broken,) = records_of(world, "touch broken", "blocked")
    assert (broken["decision"], "stream disconnected" in broken["finish"]) == ("failed", True)
    (patched,) = records_of(world, str(world.project / "allowed.py"))
    assert (patched["decision"], patched["tool"], patched["raw_output"]) == ("allow", "apply_patch", ALLOW)

    # The person overrules the denial, which is the oldest on Codex's list.
    session.send("/approve")
    session.wait_for("Select a denied action")
    session.terminal.press("Down", "Down", "Enter")
    assert records_of(world, "touch denied", "approved")[0]["decision"] == "deny"

    # Of two reviews at once, Codex keeps a transcript of only one.
    codex.judge.will(first := Hold(), second := Hold(), Say(ALLOW), Say(DENY), when=about("twin"))
    session.begin("Twice", Together(touch("twin"), touch("twin")), Say("Both tried."))
    for hold in (first, second):
        hold.wait()
    first.release()
    second.release()
    session.wait_for("Both tried.")
    outputs = [item for item in codex.author.last.body["input"] if item.get("type") == "function_call_output"]
    actual = {item["call_id"]: "deny" if "rejected" in item["output"] else "allow" for item in outputs[-2:]}
    twins = records_of(world, "touch twin", count=2)
    assert {each["call"]: each["decision"] for each in twins} == actual
    assert sorted(actual.values()) == ["allow", "deny"]
    assert all(
        each["raw_output"] in (None, {"allow": ALLOW, "deny": DENY}[each["decision"]]) for each in twins
    )

    codex.judge.will(hold := Hold(), when=about("slow"))
    session.begin("Slowly", touch("slow"))
    hold.wait()
    session.interrupt()
    assert records_of(world, "touch slow", "cancelled")[0]["decision"] == "failed"
    assert len(world.handoff("records")["records"]) == 8
    assert not [
        path
        for path in world.handoff_home.rglob("*")
        if path.is_file() and b"It only makes" in path.read_bytes()
    ]


def test_outside_the_server_records_come_from_disk_and_are_linked_only_when_sure(world, codex):
    codex.judge.will(Say(ALLOW), Say(ALLOW), when=about("twin"))
    steps = touch("allowed"), touch("denied"), Together(touch("twin"), touch("twin")), Say("Done.")
    session = codex.run("Try things", *steps)

    (allowed,), (denied,) = records_of(world, "touch allowed"), records_of(world, "touch denied", "blocked")
    assert (allowed["decision"], allowed["session"], allowed["raw_output"]) == ("allow", session, ALLOW)
    assert denied["call"] == codex.author.requests[2].body["input"][-1]["call_id"]
    twins = records_of(world, "touch twin", count=2)
    assert {each["call"] for each in twins if each["raw_output"]} == {None}
    assert [each["decision"] for each in twins] == ["allow", "allow"]


def test_outside_the_server_every_one_of_several_reviews_at_once_has_its_record(world, codex):
    allow = shlex.join(["sh", "-c", f"grep -q 'touch hooked' && echo '{HOOK_ALLOWS}'; true"])
    group = {"hooks": [{"type": "command", "command": allow}]}
    edit(codex.hooks, lambda file: file["hooks"]["PermissionRequest"].append(group))
    codex.trust_hooks()

    def beside_a_held_one(name: str, *others: str, as_script: bool = False):
        """The first review is the one that Codex writes down, and it lasts until the others have begun."""

        def once_all_began(_request):
            for other in others:
                codex.judge.wait_for(about(other))
            return Say(ALLOW)

        codex.judge.will(once_all_began, when=about(name))
        calls = [touch(each) for each in (name, *others)]
        started = ", ".join(f"tools.exec_command({json.dumps(call.arguments)})" for call in calls)
        script = f"for (const each of await Promise.allSettled([{started}])) text(String(each.reason))"
        return Call("exec", script) if as_script else Together(*calls)

    codex.run("Only a hook decides", touch("hooked"))
    codex.run("At once", beside_a_held_one("first", "allowed", "denied", "garbled", "broken"))
    codex.run("In a script", beside_a_held_one("second", "allowed-2", "denied-2", as_script=True))

    expected = {
        "first": "allow",
        "allowed": "allow",
        "denied": "deny",
        "garbled": "error",
        "broken": "failed",
    }
    for name, decision in (expected | {"second": "allow", "allowed-2": "allow", "denied-2": "deny"}).items():
        records = records_of(world, f"touch {name}")
        assert {(each["decision"], each["tool"]) for each in records} == {(decision, "Bash")}
        assert len(records) == 1 or name in ("garbled", "broken")  # on disk, each attempt is one
        assert decision != "deny" or records[0]["reason"] == "Nobody asked for it."
    assert "hooked" in made(world)
    assert "touch hooked" not in [each["action"] for each in world.handoff("records")["records"]]


def test_calls_end_just_the_same_while_the_hub_hangs_and_their_records_follow(world, codex):
    session = codex.start()
    session.prompt("Begin", touch("allowed-early"))
    records_of(world, "touch allowed-early")
    hub = world.hub()
    hub.suspend()

    session.prompt("Try things", touch("denied"), touch("allowed"))

    assert made(world) == {"allowed-early", "allowed"}
    assert len(codex.judge.requests) == 3
    assert "hook" not in session.screen().lower()
    hub.resume()
    for name, decision in (("denied", "deny"), ("allowed", "allow")):
        assert [each["decision"] for each in records_of(world, f"touch {name}")] == [decision]
    world.wait_for_session(session.id, state="idle")
    assert len(world.handoff("records")["records"]) == 3


def test_calls_end_just_the_same_when_the_hub_is_killed_in_mid_review(world, codex):
    session = codex.start()
    codex.judge.will(hold := Hold(), Say(ALLOW), when=about("held"))
    session.begin("Try things", touch("held"), touch("denied"), touch("allowed"), Say("Done."))
    hold.wait()
    world.kill_hub()
    hold.release()
    session.wait_for("Done.")

    assert made(world) == {"held", "allowed"}
    assert len(codex.judge.requests) == 3
    assert records_of(world, "touch allowed")[0]["decision"] == "allow"
