"""What editors' views of reviews work with."""

from dataclasses import dataclass

from handoff_review.reviews.services import ReviewServices
from handoff_review.views.editor.cache import ViewCache
from handoff_review.views.editor.marks import SavedMarks


@dataclass(frozen=True)
class EditorServices(ReviewServices):
    cache: ViewCache
    saved_marks: SavedMarks
