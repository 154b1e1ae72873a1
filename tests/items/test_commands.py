"""`review_items` through `handoff mcp`, decided through `handoff items`."""

import json
import os

from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import McpClient, text_of

VERDICTS = [
    {"id": "item-3", "decision": "edit", "finalTitle": "Log it 日本", "finalDetail": "At debug level"},
    {"id": "item-1", "decision": "accept"},
    {"id": "mine", "decision": "reject", "annotation": "It is public API"},
]
ITEMS = ("Drop the cache", {"id": "mine", "title": "Rename send", "detail": "To post"}, "Print it")


def decisions(batch) -> list[str]:
    return [item["decision"] for item in batch["items"]]


def test_batches_wait_side_by_side_and_each_settles_once(world):
    client = McpClient(world)
    request, batch = client.propose("Clean-ups", *ITEMS)
    _, other = client.propose("Others", "Something else")
    assert world.refusal("items", "decide", "--accept-all")["code"] == "AMBIGUOUS"

    for content, cause in ((json.dumps({"items": VERDICTS[:2]}), "Missing item: mine"), ("{", "valid JSON")):
        assert cause in world.refusal("items", "submit", batch, "-", input=content)["message"]
    assert world.refusal("items", "submit", batch, "nowhere.json")["code"] == "NOT_FOUND"
    assert not client.responses(request)

    world.write("verdicts.json", json.dumps({"items": VERDICTS}, ensure_ascii=False).encode("utf-16"))
    assert world.handoff("items", "submit", batch, "verdicts.json")["batch"]["delivery"] == "delivered"
    result = client.result(request)
    assert result["structuredContent"] | {"message": ""} == {
        "title": "Clean-ups",
        "callId": batch,
        "released": False,
        "message": "",
        "items": [
            VERDICTS[1] | {"title": "Drop the cache"},
            VERDICTS[2] | {"title": "Rename send"},
            VERDICTS[0] | {"title": "Print it"},
        ],
    }
    assert "- reject [mine] Rename send\n  note: It is public API" in text_of(result)
    assert world.refusal("items", "submit", batch, "verdicts.json")["code"] == "NO_PENDING_REVIEW"
    assert [each["id"] for each in world.handoff("items", "list")["batches"]] == [other]
    assert len(world.handoff("items", "list", "--all")["batches"]) == 2


def test_reject_all_after_accept_all_does_not_send_the_acceptances(world):
    client = McpClient(world)
    request, _batch = client.propose("Clean-ups", *ITEMS)
    world.handoff("items", "decide", "--accept-all", "--reject", "mine")
    assert world.refusal("items", "decide", "--reject-all", "--submit")["code"] == "INVALID"
    assert not client.responses(request)

    world.handoff("items", "decide", "--accept-all", "--reject", "mine", "--submit")
    assert decisions(client.result(request)["structuredContent"]) == ["accept", "reject", "accept"]


def test_later_commands_keep_earlier_verdicts_and_notes(world):
    client = McpClient(world)
    request, _batch = client.propose("Clean-ups", *ITEMS)
    world.handoff("items", "decide", "--reject", "mine", "--note", "It is public API")
    world.handoff("items", "decide", "--reject", "mine", "--note", "See #412")
    assert decisions(world.handoff("items", "decide", "--accept-all")["batch"]) == [
        "accept",
        "reject",
        "accept",
    ]
    world.run("handoff", "items", "decide", input="A\nn\n")

    dismissed = world.handoff("items", "dismiss")["batch"]
    assert decisions(dismissed) == ["accept", "reject", "accept"]
    assert dismissed["items"][1]["annotation"] == "It is public API\nSee #412"
    assert dismissed["status"] == "Dismissed. Your draft is kept, and wasn't sent."
    assert decisions(client.result(request)["structuredContent"]) == ["pending"] * 3


def test_calls_that_return_without_verdicts(world):
    client = McpClient(world)
    empty = client.call("review_items", {"title": "None", "items": []})["structuredContent"]
    assert (empty["items"], empty["released"]) == ([], False)

    unattended = HookedSession(world, attended=False)
    alone = client.call("review_items", {"title": "T", "items": [{"title": "a"}]}, threadId=unattended.id)
    assert "unattended" in alone["structuredContent"]["message"]
    assert world.handoff("items")["batches"] == []

    interrupted, kept = client.propose("Interrupted", "a", "b")
    client.cancel(interrupted)
    dismissed, batch = client.propose("Dismissed", "a", "b")
    world.handoff("items", "dismiss", batch)
    for request in (interrupted, dismissed):
        result = client.result(request)["structuredContent"]
        assert (result["released"], decisions(result)) == (True, ["pending", "pending"])
    assert [each["id"] for each in world.handoff("items")["batches"]] == [kept]


def test_verdicts_follow_a_call_that_has_gone_as_one_message(world):
    session, neighbour, client = HookedSession(world), HookedSession(world), McpClient(world)

    def propose(title: str) -> tuple[str, int, str]:
        call = session.begin_call("mcp__handoff__review_items")
        return call, *client.propose(title, f"{title} item", toolUseId=call)

    def decide(batch: str) -> None:
        world.handoff("items", "decide", batch, "--reject-all", "--note", "Not now", "--submit")

    _, request, batch = propose("Cancelled")
    client.cancel(request)
    client.result(request)
    decide(batch)
    assert neighbour.prompt("Hello") == ""
    assert "- reject [item-1] Cancelled item\n  note: Not now" in session.prompt("Go on")

    call, request, batch = propose("Timed out")
    session.end_call(call, succeeded=False)
    assert client.result(request)["structuredContent"]["released"]
    decide(batch)
    assert "Timed out item" in session.prompt("Go on")

    call, request, batch = propose("Crossed")
    decide(batch)
    client.result(request)
    session.end_call(call, succeeded=False)
    assert "Crossed item" in session.prompt("Go on")

    call, request, batch = propose("Heard")
    decide(batch)
    assert session.end_call(call) + session.prompt("Go on") == ""

    world.handoff("items", "resend", "--to", neighbour.id)
    assert "Heard item" in neighbour.prompt("Go on")

    _, request, batch = propose("Abandoned")
    session.end_turn()
    decide(batch)
    assert "Abandoned item" in world.wait_until(lambda: session.prompt("Go on"))


