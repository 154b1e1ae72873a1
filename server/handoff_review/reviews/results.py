"""What the review commands hand back. `views/reviews` turns it into what people and programs see."""

from dataclasses import dataclass

from handoff_review.reviews.export.schema import PartView
from handoff_review.runtime.arguments import Result


@dataclass(frozen=True)
class ReviewChanged:
    review: str
    message: str  # what the command just did


@dataclass(frozen=True)
class FeedbackWritten(ReviewChanged):
    text: str
    undecided: int


class BriefResult(Result):
    brief: str  # every part's, one after the other
    parts: list[PartView]
    size: str  # as the start of a review would say it

    def sentence(self) -> str:
        return self.brief


class NothingToCommit(Result):
    """A pass for `review --staged --fail-on`, with no review."""

    review: None = None
    message: str

    def sentence(self) -> str:
        return self.message
