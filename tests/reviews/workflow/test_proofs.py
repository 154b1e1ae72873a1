"""Proofs, run for real in the lab, on a shell library with a regression."""

import json
import uuid

import psutil
import pytest

from tests.reviews.workflow.flow import by_id, earlier, turn
from tests.support.lsp_editor import LspEditor
from tests.support.steps import Report, finding

GOOD, BROKEN = "add() { echo $(($1 + $2)); }\n", "add() { echo $(($1 - $2)); }\n"
FIXED = "add() { echo $(($2 + $1)); }\n"
CHECK = '. ./calc.sh\n[ "$(add 2 2)" = 4 ] || { echo "wrong sum: $(add 2 2)"; exit 1; }\n'
PROOF = {"files": {"tests/sum.sh": CHECK}, "command": "sh tests/sum.sh", "expect": "wrong sum"}
SUBTRACTS = finding("It subtracts", "calc.sh", 1, proof=PROOF)
TOKEN = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Rt9Wy1Ue4Ia6Oc8Pf0"


@pytest.fixture
def author(flow):
    flow.world.commit({"calc.sh": GOOD})
    return flow.author({"calc.sh": BROKEN})


def proven(title, **proof):
    return finding(title, proof=PROOF | proof)


def proof_when(flow, state, key="F1"):
    def reached():
        proof = flow.finding(key)["proof"]
        return proof if proof["state"] == state else None

    return flow.world.wait_until(reached, lambda: f"{state}; it is {flow.finding(key)['proof']}")


class Hang:
    """A command that never ends, and whose process can be told from any other."""

    def __init__(self, world):
        self._world, self._seconds = world, str(10**8 + uuid.uuid4().int % 10**8)
        self.command = f"sleep {self._seconds}\n"

    def _processes(self):
        every = psutil.process_iter(["cmdline"])
        return [each for each in every if each.info["cmdline"] == ["sleep", self._seconds]]

    def is_running(self):
        return bool(self._processes())

    def end(self):
        (process,) = self._processes()
        process.kill()

    def wait(self, *, running):
        self._world.wait_until(lambda: self.is_running() == running, f"running to be {running}")


def test_a_proof_is_believed_only_as_far_as_it_ran(flow, author):
    as_list = [{"path": "tests/sum.sh", "text": CHECK}]
    review = flow.review(
        finding("No proof"),
        proven("Passes", command="true"),
        proven("Fails otherwise", command="echo other; false"),
        proven("Regression", files=as_list),
        proven("Old fault", command=f"printf '\\033[2J```\\n{TOKEN} wrong sum'; false"),
        proven("Replaces", files={"calc.sh": "echo wrong sum; exit 1"}, command="sh calc.sh"),
        proven("Edits", command="echo 'add() { :; }' >calc.sh; sh tests/sum.sh"),
        proven("Leaves", files={"../out.sh": "exit 1"}),
        proven("Writes", command="echo x > left; rm calc.sh"),
        proven("Sees what another wrote", command="test ! -e left || { echo wrong sum; false; }"),
    )
    proofs = {each["title"]: each["proof"] for each in review["findings"]}
    assert list(proofs)[:3] == ["Regression", "Old fault", "No proof"]
    assert {title: proof and (proof["state"], proof["regression"]) for title, proof in proofs.items()} == {
        "No proof": None,
        "Passes": ("not_reproduced", False),
        "Fails otherwise": ("not_reproduced", False),
        "Regression": ("reproduced", True),
        "Old fault": ("reproduced", False),
        "Replaces": ("unavailable", False),
        "Edits": ("unavailable", False),
        "Leaves": ("unavailable", False),
        "Writes": ("not_reproduced", False),
        "Sees what another wrote": ("not_reproduced", False),
    }
    assert "calc.sh would replace" in proofs["Replaces"]["note"]
    assert "changed calc.sh" in proofs["Edits"]["note"]
    assert flow.world.git("status", "--short").strip() == "M calc.sh"
    assert '"proof"' in flow.reviewer.last_prompt

    shown = [flow.output("show", *options) for options in ([], ["--format=markdown"], ["--format=sarif"])]
    for text in shown:
        assert text.index("Regression") < text.index("Old fault") < text.index("No proof")
        assert all(part in text for part in ("this change broke it", "$ sh tests/sum.sh", "wrong sum: 0"))
    assert json.loads(shown[2])["runs"][0]["results"][0]["properties"]["proof"]["files"] == PROOF["files"]
    feedback = flow.feedback_text()
    assert all(line in feedback for line in (*CHECK.split("\n"), "sh tests/sum.sh", "keep it as a test"))
    assert "sh calc.sh" not in feedback
    stored = b"".join(path.read_bytes() for path in flow.world.handoff_home.rglob("store.db*"))
    everything = "".join([*shown, feedback, stored.decode(errors="replace")])
    assert TOKEN not in everything
    assert "\x1b" not in "".join([*shown, feedback])


