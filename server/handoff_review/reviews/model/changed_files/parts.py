"""Which part of a review each file belongs to, and which parts a round wakes.

A review that isn't split has one part. Each part has its own session of each reviewer.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.model.changed_files.split import Size, place_new_files, split
from handoff_review.reviews.model.review import (
    AUTHOR,
    PERSON,
    AssignedReviewer,
    Finding,
    Review,
    Run,
    Snapshot,
    without_part,
)


@dataclass(frozen=True)
class Plan:
    part_of: Mapping[str, int]  # by path, for the round's files. Generated files are in no part.
    awake: tuple[int, ...] = (1,)  # the parts that get a brief
    count: int = 1


def plan_round(
    review: Review, files: Sequence[FileChange], sizes: Mapping[str, Size], limit: Size, max_parts: int
) -> Plan:
    """`sizes` has the files that belong in a part."""
    asked = review.parts_asked if review.reviewers else 1
    if not review.snapshots:
        parts = first_split(sizes, limit, max_parts, asked)
        part_of = {path: number for number, part in enumerate(parts, 1) for path in part}
        return Plan(part_of, tuple(range(1, len(parts) + 1)), len(parts))
    known = files_by_part(review.snapshots)
    part_of = {
        file.path: part
        for file in files
        if file.path in sizes and (part := known.get(file.path) or known.get(file.old_path or ""))
    }
    new = {path: size for path, size in sizes.items() if path not in part_of}
    part_of |= place_new_files(known, review.part_count, new, limit, asked or max_parts)
    paths = {path for file in files for path in (file.path, file.old_path) if path}
    awake = {*part_of.values(), *(each.part for each in review.reviewers if _is_due(review, each, paths))}
    # The first part is told of what is in no part.
    awake |= {1} if not awake or len(sizes) < len(files) else set()
    while True:
        plan = Plan(part_of, tuple(sorted(awake)), max(review.part_count, *awake))
        # A finding stays open while a part that raised or upheld it sleeps, whatever the others say.
        asked_of = {each.id for part in awake for each in findings_for(review, part, plan) if each.kept}
        holders = {
            each.part for each in review.reviewers if any(f.id in asked_of for f in _held_by(review, each))
        }
        if holders <= awake:
            return plan
        awake |= holders


def first_split(sizes: Mapping[str, Size], limit: Size, max_parts: int, asked: int | None) -> list[list[str]]:
    return split(sizes, limit, asked or max_parts, exactly=bool(asked))


def files_by_part(snapshots: Sequence[Snapshot]) -> dict[str, int]:
    """Each file that a part has had, under its last name."""
    found: dict[str, int] = {}
    for file in (file for snapshot in snapshots for file in snapshot.files):
        found.pop(file.old_path or "", None)
        if file.kind in (None, "formatting"):
            found[file.path] = file.part
    return found


def part_by_path(snapshots: Sequence[Snapshot]) -> dict[str, int]:
    """With old names too, since a finding keeps its path through a rename."""
    return {file.path: file.part for each in snapshots for file in each.files}


def _is_due(review: Review, reviewer: AssignedReviewer, paths: set[str]) -> bool:
    """Whether it has something to answer even if none of its own files has changed."""
    run, own = _last_run(review, reviewer), _held_by(review, reviewer)
    if reviewer.gone or not run or run.state != "done":
        return True
    if run.outcome != "approve" and not any(each.kept for each in own):
        return True
    since = review.snapshots[-1].taken_at
    return any(review.round.forced or each.path in paths or _has_news(each, since) for each in own)


def _last_run(review: Review, reviewer: AssignedReviewer) -> Run | None:
    last = review.rounds[len(review.snapshots) - 1]
    return next((each for each in last.runs if each.reviewer == reviewer.name), None)


def _held_by(review: Review, reviewer: AssignedReviewer) -> list[Finding]:
    """The open findings that it raised, or that its last report upheld."""
    upheld = run.still_open if (run := _last_run(review, reviewer)) else ()
    opened = (each for each in review.findings if each.status == "open")
    return [each for each in opened if each.reviewer == reviewer.name or each.id in upheld]


def _has_news(finding: Finding, since: float) -> bool:
    """Someone has answered it, or its proof has run on later files and no longer shows the defect."""
    proof = finding.proof
    if finding.kept and proof and proof.files_at >= since and proof.result and proof.result.state == "passes":
        return True
    return any(each.by in (AUTHOR, PERSON) and (each.at or 0) > since for each in finding.remarks)


def findings_for(review: Review, part: int, plan: Plan) -> list[Finding]:
    """Those that its reviewers raised or kept open, those in its files, and those that no other part has."""
    parts = {each.name: each.part for each in review.reviewers}
    files = part_by_path(review.snapshots) | dict(plan.part_of)
    kept_open = {
        key
        for each in review.rounds
        for run in each.runs
        if parts.get(run.reviewer) == part
        for key in run.still_open
    }

    def belongs(finding: Finding) -> bool:
        place = files.get(finding.path or "")
        if part in (parts.get(finding.reviewer), place) or finding.id in kept_open:
            return True
        return part == plan.awake[0] and finding.reviewer not in parts and place not in plan.awake

    return list(filter(belongs, review.findings))


def for_part(reviewer: AssignedReviewer, part: int) -> AssignedReviewer:
    """The same reviewer with no session yet."""
    name = without_part(reviewer.name) + (f"#{part}" if part > 1 else "")
    return AssignedReviewer(name, reviewer.spec, reviewer.follows_author, part=part)
