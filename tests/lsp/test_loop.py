"""The review loop over LSP, with real Claude Code as author and reviewer."""

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, RENAME, UPLOAD, by_title
from tests.support.drivers.claude import TITLE
from tests.support.lsp_editor import action_of
from tests.support.steps import Hold, Report, Say, Shell, Write, finding

BACKOFF = finding("No backoff", "upload.py", 1, quote="def upload(data):", severity="minor")


async def test_the_whole_loop_from_lenses_with_a_second_editor_and_the_terminal_agreeing(
    world, scenario, connect
):
    world.write("README.md", "# Mine, not the agent's\n")
    editor, other = await connect(), await connect(plugin=False, encoding="utf-8")
    assert [row["kind"] for row in (await editor.tree()).values()] == ["empty"]
    session = scenario.live()
    editor.open("upload.py")
    await editor.status(f"{TITLE} · 1 changed file")
    assert await editor.lenses("README.md") == {}
    lenses = await editor.lenses("upload.py")
    assert [title.partition(":")[0] for title in lenses] == ["claude", "Show diff", "Hand off for review"]
    assert lenses["Hand off for review"]["command"] == "handoff.review"

    await editor.run(lenses["Show diff"])
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    assert (pair["before"], pair["after"]) == (None, editor.uri("upload.py"))

    hold = Hold()
    scenario.reviewer.will(hold, Report(ENDLESS, RENAME, BACKOFF))
    started = await editor.run(lenses["Hand off for review"])
    assert started["review"]["state"] in ("creating", "reviewing")
    begin = await editor.next("$/progress")
    assert (begin["value"]["title"], begin["value"]["cancellable"]) == ("Review R1", True)
    hold.release()
    ready = await editor.told("3 findings")
    assert [each["title"] for each in ready["actions"]] == ["Go to findings", "Show report"]
    await editor.until(
        lambda: (
            editor.received["$/progress"][-1:] and editor.received["$/progress"][-1]["value"]["kind"] == "end"
        )
    )
    ids = by_title(scenario.status(), "id")
    endless, rename, backoff = (ids[each["title"]] for each in (ENDLESS, RENAME, BACKOFF))
    for each in (editor, other):
        found = await each.shows_findings("upload.py", {backoff: 0, endless: 1, rename: 2})
        assert [(one["source"], one["severity"]) for one in found] == [
            ("handoff", 3),
            ("handoff", 2),
            ("handoff", 4),
        ]
    status = await editor.status(f"{TITLE} · round 1 · 3 findings")
    assert {"feedback", "accept", "close"} <= set(status["applies"])
    assert not {"retry", "cancel", "reopen", "items.submit"} & set(status["applies"])

    await editor.run((await editor.lenses("upload.py", 1))["Accept"])
    editor.answers.append("It is public API")
    assert await editor.run((await editor.lenses("upload.py", 2))["Reject…"]) is None
    await other.shows_findings("upload.py", {backoff: 0, endless: 1})
    await other.command("edit", id=backoff, title="Wait between tries")
    await editor.until(lambda: "Wait between tries" in editor.diagnostics("upload.py")[0]["message"])
    assert by_title(scenario.status(), "verdict") == {
        ENDLESS["title"]: "accept",
        "Rename send": "reject",
        "Wait between tries": "edit",
    }
    assert (await editor.threads())[f"R1.{rename}"]["comments"][1]["body"] == "It is public API"

    scenario.author.will(
        Write("upload.py", FIXED), Say(f"{endless}: bounded to three."), when="Wait between tries"
    )
    await editor.run((await editor.lenses("upload.py", 0))["Send feedback"])
    assert "Rename send" not in scenario.author.wait_for("Wait between tries").text
    session.wait_for("bounded to three")
    session.wait_until_idle()
    editor.type("upload.py", UPLOAD, FIXED)
    reply = (await editor.threads("upload.py"))[f"R1.{endless}"]["comments"][-1]
    assert (reply["role"], "bounded to three" in reply["body"]) == ("author", True)

    scenario.reviewer.will(Report(earlier=[{"id": key, "status": "fixed"} for key in (endless, backoff)]))
    await editor.run((await editor.lenses("upload.py", 0))["Send revision"])
    await editor.status(f"{TITLE} · round 2 · approved")
    await other.shows_findings("upload.py", {})
    (title,) = [label for label, row in (await editor.tree()).items() if row["kind"] == "session"]
    rounds = await editor.tree(title)
    assert list(rounds) == ["Changes", "Round 2", "Round 1"]
    assert "tokens" in rounds["Round 2"]["description"]
    pages = await editor.tree(title, "Round 2")
    assert list(pages) == ["Settled", "Report", "Brief", "Diff"]
    assert "It is public API" in await editor.content(pages["Brief"]["uri"])
    await editor.run(pages["Diff"]["command"])
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    assert [await editor.content(pair[side]) for side in ("before", "after")] == [UPLOAD, FIXED]

    await editor.run((await editor.lenses("upload.py", 0))["Close review"])
    assert await editor.lenses("upload.py") == {}
    await editor.run(action_of((await editor.tree(title))["Review R1"], "reopen"))
    assert scenario.status()["state"] == "open"


