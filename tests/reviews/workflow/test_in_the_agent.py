"""The loop without leaving the agent: slash commands, `request_review` and `review.auto`."""

from tests.reviews.scenario import ENDLESS, FIXED, RENAME, UPLOAD
from tests.reviews.workflow.flow import earlier, rows, turn
from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import McpClient, text_of
from tests.support.steps import Fail, Hold, Report, Say, finding


def test_findings_and_items_are_read_and_ruled_on_by_slash_commands(world, flow):
    author = flow.author()
    flow.review(ENDLESS, RENAME, finding("No docs", severity="minor"), finding("No test"))

    assert "accept" in author.slash("help")
    assert all(title in author.slash("show") for title in ("The retries never stop", "No docs"))
    assert "No docs" not in author.slash("show f1")
    author.slash("reject F2 it's public: don't --force it")
    author.slash("defer F4")
    assert "Accepted F1." in author.slash("accept --severity major")
    assert "Accepted F3." in author.slash("accept --all")
    assert rows(flow.status(), "verdict", "note") == [
        ("accept", ""),
        ("reject", "it's public: don't --force it"),
        ("accept", ""),
        ("defer", ""),
    ]
    flow.reviewer.will(Say("On a 500."))
    author.slash("ask F1 when?")
    world.wait_until(lambda: "On a 500." in author.slash("show F1"), "the answer")
    world.wait_until(lambda: [author.prompt("Go on")] and "answered: On a" in str(author.notices), "a notice")

    agent = McpClient(world, session=author.id)
    call, _batch = agent.propose("Clean-ups", "Drop the cache")
    assert "Drop the cache" in author.slash("items")
    author.slash("items decide --reject-all --submit")
    assert agent.result(call)["structuredContent"]["items"][0]["decision"] == "reject"


def test_an_agent_gets_its_work_reviewed_within_limits_that_only_a_prompt_renews(world, flow):
    world.configure(review={"auto": True, "max_rounds": 2})
    author = HookedSession(world, attended=False)
    agent = McpClient(world, session=author.id)

    def request(**given):
        return text_of(agent.call("request_review", given))

    author.prompt("Retry uploads, and get it reviewed")
    assert "NO_CHANGES" in request()
    assert "INVALID" in request(reviewer="claude")
    author.write("upload.py", UPLOAD)
    flow.reviewer.will(Report(ENDLESS))
    assert "The retries never stop" in request(focus="the loop")
    assert "the loop" in flow.reviewer.last_prompt
    assert "The retries never stop" in request()
    review = flow.status()
    assert (review["state"], review["auto"], rows(review, "verdict")) == (
        "feedback_sent",
        False,
        [("pending",)],
    )

    author.write("upload.py", FIXED)
    flow.reviewer.will(Report(earlier=earlier(F1="fixed")))
    assert "approved" in request()
    author.write("more.py", "a = 1\n")
    assert "MAX_ROUNDS" in request()
    assert len(flow.reviewer.prompts) == 2
    author.end_turn()
    assert (author.prompt("Go on"), author.notices) == ("", [])

    flow.reviewer.will(Fail(500), Report())
    assert "REVIEW_FAILED" in request()
    assert "approved" in request()


def test_an_interrupted_request_leaves_the_findings_to_the_person(world, flow):
    author = flow.author()
    agent = McpClient(world, session=author.id)
    flow.reviewer.will(hold := Hold(), Report(ENDLESS))
    call = agent.begin("request_review", {})
    hold.wait()
    agent.cancel(call)
    assert "interrupted" in text_of(agent.result(call))
    hold.release()
    assert flow.status_when(state="feedback_ready")["delivery"] is None


def test_with_auto_every_task_loops_and_a_clean_one_calls_nobody(world, flow):
    world.configure(review={"auto": True, "start_on": "turn"})
    flow.reviewer.will(Report())
    author = HookedSession(world, attended=False)  # so that a notice waits for no plugin
    turn(author, {"upload.py": UPLOAD})
    assert "approved" in world.wait_for_review(outcome="approve", auto=False)["auto_stopped"]

    flow.reviewer.will(Report(ENDLESS))
    turn(author, {"more.py": "a = 1\n"})
    assert author.notices == []
    assert "can't be woken" in flow.status_when(outcome="request_changes", auto=False)["auto_stopped"]


def test_an_agents_retries_count_as_rounds_even_of_a_round_from_before_the_prompt(world, flow):
    world.configure(review={"max_rounds": 2})
    flow.reviewer.will(*[Report(outcome="could_not_review")] * 4)
    author = flow.author()
    world.run("handoff", "review", check=False)
    agent = McpClient(world, session=author.id)
    author.prompt("Get it reviewed")

    answers = [text_of(agent.call("request_review", {})) for _ in range(3)]

    assert ["MAX_ROUNDS" in each for each in answers] == [False, False, True]
    assert len(flow.reviewer.prompts) == 3


