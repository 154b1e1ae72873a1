"""Running proofs. They are evidence: nothing here touches a verdict, a severity or a status."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.proof import Obstacle, Proof, ProofResult
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.model.transitions.edits import require_open, with_findings
from handoff_review.text.i18n import _


def chosen(review: Review, ids: Sequence[str]) -> list[Finding]:
    """The findings whose proofs a person means: those named, or else all that are kept."""
    require_open(review)
    named = {each.id: each for each in map(review.finding, ids)}
    found = list(named.values()) or [each for each in review.kept if each.proof]
    if bare := [each.id for each in found if not each.proof]:
        raise Refusal(
            Code.INVALID,
            _("{ids} came with no proof.", ids=", ".join(bare)),
            _("Run `handoff prove` alone for the findings that have one."),
        )
    if not found:
        raise Refusal(
            Code.NOT_FOUND,
            _("No open finding of review {id} has a proof.", id=review.id),
            _("Run `handoff show` for its findings."),
        )
    return found


def start(review: Review, ids: Collection[str], *, outdated: bool) -> Review:
    """`outdated`: the files have changed since their last run."""
    require_open(review)
    return _changed(review, ids, lambda old: replace(old, running=True, outdated=old.outdated or outdated))


def take_result(
    review: Review, key: str, result: ProofResult, files_at: float, *, regression: bool = False
) -> Review:
    def taken(proof: Proof) -> Proof:
        return replace(
            proof,
            result=result,
            running=False,
            was_reproduced=proof.was_reproduced or result.state == "reproduced",
            regression=proof.regression or regression,
            # With no lab it has seen no files, so it is tried again at the next chance.
            files_at=proof.files_at if result.obstacle is Obstacle.NO_LAB else files_at,
            outdated=False,
        )

    return _changed(review, [key], taken)


def stop(review: Review, why: Obstacle, ids: Collection[str] | None = None) -> Review:
    """A proof that has run before goes back to its last result."""

    def stopped(proof: Proof) -> Proof:
        return replace(proof, running=False, result=proof.result or ProofResult.unavailable(why))

    return _changed(review, {each.id for each in review.proving} if ids is None else ids, stopped)


def _changed(review: Review, ids: Collection[str], change: Callable[[Proof], Proof]) -> Review:
    changed = (
        replace(each, proof=change(each.proof)) for each in review.findings if each.id in ids and each.proof
    )
    return with_findings(review, *changed)