def test_a_terminal_keeps_each_answer_through_ctrl_c_and_a_restart(world):
    client = McpClient(world)
    request, batch = client.propose("Clean-ups", *ITEMS, {"title": "\x1b]0;owned\x07 Paint"})
    terminal = world.terminal("handoff", "items", "decide")
    terminal.wait_for("1/4")
    terminal.enter("r It is hit in tests")
    terminal.wait_for("To post")
    terminal.press("C-c")
    terminal.wait_for("Your answers so far are kept")
    world.handoff("hub", "stop")

    done = world.run("handoff", "items", "decide", batch, input="what\ne\nRename to post\n\nA\ny\n")
    assert "\x1b" not in done.stderr + done.stdout
    first, second, *rest = client.result(request)["structuredContent"]["items"]
    assert (first["decision"], first["annotation"]) == ("reject", "It is hit in tests")
    assert (second["finalTitle"], second["finalDetail"]) == ("Rename to post", "To post")
    assert [each["decision"] for each in rest] == ["accept", "accept"]


def test_the_sheet_opens_in_the_persons_editor_from_any_worktree(world):
    world.git("worktree", "add", "--quiet", str(linked := world.root / "linked"))
    client = McpClient(world, cwd=linked)
    request, _ = client.propose("Clean-ups", *ITEMS)
    assert world.handoff("items", cwd=world.folder("elsewhere"))["batches"] == []

    emptied = world.run("handoff", "items", "decide", "--editor", env={"EDITOR": ": >"}, check=False)
    assert "Nothing was submitted" in emptied.stderr

    editor = world.write(world.tmp / "edit.sh", "sed 's/^pending/accept/; s/Print/Log/' $1 > $1~; mv $1~ $1")
    world.run("handoff", "items", "decide", "--editor", input="y\n", env={"EDITOR": f"sh {editor}"})
    assert decisions(client.result(request)["structuredContent"]) == ["accept", "accept", "edit"]


def test_a_sheet_saved_as_utf_16_with_windows_line_ends_reads_the_same(world):
    client = McpClient(world)
    request, _ = client.propose("Clean-ups", {"title": "删掉缓存", "detail": "Très\n\tbien"})
    save = "t = open(sys.argv[1]).read().replace('pending [', 'a ['); open(sys.argv[1], 'w', **how).write(t)"
    script = world.write(
        world.tmp / "e.py", f"import sys; how = dict(encoding='utf-16', newline='\\r\\n'); {save}"
    )
    world.run("handoff", "items", "decide", "--editor", input="y\n", env={"EDITOR": f"python3 {script}"})
    assert decisions(client.result(request)["structuredContent"]) == ["accept"]


def test_verdicts_past_a_limit_are_refused_within_a_memory_cap(world):
    _, batch = McpClient(world).propose("Clean-ups", "Drop the cache")
    hub = world.hub()
    os.truncate(world.write("huge.json", b""), 1 << 36)
    world.write("many.json", json.dumps([{"id": "item-1", "decision": "accept"}] * 1001))
    world.write(
        "long.json", json.dumps([{"id": "item-1", "decision": "accept", "annotation": "x" * 2_000_001}])
    )
    before = hub.memory_info().rss

    for file in ("huge.json", "many.json", "long.json"):
        assert world.refusal("items", "submit", batch, file)["code"] == "TOO_LARGE"
    endless = world.run("sh", "-c", f"cat /dev/zero | handoff items submit {batch} -", check=False)
    assert "TOO_LARGE" in endless.stderr
    assert hub.memory_info().rss < before + 100_000_000
    assert world.handoff("items", "show")["batch"]["state"] == "waiting"


def test_an_agent_cannot_give_verdicts(world):
    session, client = HookedSession(world), McpClient(world)
    _, batch = client.propose("Clean-ups", "Drop the cache")
    session.begin_call("Bash", command="handoff items")
    inside = {"env": {"CLAUDE_CODE_SESSION_ID": session.id}}
    verdicts = json.dumps({"items": [{"id": "item-1", "decision": "accept"}]})

    for words in (("decide", batch, "--accept-all"), ("submit", batch, "-"), ("dismiss", batch), ("resend",)):
        assert world.refusal("items", *words, input=verdicts, **inside)["code"] == "WRONG_SESSION"
    assert client.call("review_items", {"title": "T", "items": [{"title": "a", "decision": "accept"}]})[
        "isError"
    ]
    assert decisions(world.handoff("items", "show", **inside)["batch"]) == ["pending"]


def test_a_waiting_batch_keeps_its_task_going_and_follows_clear(world):
    old = HookedSession(world, pid=os.getpid())
    _request, batch = McpClient(world, session=old.id).propose("Clean-ups", *ITEMS)
    new = old.clear()
    assert [each["session"] for each in world.handoff("items", "list", "--session", new.id)["batches"]] == [
        new.id
    ]
    world.handoff("items", "decide", batch, "--accept-all", "--submit")
    assert "Drop the cache" in new.take_feedback()
