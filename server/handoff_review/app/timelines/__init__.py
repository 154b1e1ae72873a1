"""What each session changed, in each workspace."""

from handoff_review.app.timelines.service import Timelines

__all__ = ["Timelines"]
