"""What authors and reviewers are told about proofs."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_review.reviews.model.changed_files.parts import Plan, findings_for
from handoff_review.reviews.model.proof import Obstacle, Proof
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.text.markup import fenced, shorten

_MAX_OUTPUT = 1000
_MAX_FILE_CHARS = 40_000

FOR_AUTHOR = (
    "A proof is a test of its finding. Read it before you run it, and never put its files over existing "
    "ones. Where it shows the defect, make it pass by fixing the code, and keep it as a test."
)


def state_of(proof: Proof) -> str:
    said = {
        "running": "still running",
        "reproduced": "reproduced" + ("; this change broke it" if proof.regression else ""),
        "not_reproduced": "fails differently now" if proof.was_reproduced else "not reproduced",
        "passes": "was reproduced, and passes now",
        "unavailable": "couldn't be run",
    }[proof.state]
    return f"{said} (files have changed since that run)" if proof.outdated and not proof.running else said


def for_author(findings: Sequence[Finding]) -> dict[str, str]:
    """By finding. Files are given while there is room, since a hook can hand over only so much."""
    said, room = {}, _MAX_FILE_CHARS
    for finding in findings:
        if proof := finding.proof:
            size = sum(len(each.text) for each in proof.script.files)
            said[finding.id] = _for_author(proof, with_files=size <= room)
            room -= size if size <= room else 0
    return said


def _for_author(proof: Proof, *, with_files: bool) -> str:
    """One that showed nothing, or that we refused, has nothing in it to keep."""
    result = proof.result
    showed_nothing = result and result.state == "not_reproduced" and not proof.was_reproduced
    if showed_nothing or proof.malformed or (result and result.obstacle is Obstacle.REFUSED):
        return f"Proof: {state_of(proof)}."
    script = proof.script.text
    if not with_files:
        script = f"{replace(proof.script, files=()).text}\nIts files are in `handoff show --format markdown`."
    return "\n".join(filter(None, (f"Proof: {state_of(proof)}.", script, _output(proof))))


def for_reviewer(review: Review, part: int) -> str:
    """How the open findings' proofs stand. It follows the brief, since they run after that is written."""
    entries = [
        f"{each.id}: proof {state_of(each.proof)}\n$ {shorten(each.proof.script.command, 200)}\n"
        + _output(each.proof, 300)
        for each in findings_for(review, part, Plan({}, (part,)))
        if each.kept and each.proof and (each.round < review.round.number or each.carried_from)
    ]
    if not entries:
        return ""
    return (
        "## Proofs of earlier findings\n\nWe ran these. A pass doesn't show that the fix is whole, and a "
        "failure may mean that the proof no longer fits: read the code before you give a status.\n\n"
    ) + fenced("\n\n".join(entry.strip().replace("\n", "\n  ") for entry in entries), "text")


def _output(proof: Proof, limit: int = _MAX_OUTPUT) -> str:
    result = None if proof.running else proof.result
    has_failed = result and result.exit_code and result.output
    return f"Its output ended:\n{result.output.rstrip()[-limit:]}" if result and has_failed else ""
