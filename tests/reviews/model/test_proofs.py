import json
from dataclasses import replace

import pytest
from pydantic import TypeAdapter

from handoff_review.refusal import Refusal
from handoff_review.reviews.messages.proofs import for_author
from handoff_review.reviews.model.changed_files.parts import plan_round
from handoff_review.reviews.model.changed_files.split import Size
from handoff_review.reviews.model.drafts import draft
from handoff_review.reviews.model.proof import Obstacle, Proof, ProofResult, Script
from handoff_review.reviews.model.report import ReportedProof, read_report
from handoff_review.reviews.model.status import round_outcome
from handoff_review.reviews.model.transitions import proofs, verdicts
from tests.reviews.model.builders import changed, found, reported, revised, started

TOKEN = "ghp_" + "k3Jd8sLq0Zx7Vb2Nm5Rt9Wy1Ue4Ia6Oc8Pf0"
PROOF = Proof(Script("sh t.sh", "boom"))
FAILS, PASSES = ProofResult("reproduced", "boom", 1), ProofResult("passes", "", 0)


def finding_with(proof):
    report = {"outcome": "request_changes", "findings": [{"severity": "major", "title": "T", "proof": proof}]}
    return read_report(None, json.dumps(report)).findings[0]


def drafted(**proof) -> Proof:
    return draft(finding_with({"command": "sh t.sh", "expect": "boom"} | proof), "m", None, None).proof


@pytest.mark.parametrize(
    "files",
    [
        {"t.sh": "exit 1", "empty": ""},
        [{"path": "t.sh", "text": "exit 1"}, {"path": "empty", "text": ""}],
        [{"name": "t.sh", "content": "exit 1"}, {"path": "empty", "text": None}],
    ],
)
def test_files_are_read_in_either_shape(files):
    given = {"files": files, "command": "sh t.sh", "expect": "boom"}
    wanted = ReportedProof(command="sh t.sh", expect="boom", files={"t.sh": "exit 1", "empty": ""})
    assert finding_with(given).proof == finding_with(json.dumps(given)).proof == wanted


@pytest.mark.parametrize(
    "proof",
    [
        "I ran needle",
        {"files": {"needle": "x"}},
        {"command": ["needle"]},
        {"command": "needle", "files": ["t.sh"]},
        {"command": "needle", "files": {"t.sh": 3}},
        {"command": "needle", "files": [{"path": {}, "text": "a"}, {"path": ["t"]}]},
        {"command": "needle", "files": [{"path": "t", "text": "a"}, {"path": "t", "text": "b"}]},
    ],
)
def test_an_unreadable_proof_stays_as_text_and_costs_no_finding(proof):
    finding = finding_with(proof)
    assert finding.proof is None
    assert "needle" in finding.detail


def test_a_strict_schemas_empty_proof_is_none():
    finding = finding_with({"files": None, "command": "", "expect": ""})
    assert (finding.proof, finding.detail) == (None, "")


@pytest.mark.parametrize("path", ["../x", "a/../../x", "/etc/x", ".git/hooks/x", "a/.GIT/x", "", ".", "a\0"])
def test_a_proof_with_a_file_outside_the_project_never_runs(path):
    proof = drafted(files={path: "x"})
    assert (proof.state, proof.result.obstacle) == ("unavailable", Obstacle.BAD_PATH)
    assert proof.malformed


def test_a_proof_needs_an_expected_text_and_a_sane_size():
    assert drafted(files={"./a//b": ""}).state == "running"
    assert drafted(expect=" ").result.obstacle is Obstacle.NO_EXPECT
    large = drafted(files={"t.sh": "x" * 60_000})
    assert (large.result.obstacle, large.script.files) == (Obstacle.TOO_LARGE, ())


def test_a_secret_is_run_as_given_and_never_stored():
    proof, codec = drafted(files={"t.sh": f"curl -H {TOKEN}"}), TypeAdapter(Proof)
    assert TOKEN in proof.runnable.files[0].text
    assert TOKEN not in (stored := codec.dump_json(proof).decode()) + repr(proof)
    assert codec.validate_json(stored).runnable is None