async def test_a_review_is_cancelled_from_its_progress_bar_and_retried_from_its_failure(scenario, connect):
    scenario.work()
    editor, hold = await connect(), Hold()
    scenario.reviewer.will(hold)
    await editor.command("review")
    token = (await editor.next("$/progress"))["token"]
    hold.wait()
    editor.notify("window/workDoneProgress/cancel", {"token": token})
    assert (await editor.status(f"{GOAL} · round 1 · cancelled"))["tone"] == "muted"
    await editor.told("Cancelled.")

    scenario.reviewer.clear()
    scenario.reviewer.will(
        Report(outcome="could_not_review", summary="See [this](command:quit)"), Report(ENDLESS)
    )
    editor.buttons.append("Retry")
    await editor.command("retry")
    failure = await editor.told("failed")
    assert (failure["type"], "[this] (command" in failure["message"]) == (1, True)
    await editor.shows_findings("upload.py", {"F1": 1})


async def test_two_reviewers_are_grouped_and_one_answers_in_the_thread(world, scenario, connect):
    world.configure(reviewers={"second": {"agent": "claude", "instructions": "Be the second."}})
    scenario.work()
    editor = await connect()
    scenario.reviewer.will(
        Report(ENDLESS | {"title": "Spins for ever"}, finding("No tests")), when="Be the second."
    )
    scenario.reviewer.will(Report(ENDLESS), when=lambda request: "Be the second." not in request.text)
    editor.answers += [["claude", "second"], "Mind the loop"]
    await editor.command("review", interactive=True, ask=["session", "reviewer", "focus"])
    await editor.told("3 findings")
    assert "Mind the loop" in scenario.reviewer.last.text
    (title,) = await editor.tree()
    rows = await editor.tree(title, "Round 1")
    assert sorted(rows["upload.py:2"]["description"].split(", ")) == ["claude", "second"]
    assert set(await editor.tree(title, "Round 1", "upload.py:2")) == {ENDLESS["title"], "Spins for ever"}
    threads = {each["title"]: each for each in (await editor.threads()).values()}
    assert threads["Spins for ever"]["group"] == threads[ENDLESS["title"]]["group"]
    assert "No tests" in await editor.content(threads["No tests"]["uri"])
    assert len(editor.diagnostics(threads["No tests"]["uri"])) == 1

    editor.answers.append(lambda question: question["choices"][1]["id"])
    await editor.command("accept", interactive=True, at=editor.at("upload.py", 1))
    await editor.told("Accepted")
    assert len(editor.received["handoff/ask"][-1]["choices"]) == 2

    scenario.reviewer.will(Say("Nothing <b>breaks</b> out."), when="Why so?")
    ask = threads["Spins for ever"]["replies"][0]
    await editor.run(ask | {"arguments": [ask["arguments"][0] | {ask["field"]: "Why so?"}]})
    await editor.told("second answered")
    comments = (await editor.threads())[threads["Spins for ever"]["id"]]["comments"]
    assert [(each["author"], each["body"]) for each in comments[1:]] == [
        ("you", "Why so?"),
        ("second", r"Nothing \<b\>breaks\</b\> out."),
    ]

    editor.answers.append("second")
    await editor.command("open", interactive=True)
    assert (await editor.next("handoff/runInTerminal"))["cwd"] == str(world.project)


async def test_a_suggested_fix_is_previewed_and_applies_only_to_unchanged_lines(world, scenario, connect):
    session = scenario.work(Write("upload.py", UPLOAD))
    scenario.review(ENDLESS | {"suggestion": "    for _ in range(3):\n        log('é')\n"})
    editor = await connect(encoding="utf-8")
    editor.open("upload.py", "# 上传\r\n" + UPLOAD.replace("\n", "\r\n"))
    editor.type("upload.py", "True", "True or 1")
    assert "F1: Accept" in await editor.actions("upload.py", 2)
    assert "F1: Apply fix" not in await editor.actions("upload.py", 2)
    await editor.command("apply", interactive=True, id="R1.F1")
    await editor.told("have changed since the review")
    editor.type("upload.py", "True or 1", "True")

    offered = (await editor.actions("upload.py", 2))["F1: Apply fix"]
    editor.buttons.append("Apply fix")
    await editor.choose("upload.py", 2, "F1: Preview fix")
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    assert "range(3)" in await editor.content(pair["after"])
    await editor.told("Applied the fix")
    fixed = "# 上传\ndef upload(data):\n    for _ in range(3):\n        log('é')\n        send(data)\n"
    assert editor.text("upload.py") == fixed.replace("\n", "\r\n")
    assert not editor.apply(offered["edit"])
    assert world.read("upload.py") == UPLOAD
    editor.save("upload.py")
    assert "applied" in (await editor.command("feedback", print=True, session=session))["text"]


