"""Real Claude Code as author and reviewer, around one small change."""

from typing import Any

from tests.support.steps import Report, Step, Write, finding
from tests.support.world import World

GOAL = "Retry failed uploads"
UPLOAD = "def upload(data):\n    while True:\n        send(data)\n"
FIXED = "def upload(data):\n    for _ in range(3):\n        send(data)\n"
ENDLESS = finding("The retries never stop", "upload.py", 2, quote="while True:", detail="It spins.")
RENAME = finding("Rename send", "upload.py", 3, quote="send(data)", severity="nit")


class Scenario:
    def __init__(self, world: World) -> None:
        self.world = world
        self.claude = world.agent("claude", connect=True)
        self.reviewer = self.claude.reviewer
        self.author = self.claude.author

    def work(self, *steps: Step, goal: str = GOAL, resume: str | None = None) -> str:
        """A session that has ended by the time this returns."""
        return self.claude.run(goal, *(steps or [Write("upload.py", UPLOAD)]), resume=resume)

    def live(self):
        session = self.claude.start()
        session.prompt(GOAL, Write("upload.py", UPLOAD))
        return session

    def review(self, *findings: dict[str, Any], options: tuple[str, ...] = ()) -> dict[str, Any]:
        self.reviewer.will(Report(*findings))
        return self.world.handoff("review", *options)["review"]

    def status(self, *options: str) -> dict[str, Any]:
        return self.world.handoff("status", *options)["review"]

    def status_when(self, wanted, *options: str) -> dict[str, Any]:
        def reached():
            review = self.status(*options)
            return review if wanted(review) else None

        return self.world.wait_until(reached, lambda: f"another status than {self.status(*options)}")


def by_title(review: dict[str, Any], field: str) -> dict[str, Any]:
    return {each["title"]: each[field] for each in review["findings"]}
