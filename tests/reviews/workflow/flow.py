"""A person's day with the real program and real git. Authors are hook payloads; the reviewer is scripted."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from tests.reviews.scenario import GOAL, UPLOAD
from tests.support.hooked_session import HookedSession
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report
from tests.support.world import World

Json = dict[str, Any]


class Flow:
    def __init__(self, world: World) -> None:
        self.world = world
        self.reviewer = ScriptedReviewer(world)

    def author(
        self, files: Mapping[str, str] | None = None, goal: str = GOAL, cwd: Path | None = None
    ) -> HookedSession:
        """A live session that has had one turn. Unless told otherwise, it wrote upload.py."""
        session = HookedSession(self.world, cwd=cwd)
        turn(session, {"upload.py": UPLOAD} if files is None else files, goal)
        return session

    def review(self, *given: str | Json, **report: Any) -> Json:
        """Runs `handoff review`. Strings are its options; the rest is what the reviewer reports."""
        return self._round("review", given, report)

    def revision(self, *given: str | Json, **report: Any) -> Json:
        return self._round("revision", given, report)

    def _round(self, command: str, given: tuple[str | Json, ...], report: Json) -> Json:
        cwd = report.pop("cwd", None)
        self.reviewer.will(Report(*(each for each in given if isinstance(each, dict)), **report))
        options = [each for each in given if isinstance(each, str)]
        return self.world.handoff(command, *options, cwd=cwd)["review"]

    def status(self, *options: str) -> Json:
        return self.world.handoff("status", *options)["review"]

    def status_when(self, *options: str, **fields: object) -> Json:
        """Waits for what the hub does by itself."""

        def reached() -> Json | None:
            review = self.world.handoff("status", *options).get("review")
            return review if review and all(review[name] == fields[name] for name in fields) else None

        def described() -> str:
            return f"{fields}; status is {self.world.run('handoff', 'status', *options, check=False).stdout}"

        return self.world.wait_until(reached, described)

    def finding(self, key: str) -> Json:
        """By "F1" or "R2.F1"."""
        review, _, own = key.rpartition(".")
        return by_id(self.status(*(["--review", review] if review else [])))[own]

    def output(self, *arguments: str) -> str:
        return self.world.run("handoff", *arguments, check=False).stdout

    def exit_code(self, *arguments: str) -> int:
        return self.world.run("handoff", *arguments, check=False).returncode

    def feedback_text(self) -> str:
        return self.world.run("handoff", "feedback", "--print").stdout

    def rejections(self) -> list[str]:
        return [each["id"] for each in self.world.handoff("rejections")["rejections"]]

    def gate(self, *options: str, cwd: Path | None = None) -> Json:
        """Also checks that the exit status agrees with the JSON, and that no model was called."""
        asked = len(self.reviewer.prompts)
        done = self.world.run("handoff", "gate", *options, "--json", check=False, cwd=cwd)
        assert done.returncode in (0, 1), done
        result = json.loads(done.stdout)
        assert result["passed"] == (done.returncode == 0)
        assert len(self.reviewer.prompts) == asked
        return result

    def add_remote(self) -> None:
        """A bare `origin` that has what is committed so far, with `main` as its default branch."""
        remote = str(self.world.root / "origin.git")
        self.world.git("init", "--quiet", "--bare", remote)
        self.world.git("remote", "add", "origin", remote)
        self.world.git("push", "--quiet", "--set-upstream", "origin", "main")
        self.world.git("remote", "set-head", "origin", "main")

    def commit_all(self, message: str = "Work", cwd: Path | None = None) -> None:
        self.world.git("add", "--all", cwd=cwd)
        self.world.git("commit", "--quiet", "--message", message, cwd=cwd)


def turn(session: HookedSession, files: Mapping[str, str], goal: str = "Go on", reply: str = "Done.") -> None:
    session.prompt(goal)
    for path, content in files.items():
        session.write(path, content)
    session.end_turn(reply)


def earlier(**statuses: str) -> list[Json]:
    """What a report says of earlier findings: `earlier(F1="fixed")`."""
    return [{"id": key, "status": status} for key, status in statuses.items()]


def by_id(review: Json) -> dict[str, Json]:
    return {each["id"]: each for each in review["findings"]}


def rows(review: Json, *fields: str) -> list[tuple[Any, ...]]:
    """Those fields of each finding, in the order of their ids."""
    findings = sorted(review["findings"], key=lambda each: int(each["id"][1:]))
    return [tuple(each[name] for name in fields) for each in findings]


def paths(review: Json) -> list[str]:
    """The files of its last round."""
    return sorted(file["path"] for file in review["files"])


def unreviewed(result: Json) -> dict[str, int]:
    """Of a review or of `gate`: lines by path."""
    return {each["path"]: each["lines"] for each in result["unreviewed"]}


def said(finding: Json, by: str) -> list[str]:
    return [each["text"] for each in finding["thread"] if each["by"] == by]