async def test_stop_is_one_action_away_while_the_loop_runs(scenario, connect):
    scenario.live()
    editor, hold = await connect(), Hold()
    scenario.reviewer.will(Report(ENDLESS))
    scenario.author.will(hold, when=ENDLESS["title"])
    await editor.command("review", auto=True)
    status = await editor.status(f"{TITLE} · round 1 · feedback sent · Stop the loop")
    assert "Stop the loop" in await editor.lenses("upload.py")
    assert not editor.received["window/showMessage"]
    await editor.run(status["command"])
    await editor.told("Nothing more is sent by itself.")
    await editor.status(f"{TITLE} · round 1 · feedback sent")
    assert not editor.received["window/showMessage"]
    assert scenario.status()["auto"] is False


async def test_sessions_are_told_apart_by_the_file_the_pin_or_a_question(world, scenario, connect):
    first = scenario.work()
    editor = await connect()
    editor.open("README.md")
    hold = Hold()
    live = scenario.claude.start()
    live.begin(
        "Tidy up", Shell("echo tidy > tidy.txt; until grep -q saved README.md; do sleep 0.05; done"), hold
    )
    world.wait_until((world.project / "tidy.txt").exists)
    editor.type("README.md", "Project", "saved by hand")
    await editor.lenses("README.md")
    editor.save("README.md")
    hold.wait()
    hold.release()
    live.wait_until_idle()
    live.quit()

    async def files(**arguments):
        editor.received["handoff/showDiff"].clear()
        await editor.command("diff", interactive=True, **arguments)
        return [each["path"] for each in (await editor.next("handoff/showDiff"))["files"]]

    assert await files(at=editor.at("upload.py", 0)) == ["upload.py"]
    editor.answers.append(live.id)
    assert await files() == ["tidy.txt"]
    assert {each["id"] for each in editor.received["handoff/ask"][0]["choices"]} == {first, live.id}
    await editor.command("editor.pin", session=first)
    assert await files(at=editor.at("tidy.txt", 0)) == ["upload.py"]

    title = next(label for label, row in (await editor.tree()).items() if row["id"].endswith(first))
    await editor.run(action_of((await editor.tree(title, "Changes"))["upload.py"], "exclude"))
    left_out = (await editor.tree(title, "Changes"))["upload.py"]
    assert left_out["kind"] == "left_out"
    await editor.run(action_of(left_out, "include"))
    assert (await editor.tree(title, "Changes"))["upload.py"]["description"] == "+3 −0"


async def test_an_editor_started_by_an_agents_command_gives_no_verdicts(world, scenario, connect):
    scenario.work()
    scenario.review(ENDLESS)
    session = scenario.claude.start()
    session.begin(GOAL + " again", Shell("touch running; until test -e done; do sleep 0.05; done"))
    world.wait_until((world.project / "running").exists)
    agents, persons = await connect(env={"CLAUDE_CODE_SESSION_ID": session.id}), await connect()
    for name, arguments in [
        ("accept", {"id": "R1.F1"}),
        ("feedback", {}),
        ("config.set", {"key": "review.read_only"}),
    ]:
        assert (await agents.command(name, interactive=True, **arguments))["error"]["code"] == "WRONG_SESSION"
    assert (await agents.command("editor.mark", decision="accept"))["error"]["code"] == "WRONG_SESSION"
    assert (await agents.command("status"))["review"]["findings"][0]["verdict"] == "pending"
    assert (await persons.command("accept", id="R1.F1"))["review"]["findings"][0]["verdict"] == "accept"
    world.write("done", "")


async def test_a_finding_follows_the_agents_edit_and_rename(scenario, connect):
    session = scenario.work()
    scenario.review(ENDLESS)
    editor = await connect()
    await editor.shows_findings("upload.py", {"F1": 1})
    move = Shell("mkdir net; (echo import os; cat upload.py) > net/send.py; rm upload.py")
    scenario.work(move, goal="Move it", resume=session)
    await editor.shows_findings("net/send.py", {"F1": 2})
    await editor.shows_findings("upload.py", {})
    assert "Accept" in await editor.lenses("net/send.py", 2)
