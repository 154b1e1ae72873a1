"""What editors' views of reviews work with."""

from dataclasses import dataclass

from handoff_review.reviews.services import ReviewServices
from handoff_review.store.documents import Documents
from handoff_review.views.editor.cache import ViewCache
from handoff_review.views.editor.marks import SavedMarks
from handoff_review.views.editor.viewed import ViewedFiles


@dataclass(frozen=True)
class Pin:
    id: str  # a workspace
    session: str


@dataclass(frozen=True)
class EditorServices(ReviewServices):
    cache: ViewCache
    saved_marks: SavedMarks
    pins: Documents[Pin]
    viewed: ViewedFiles
