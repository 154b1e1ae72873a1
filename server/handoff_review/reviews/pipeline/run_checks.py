"""Running `checks` on what a review's briefs hold, from the stored file versions."""

import asyncio
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from handoff_review.changes.model.change_set import ChangeSet, FileChange
from handoff_review.reviews.checks import run_checks
from handoff_review.reviews.model.report import MAX_FINDINGS, ReportedFinding
from handoff_review.reviews.model.review import CHECKS, Review, RoundFile, Snapshot
from handoff_review.reviews.texts import Texts, unpack


async def check_review(texts: Texts, review: Review) -> list[ReportedFinding]:
    """Checks the change since round 1, since each round with an open finding, and since this round began.

    A test that one round adds and the next deletes shows only in a change that starts at the later one.
    """
    raised_in = {each.round for each in review.findings if each.reviewer == CHECKS and each.status == "open"}
    spans = [
        _combined(review.snapshots[start - 1 :]) for start in sorted({1, *raised_in, review.round.number})
    ]
    digests = {digest for files in spans for file in files for digest in (file.before, file.after) if digest}
    packed = {digest: texts.get_packed(digest) for digest in digests}
    return await asyncio.to_thread(_check, review, spans, packed)


def _combined(snapshots: Sequence[Snapshot]) -> list[RoundFile]:
    """Each file, from before the first of these briefs that held it to after the last."""
    files: dict[str, RoundFile] = {}
    for snapshot in snapshots:
        earlier = [files.pop(file.old_path or file.path, file) for file in snapshot.files]
        for first, file in zip(earlier, snapshot.files, strict=True):
            files[file.path] = replace(file, before=first.before, old_path=first.old_path or file.old_path)
    return list(files.values())


def _check(
    review: Review, spans: Sequence[Sequence[RoundFile]], packed: Mapping[str, bytes]
) -> list[ReportedFinding]:
    @cache
    def text(digest: str | None) -> str | None:
        return None if digest is None else unpack(packed[digest])

    found: dict[object, ReportedFinding] = {}
    for files in spans:
        changes = tuple(
            FileChange(
                f.path,
                f.status,
                text(f.before),
                text(f.after),
                "",
                b"",
                f.added,
                f.removed,
                old_path=f.old_path,
            )
            for f in files
        )
        for each in run_checks(
            ChangeSet(review.workspace, 0, changes, discarded=review.snapshots[-1].discarded)
        ):
            found.setdefault((each.path, each.line, each.title), each)
    return sorted(found.values(), key=lambda each: each.severity.rank)[:MAX_FINDINGS]