def test_the_token_budget_holds_for_an_agents_shell_too(world, flow):
    world.configure(review={"max_auto_tokens": 100})
    flow.reviewer.usage = {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}
    flow.reviewer.will(*[Report(outcome="could_not_review")] * 5)
    author = HookedSession(world)
    author.prompt("Retry uploads")
    author.write("upload.py", UPLOAD)

    def run(command):
        return author.run(f"CLAUDE_CODE_SESSION_ID={author.id} handoff {command} 2>&1 || true")

    run("review")
    author.write("upload.py", FIXED)
    for command in ("retry", "revision", "review"):
        assert "tokens is spent" in run(command)
    assert "upload.py" in run("revision --dry-run")
    assert len(flow.reviewer.prompts) == 1


def test_the_token_budget_counts_reviews_that_an_agent_starts_of_others_work(world, flow):
    world.configure(review={"max_auto_tokens": 200})
    flow.reviewer.usage = {"inputTokens": 90, "outputTokens": 10, "totalTokens": 100}
    flow.reviewer.will(*[Report(outcome="could_not_review")] * 4)
    for name in "abc":
        world.commit({f"{name}.py": UPLOAD})
    agent = HookedSession(world)
    agent.prompt("Look over the last commits")

    def is_refused(command):
        return "is spent" in agent.run(f"CLAUDE_CODE_SESSION_ID={agent.id} handoff {command} 2>&1 || true")

    world.run("handoff", "review", "--commit", "HEAD~2", check=False)  # the person's own doesn't count
    assert not is_refused("review --commit HEAD~1")
    assert not is_refused("retry --review R2")
    world.handoff("close", "--review", "R2")
    assert is_refused("review --commit HEAD")
    assert len(flow.reviewer.prompts) == 3
    agent.prompt("Go on")
    assert not is_refused("review --commit HEAD")


def test_an_agent_is_not_told_to_retry_what_the_person_cancelled(world, flow):
    author = flow.author()
    agent = McpClient(world, session=author.id)
    flow.reviewer.will(hold := Hold(), Report())
    call = agent.begin("request_review", {})
    hold.wait()
    world.handoff("cancel")
    hold.release()

    assert "Stop, and tell the person" in text_of(agent.result(call))


def test_a_request_takes_the_place_of_queued_feedback_and_keeps_its_note(world, flow):
    author = flow.author()
    flow.review(ENDLESS)
    world.handoff("feedback", "--note", "Keep the API")

    answer = text_of(McpClient(world, session=author.id).call("request_review", {}))

    assert "The retries never stop" not in author.prompt("Go on")
    assert "The retries never stop" in answer
    assert "Keep the API" in answer


def test_a_request_needs_no_model_where_only_the_checks_review(world, flow):
    world.configure(review={"reviewers": ["checks"]})
    agent = McpClient(world, session=flow.author().id)

    first, second = (agent.call("request_review", {}) for _ in range(2))

    assert text_of(first) == text_of(second)


def test_a_loop_that_was_stopped_by_a_slash_command_stays_stopped(world, flow):
    world.configure(review={"auto": True, "start_on": "turn"})
    flow.reviewer.will(hold := Hold(), Report(ENDLESS))
    author = flow.author()
    hold.wait()
    author.slash("stop")
    hold.release()
    flow.status_when(state="feedback_ready")
    world.handoff("feedback")
    flow.reviewer.will(hold := Hold(), Report())

    author.take_feedback()
    author.write("upload.py", FIXED)
    author.end_turn()

    hold.wait()
    assert not flow.status()["auto"]
    hold.release()


def test_a_loop_that_starts_during_a_request_leaves_that_round_to_it(world, flow):
    author = HookedSession(world)
    author.prompt("Retry uploads, and get it reviewed")
    author.write("upload.py", UPLOAD)
    agent = McpClient(world, session=author.id)
    flow.reviewer.will(hold := Hold(), Report(ENDLESS), Report(earlier=earlier(F1="fixed")))
    call = agent.begin("request_review", {})
    hold.wait()
    world.handoff("auto")
    hold.release()

    assert "The retries never stop" in text_of(agent.result(call))
    assert "The retries never stop" not in author.end_call(author.begin_call("Read"))
    author.write("upload.py", FIXED)
    author.end_turn("F1: fixed.")
    assert flow.status_when(round=2, auto=False)["outcome"] == "approve"
