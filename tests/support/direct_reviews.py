"""One turn of a known agent as reviewer, without the hub."""

import asyncio
from dataclasses import dataclass
from typing import Any

import pytest

from handoff_review.agents import registry
from handoff_review.refusal import Refusal
from handoff_review.settings import ReviewerSpec
from tests.support.assignments import Watcher, assignment
from tests.support.world import World


@dataclass(frozen=True)
class DirectReviews:
    agent: str

    def run(
        self, world: World, session: str | None = None, title: str = "Review: a test", **spec: str
    ) -> Watcher:
        given = assignment(world, spec=ReviewerSpec(agent=self.agent, **spec), session=session, title=title)
        asyncio.run(registry.load(self.agent).reviewer.run(given, watcher := Watcher()))
        return watcher

    def refusal(self, world: World, **fields: Any) -> Refusal:
        with pytest.raises(Refusal) as refused:
            self.run(world, **fields)
        return refused.value
