"""Reviews for tests of the pure rules, made through the transitions."""

from handoff_review.refusal import Code
from handoff_review.reviews.model.coverage import Edit, FileText
from handoff_review.reviews.model.repeats import RepeatMatcher
from handoff_review.reviews.model.report import Earlier, Report, Severity
from handoff_review.reviews.model.review import Anchor, AssignedReviewer, Failure, Finding, Review, Snapshot
from handoff_review.reviews.model.transitions import reports, rounds
from handoff_review.sandbox.protection import Protection
from handoff_review.settings import ReviewerSpec

TEXTS = {"v1": "first()\nsecond()\nfirst()\n", "v2": "new()\nfirst()\nsecond()\nfirst()\n", "v3": "other()\n"}
MATCHER = RepeatMatcher(TEXTS.get)
SNAPSHOT = Snapshot(0, (), (), "", "", cut=False)


def found(title, line=1, *, by="m0", severity="major", version="v1", **fields) -> Finding:
    anchor = Anchor(version, line, line) if line else None
    return Finding("", by, 0, Severity(severity), title, path="a.py", anchor=anchor, **fields)


def started(models=1, checks=()) -> Review:
    """In round 1, which only the checks have finished."""
    reviewers = tuple(AssignedReviewer(f"m{n}", ReviewerSpec(agent="x")) for n in range(models))
    review = Review("R1", "/w", "/w", 0, "s", "s", reviewers, (rounds.new_round(1, reviewers, 0),))
    return reports.take_checks(rounds.set_snapshot(review, SNAPSHOT), checks, MATCHER)


def revised(review, checks=()) -> Review:
    opened = rounds.set_snapshot(rounds.open_round(review, 99, 0, force=False), SNAPSHOT)
    return reports.take_checks(opened, checks, MATCHER)


def reported(review, *drafts, by="m0", outcome=None, summary="", rejections=(), **earlier) -> Review:
    """`F1="fixed"` gives that status in `earlier`."""
    report = Report(
        outcome=outcome or ("request_changes" if drafts else "approve"),
        summary=summary,
        earlier=[Earlier(id=key, status=status) for key, status in earlier.items()],
    )
    return reports.take_report(review, by, report, drafts, rejections, MATCHER, 0)


def ended(*ends) -> Review:
    """One model for each end: an outcome, a failure's code, "starting" or "running"."""
    review = started(len(ends))
    for reviewer, end in zip(review.reviewers, ends, strict=True):
        if isinstance(end, Code):
            review = rounds.fail_run(review, reviewer.name, Failure(end, "why", "next"))
        elif end == "running":
            review = rounds.reviewer_started(review, reviewer.name, "session", Protection(True, None, False))
        elif end != "starting":
            review = reported(review, by=reviewer.name, outcome=end)
    return review


def changed(path, before, after):
    sides = (FileText(path, 0 if text is None else 0o100644, text) for text in (before, after))
    return Edit(*sides).as_change(certain=True)
