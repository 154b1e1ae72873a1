"""For tests that call a reviewer directly, without the hub."""

from dataclasses import dataclass, field
from typing import Any

from handoff_review.agents.interface import REVIEWER_MARK, Assignment
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage
from tests.support.driver import REVIEWER_WORDS
from tests.support.world import World


def assignment(world: World, agent: str = "any", **fields: Any) -> Assignment:
    """Laid out as the hub lays it out: the scratch folder is inside the hidden state folder."""
    usual = {
        "prompt": f"{REVIEWER_WORDS}. Look at the project.",
        "title": "Review: a test (round 1)",
        "spec": ReviewerSpec(agent=agent),
        "workspace": world.project,
        "scratch": world.folder("handoff/scratch/R1"),
        "env": world.env | {REVIEWER_MARK: "1"},
        "hidden": (world.handoff_home,),
    }
    return Assignment(**usual | fields)


@dataclass
class Watcher:
    """A `Progress` that remembers."""

    session: str | None = None
    protection: Protection | None = None
    activities: list[str] = field(default_factory=list)
    usage: Usage = field(default_factory=Usage)

    def started(self, session: str, protection: Protection) -> None:
        self.session, self.protection = session, protection

    def doing(self, activity: str) -> None:
        self.activities.append(activity)

    def spent(self, usage: Usage) -> None:
        self.usage += usage
