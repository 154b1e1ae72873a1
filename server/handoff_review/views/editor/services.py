"""What editors' views of reviews work with."""

from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING

from handoff_review.reviews.services import ReviewServices

if TYPE_CHECKING:
    from handoff_review.views.editor.cache import ViewCache
    from handoff_review.views.editor.marks import SavedMarks


@dataclass(frozen=True)
class EditorServices(ReviewServices):
    @cached_property
    def cache(self) -> "ViewCache":
        from handoff_review.views.editor.cache import ViewCache

        return ViewCache(self)

    @cached_property
    def saved_marks(self) -> "SavedMarks":
        from handoff_review.views.editor.marks import SavedMarks

        return SavedMarks(self)
