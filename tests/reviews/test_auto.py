"""`--auto` and `start_on`, with a live author."""

from tests.reviews.scenario import ENDLESS, RENAME, UPLOAD
from tests.support.hooked_session import HookedSession
from tests.support.steps import Hold, Report, Say, Shell, Write, finding

BOUND = Shell("sed -i 's/while True/for _ in range(3)/' upload.py")
UNBOUND = Shell("sed -i 's/for _ in range(3)/while True/' upload.py")
F1_FIXED = [{"id": "F1", "status": "fixed"}]


def feedback_count(scenario):
    return scenario.author.last.text.count("[Handoff Review, message")


def test_the_loop_runs_to_approval(world, scenario):
    scenario.live()
    scenario.reviewer.will(Report(ENDLESS), Report(earlier=F1_FIXED))
    scenario.author.will(BOUND, Say("F1: bounded."))
    review = world.handoff("review", "--auto")["review"]
    assert (review["round"], review["outcome"], review["auto"]) == (2, "approve", False)
    assert "approved" in review["auto_stopped"]
    assert "F1: bounded." in scenario.reviewer.last.text
    assert feedback_count(scenario) == 1


def test_the_loop_stops_where_it_would_get_nowhere(world, scenario):
    world.configure(review={"max_deliveries_per_minute": 20})
    session = scenario.live()

    def reason(reports, turns=()):
        scenario.reviewer.will(*reports)
        scenario.author.will(*turns)
        review = world.handoff("review", "--auto", "--new")["review"]
        session.wait_until_idle()
        assert scenario.reviewer.finished
        assert scenario.author.finished
        return review["auto_stopped"]

    assert "Only nits" in reason([Report(RENAME)])
    assert feedback_count(scenario) == 0
    assert "changed nothing" in reason([Report(ENDLESS)], [Say("No.")])
    unmoved = Report(outcome="request_changes")
    assert "settled no finding" in reason([Report(ENDLESS), unmoved], [Write("x.py", "x\n"), Say("Done.")])
    back = Report(finding("Three tries are too few", "upload.py", 2), earlier=F1_FIXED)
    assert "undoes round 2" in reason([Report(ENDLESS), back], [BOUND, Say("Done."), UNBOUND, Say("Undone.")])

    scenario.reviewer.will(Report(outcome="could_not_review"))
    assert world.refusal("review", "--auto", "--new")["code"] == "REVIEW_FAILED"
    assert "reviewer failed" in scenario.status()["auto_stopped"]


def test_the_person_takes_over_with_one_action(world, scenario):
    session = scenario.live()
    ways = [
        (lambda: world.handoff("stop"), "You stopped it."),
        (lambda: session.command("stop"), "You stopped it."),
        (lambda: session.prompt("Wait, do it my way"), "You wrote to the author."),
        (lambda: world.handoff("hub", "stop"), "hub"),
    ]
    for act, why in ways:
        scenario.reviewer.will(hold := Hold(), Report(ENDLESS))
        assert world.handoff("review", "--auto", "--new", "--detach")["review"]["auto"]
        hold.wait()
        act()
        assert why in scenario.status_when(lambda review: not review["auto"])["auto_stopped"]
        hold.release()
        assert scenario.status_when(lambda review: review["state"] != "reviewing")["delivery"] is None
    assert feedback_count(scenario) == 0


def test_start_on_reviews_by_itself_and_sends_nothing(world, scenario):
    world.configure(review={"start_on": "commit"})
    session = scenario.claude.start()
    session.prompt("Write it", Write("upload.py", UPLOAD), Shell("git commit -m nothing-staged"))
    scenario.reviewer.will(Report(ENDLESS), Report(earlier=F1_FIXED))
    session.prompt("Commit it", Shell("git add . && git commit -m upload"))
    assert "Commit it" in scenario.reviewer.wait_for("+    while True:").text
    assert scenario.status_when(lambda review: review["findings"])["delivery"] is None

    world.configure(review={"start_on": "turn"})
    session.prompt("Only talk")
    session.prompt("Bound it", BOUND)
    assert scenario.status_when(lambda review: review["outcome"] == "approve")["round"] == 2
    assert feedback_count(scenario) == 0


def test_a_commit_starts_a_review_even_if_another_call_ends_first(world):
    world.configure(review={"start_on": "commit", "reviewers": ["checks"]})
    session = HookedSession(world)
    session.write("upload.py", UPLOAD)
    committing = session.begin_call("Bash", command="git add . && git commit -m upload")
    session.end_call(session.begin_call("Bash", command="ls"))
    world.commit({"upload.py": UPLOAD})
    session.end_call(committing)
    session.end_turn()
    assert world.wait_for_review(state="feedback_ready")["session"] == session.id
