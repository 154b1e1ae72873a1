"""Running findings' proofs on the files as they are now."""

from typing import Annotated

from pydantic import Field

from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.reviews.results import ReviewChanged
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _


class Prove(OfReview):
    ids: Annotated[list[str], Positional("ID")] = Field(
        [], description="such as F1 or R3.F1; else every open finding that has a proof"
    )


def can_prove(status: ReviewStatus) -> bool:
    return not status.review.closed and any(each.proof for each in status.review.findings)


async def prove(services: ReviewServices, caller: Caller, asked: Prove) -> ReviewChanged:
    review = await choose_review(services, caller, asked, can_prove, asked.ids)
    started = services.prover.request(review.id, asked.ids, caller.env)
    return ReviewChanged(review.id, _("Running the proofs of {ids}", ids=", ".join(started)))