async def test_a_fix_is_verified_for_no_tokens_and_approves_nothing(flow, author):
    flow.review(SUBTRACTS)
    editor = LspEditor(flow.world)
    await editor.start()
    try:
        editor.open("calc.sh")
        (diagnostic,) = await editor.shows_findings("calc.sh", {"F1": 0})
        assert "wrong sum: 0" in diagnostic["message"]
        assert any("this change broke it" in title for title in await editor.lenses("calc.sh"))
        assert "$ sh tests/sum.sh" in json.dumps(await editor.threads("calc.sh"))
        assert "F1: Run the proof" in await editor.actions("calc.sh", 0)
        # It keeps the proof as a test, but one that can't fail. Ours is the one that runs.
        turn(author, {"tests/sum.sh": "true\n", "calc.sh": BROKEN.replace("-", "* 3 *")})
        flow.world.wait_until(lambda: "wrong sum: 12" in flow.finding("F1")["proof"]["output"], "a rerun")
        turn(author, {"calc.sh": FIXED})
        await editor.until(lambda: "proof passes now" in editor.diagnostics("calc.sh")[0]["message"])
    finally:
        await editor.stop()
    review = flow.status()
    assert (review["outcome"], by_id(review)["F1"]["verdict"]) == ("request_changes", "pending")
    assert (len(flow.reviewer.prompts), flow.gate("--base", "HEAD")["passed"]) == (1, False)

    flow.world.write("calc.sh", BROKEN)
    assert "$ sh tests/sum.sh" in flow.output("prove", "F1")
    assert flow.finding("F1")["proof"]["state"] == "reproduced"
    flow.world.write("calc.sh", FIXED)
    assert flow.revision(earlier=earlier(F1="fixed"))["outcome"] == "approve"
    assert "F1: proof was reproduced, and passes now\n" in flow.reviewer.last_prompt
    assert flow.world.refusal("prove")["code"] == "NOT_FOUND"


def test_a_rerun_gives_way_to_the_next_turn_a_cancel_and_a_close(flow, author):
    flow.review(SUBTRACTS)
    hang = Hang(flow.world)
    turn(author, {"calc.sh": hang.command})
    hang.wait(running=True)
    assert flow.finding("F1")["proof"]["state"] == "running"
    author.prompt("One more thing")
    assert proof_when(flow, "reproduced")["label"] == "reproduced before the last edits"
    hang.wait(running=False)
    author.end_turn()
    for command in ("cancel", "close"):
        hang.wait(running=True)
        assert by_id(flow.world.handoff(command)["review"])["F1"]["proof"]["state"] == "reproduced"
        assert not hang.is_running()
        turn(author, {})
    assert not list(flow.world.handoff_home.rglob("labs/*"))


def test_a_rerun_that_prove_takes_over_is_ended(flow, author):
    flow.review(SUBTRACTS)
    hang = Hang(flow.world)
    flow.world.configure(lab={"timeout_seconds": 3600})
    flow.world.write("calc.sh", hang.command)
    flow.world.spawn("handoff", "prove")
    hang.wait(running=True)
    flow.world.write("calc.sh", FIXED)
    assert by_id(flow.world.handoff("prove")["review"])["F1"]["proof"]["state"] == "passes"
    hang.wait(running=False)


@pytest.mark.parametrize("ending", ["by itself", "cancel"])
def test_a_turn_that_ends_during_a_run_gets_its_rerun_afterwards(flow, author, ending):
    flow.review(SUBTRACTS)
    hang = Hang(flow.world)
    flow.world.write("calc.sh", hang.command + BROKEN)
    flow.world.spawn("handoff", "prove")
    hang.wait(running=True)
    turn(author, {"calc.sh": FIXED})
    if ending == "cancel":
        flow.world.handoff("cancel")
        assert flow.finding("F1")["proof"]["state"] == "reproduced"
    else:
        hang.end()
        proof_when(flow, "passes")


def test_a_first_run_that_is_broken_off_can_be_had_later(flow, author):
    hang = Hang(flow.world)
    slow = proven("Slow", command=f"test -e quick || {hang.command}sh tests/sum.sh")
    flow.reviewer.will(Report(slow))
    flow.world.handoff("review", "--detach")
    hang.wait(running=True)
    assert [flow.world.refusal(name)["code"] for name in ("prove", "revision")] == ["BUSY", "BUSY"]
    psutil.Process(flow.world.handoff("hub", "status")["pid"]).kill()
    hang.wait(running=False)
    assert "interrupted" in proof_when(flow, "unavailable")["note"]

    flow.world.configure(lab={"timeout_seconds": 1})
    assert "ran out of time" in by_id(flow.world.handoff("prove")["review"])["F1"]["proof"]["note"]
    flow.world.configure(lab={"timeout_seconds": 60})
    flow.world.write("quick", "")
    proof = by_id(flow.world.handoff("prove")["review"])["F1"]["proof"]
    assert (proof["state"], proof["regression"]) == ("reproduced", False)


def test_the_loop_sends_the_proof_and_tells_the_reviewer_its_new_state(flow, author):
    flow.reviewer.will(Report(SUBTRACTS), Report(earlier=earlier(F1="fixed")))
    author.prompt("Wait")
    flow.world.handoff("review", "--auto", "--detach", "--now")
    flow.status_when(delivery="queued")
    assert "Proof: reproduced; this change broke it." in author.take_feedback()
    author.write("calc.sh", FIXED)
    author.end_turn("F1: fixed")
    flow.status_when(outcome="approve")
    assert "F1: proof was reproduced, and passes now\n" in flow.reviewer.last_prompt


def test_with_no_lab_the_finding_stays_and_no_proof_is_asked_for(flow, author):
    flow.world.configure(lab={"enabled": False})
    proof = by_id(flow.review(SUBTRACTS))["F1"]["proof"]
    assert (proof["state"], "lab.enabled" in proof["note"]) == ("unavailable", True)
    assert '"proof"' not in flow.reviewer.last_prompt
