"""One short row for each review, so that lists don't load closed reviews."""

import json
import sqlite3
from collections.abc import Collection
from typing import NamedTuple

from handoff_review.reviews.model.review import Outcome, Review
from handoff_review.reviews.model.status import PASSES, round_outcome
from handoff_review.usage import Usage


class ReviewSummary(NamedTuple):
    id: str
    workspace: str
    repository: str
    session: str | None
    recipient: str | None
    base: str | None
    created: float
    closed: bool
    replaced: bool
    round: int
    outcome: Outcome | None  # as it was closed; an open review's depends on today's files
    kept: int  # findings
    unrejected: int  # findings that `gate` has to look at
    unfixed_paths: str  # JSON: the files with accepted findings that the next review takes over
    reported_at: float | None  # when the last brief that a model reported on was taken
    is_whole: bool  # that brief held all of the session's unreviewed work
    input_tokens: int
    output_tokens: int
    dollars: float | None
    branch: str | None

    @classmethod
    def of(cls, review: Review) -> "ReviewSummary":
        outcome, selection, usage = round_outcome(review, review.round), review.selection, review.usage
        reported = review.reported_snapshots
        return cls(
            review.id,
            review.workspace,
            review.repository,
            review.session,
            review.recipient,
            review.base,
            review.created,
            review.closed,
            review.replaced,
            review.round.number,
            None if not review.closed or (review.left_unreviewed and outcome in PASSES) else outcome,
            len(review.kept),
            sum(each.verdict != "reject" and each.status != "withdrawn" for each in review.findings),
            json.dumps([each.path for each in review.unfixed]),
            reported[-1].taken_at if reported else None,
            not (selection.base or selection.since or selection.exclude),
            usage.input_tokens,
            usage.output_tokens,
            usage.dollars,
            review.branch,
        )

    @property
    def usage(self) -> Usage:
        return Usage(self.input_tokens, self.output_tokens, self.dollars)


class ReviewIndex:
    """Every list is newest first."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    def put(self, review: Review) -> None:
        """Inside the caller's transaction."""
        row = ReviewSummary.of(review)
        self._database.execute(
            f"INSERT OR REPLACE INTO review_index VALUES ({', '.join('?' * len(row))})", row
        )

    def open(self) -> list[ReviewSummary]:
        return self._where("NOT closed")

    def in_workspace(self, workspace: str, sessions: Collection[str] = ()) -> list[ReviewSummary]:
        """With those sessions' reviews in other workspaces."""
        condition = "workspace = ? OR session IN (SELECT value FROM json_each(?))"
        return self._where(condition, workspace, json.dumps(list(sessions)))

    def in_repository(self, repository: str | None) -> list[ReviewSummary]:
        """With None, all."""
        return self._where("repository = ?", repository) if repository else self._where("TRUE")

    def without_sessions(self, workspace: str, sessions: Collection[str]) -> list[ReviewSummary]:
        """The workspace's reviews of ranges, and of sessions other than those."""
        condition = "workspace = ? AND coalesce(session, '') NOT IN (SELECT value FROM json_each(?))"
        return self._where(condition, workspace, json.dumps(list(sessions)))

    def of_session(self, *sessions: str) -> list[ReviewSummary]:
        """Those that they wrote, and those whose feedback they get."""
        among = "IN (SELECT value FROM json_each(?1))"
        return self._where(f"session {among} OR recipient {among}", json.dumps(sessions))

    def active_since(self, moment: float) -> list[ReviewSummary]:
        """The open ones, and those that were started or reported on since."""
        return self._where("NOT closed OR created >= ?1 OR reported_at >= ?1", moment)

    def named(self, ids: Collection[str]) -> list[ReviewSummary]:
        return self._where("id IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))

    def with_unfixed(self, repository: str, paths: Collection[str]) -> list[ReviewSummary]:
        """The closed ones that left accepted findings open in any of those files."""
        overlaps = (
            "EXISTS (SELECT 1 FROM json_each(unfixed_paths) WHERE value IN (SELECT value FROM json_each(?)))"
        )
        return self._where(f"closed AND repository = ? AND {overlaps}", repository, json.dumps(list(paths)))

    def replaced(self, workspace: str) -> list[str]:
        query = "SELECT id FROM review_index WHERE workspace = ? AND replaced"
        return [key for (key,) in self._database.execute(query, (workspace,))]

    def last_closed(self, workspace: str) -> str | None:
        query = "SELECT id FROM review_index WHERE workspace = ? AND closed ORDER BY created DESC LIMIT 1"
        return next((key for (key,) in self._database.execute(query, (workspace,))), None)

    def workspaces(self) -> set[str]:
        return {path for (path,) in self._database.execute("SELECT DISTINCT workspace FROM review_index")}

    def sessions(self) -> set[str]:
        rows = self._database.execute("SELECT session, recipient FROM review_index")
        return {session for row in rows for session in row if session}

    def _where(self, condition: str, *values: str | float) -> list[ReviewSummary]:
        query = f"SELECT * FROM review_index WHERE {condition} ORDER BY length(id) DESC, id DESC"
        return list(map(ReviewSummary._make, self._database.execute(query, values)))