def test_only_what_was_reproduced_can_pass():
    assert PROOF.state_after(0, has_expected=True) == "not_reproduced"
    assert PROOF.state_after(1, has_expected=False) == "not_reproduced"
    assert PROOF.state_after(1, has_expected=True) == "reproduced"
    assert replace(PROOF, was_reproduced=True).state_after(0, has_expected=False) == "passes"


def test_a_proof_changes_no_outcome_and_no_verdict():
    review = proofs.take_result(reported(started(), found("T", proof=PROOF)), "F1", FAILS, 1)
    fixed = proofs.take_result(review, "F1", PASSES, 2)
    assert (round_outcome(fixed, fixed.round), fixed.findings[0].status) == ("request_changes", "open")
    rejected = proofs.take_result(verdicts.decide(review, ["F1"], "reject", "", 0), "F1", FAILS, 2)
    assert round_outcome(rejected, rejected.round) == "cleared"


def test_reproduced_findings_come_first_within_a_severity():
    drafts = found("plain"), found("minor", severity="minor", proof=PROOF), found("major", proof=PROOF)
    review = reported(started(), *drafts, found("blocker", severity="blocker"))
    for key in ("F2", "F3"):
        review = proofs.take_result(review, key, FAILS, 1)
    ordered = sorted(review.findings, key=lambda each: each.priority)
    assert [each.title for each in ordered] == ["blocker", "major", "plain", "minor"]


def test_a_stopped_rerun_keeps_the_last_result_and_says_that_it_is_old():
    review = reported(started(), found("A", proof=PROOF), found("B", 2, proof=PROOF))
    review = proofs.start(proofs.take_result(review, "F1", FAILS, 1), ["F1"], outdated=True)
    again, first = (each.proof for each in proofs.stop(review, Obstacle.INTERRUPTED).findings)
    assert (again.state, again.outdated, first.state) == ("reproduced", True, "unavailable")


def test_a_repeat_drops_no_proof():
    other = Proof(Script("sh other.sh", "bang"))
    first = reported(started(), found("T", proof=PROOF))
    for result, stays, goes in ((FAILS, "t.sh", "other.sh"), (PASSES, "other.sh", "t.sh")):
        earlier = revised(proofs.take_result(first, "F1", result, 1))
        (finding,) = reported(earlier, found("T", proof=other)).findings
        assert stays in finding.proof.script.command
        assert goes in finding.remarks[-1].text
    assert reported(revised(first), found("T")).findings[0].proof == PROOF


def test_feedback_holds_whole_files_while_there_is_room():
    large, small = drafted(files={"t.sh": "echo a\n" * 4000}), drafted(files={"t.sh": "echo b"})
    review = reported(
        started(), *(found(f"T{n}", proof=each) for n, each in enumerate((large, large, small)))
    )
    first, second, third = for_author(review.findings).values()
    assert (first.count("echo a"), second.count("echo a"), third.count("echo b")) == (4000, 0, 1)
    assert "handoff show" in second


def test_asking_for_a_missing_proof_starts_none():
    review = proofs.stop(reported(started(), found("A", proof=PROOF), found("B", 2)), Obstacle.INTERRUPTED)
    with pytest.raises(Refusal, match="F2 came with no proof"):
        proofs.chosen(review, ["F1", "F2"])
    assert [each.id for each in proofs.chosen(review, [])] == ["F1"]


@pytest.mark.parametrize(("result", "awake"), [(FAILS, (2,)), (PASSES, (1, 2))])
def test_a_proof_that_passes_wakes_its_part_wherever_the_fix_is(result, awake):
    review = proofs.take_result(reported(started(), found("Bug", proof=PROOF)), "F1", result, 1)
    plan = plan_round(review, [changed("b.py", None, "b\n")], {"b.py": Size(9, 9)}, Size(5, 99), 2)
    assert plan.awake == awake
