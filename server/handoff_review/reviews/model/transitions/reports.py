"""Taking a report into a review's one list of findings. Nothing that it says is dropped."""

from collections.abc import Sequence
from dataclasses import replace

from handoff_review.reviews.model.repeats import Likeness, Point, Rejection, RepeatMatcher
from handoff_review.reviews.model.report import Earlier, Report, Severity
from handoff_review.reviews.model.review import CHECKS, PERSON, Finding, Outcome, Remark, Review
from handoff_review.reviews.model.transitions.edits import (
    with_findings,
    with_new_findings,
    with_remark,
    with_reviewer,
    with_run,
)
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean


def take_report(
    review: Review,
    reviewer: str,
    report: Report,
    drafts: Sequence[Finding],
    rejections: Sequence[Rejection],
    matcher: RepeatMatcher,
    now: float,
) -> Review:
    """A model's report. `drafts` are its findings, anchored; `rejections` are the repository's."""
    summary, known = clean(report.summary), {each.id for each in review.findings}
    statuses = {key: each for each in report.earlier if (key := each.id.upper().rpartition(".")[2]) in known}
    still_open: tuple[str, ...] = ()
    # "Open" comes last, so that it wins. Said of a duplicate, it counts for the finding that stands for it.
    for key, said in sorted(statuses.items(), key=lambda pair: pair[1].status == "open"):
        finding = review.finding(key)
        while said.status == "open" and finding.duplicate_of:
            finding = review.finding(finding.duplicate_of)
        review = with_findings(review, finding := _settle(review, reviewer, finding, said, now))
        still_open += (finding.id,) if said.status == finding.status == "open" else ()
    has_cause = drafts or still_open or any(each.reviewer == reviewer for each in review.kept)
    if report.outcome != "approve" and not has_cause:
        title = one_line(summary, 300) or "The reviewer asked for changes"
        drafts = [Finding("", reviewer, 0, Severity.MAJOR, title, "" if title == summary else summary)]
    own = [each for each in review.findings if each.reviewer == reviewer and each.status == "open"]
    # A repeat that joined a duplicate would be hidden once the original is settled.
    repeats = _pair_repeats([each for each in own if not each.duplicate_of], drafts, matcher)
    new = [
        _mark_if_familiar(review, draft, rejections, matcher, now)
        for n, draft in enumerate(drafts)
        if n not in repeats
    ]
    review = with_findings(review, *(_merge(known, drafts[n], now) for n, known in repeats.items()))
    review = with_new_findings(review, *new)
    review = with_reviewer(review, replace(review.reviewer(reviewer), reported_round=review.round.number))
    run = replace(review.round.run_of(reviewer), state="done", summary=summary, raw="", failure=None)
    outcome: Outcome = "approve" if report.outcome == "approve" else "request_changes"
    return with_run(review, replace(run, outcome=outcome, still_open=still_open))


def take_checks(
    review: Review, drafts: Sequence[Finding], matcher: RepeatMatcher, *, tests_follow: bool = False
) -> Review:
    """The checks report all that they see in every round, so what they no longer report is fixed."""
    unmatched = [
        each
        for each in review.findings
        if each.reviewer == CHECKS and each.status == "open" and not each.sticky and not each.proof
    ]
    changed, new = [], []
    for draft in drafts:
        # Two secrets read alike once they are redacted, so only the very same lines make a repeat.
        same = (
            each
            for each in unmatched
            if (each.original_detail or each.detail) == draft.detail
            and matcher.compare(Point.of(each), Point.of(draft)) is Likeness.SAME
        )
        if known := next(same, None):
            unmatched.remove(known)
            changed.append(replace(known, anchor=draft.anchor))
        else:
            new.append(draft)
    fixed = (
        each for each in unmatched if not each.carried_from or _has_lost_its_lines(review, each, matcher)
    )
    changed += [replace(each, status="fixed", settled_round=review.round.number) for each in fixed]
    review = with_new_findings(with_findings(review, *changed), *new)
    return with_run(review, replace(review.round.run_of(CHECKS), state="running" if tests_follow else "done"))


def settle_tests(review: Review, key: str) -> Review:
    """The checks' finding that the author's tests fail, once they have run on this round's files."""
    finding = review.finding(key)
    if not finding.proof or finding.proof.state != "passes":
        return review
    return with_findings(review, replace(finding, status="fixed", settled_round=review.round.number))


def finish_checks(review: Review, summary: str, failing_tests: Finding | None) -> Review:
    review = with_new_findings(review, failing_tests) if failing_tests else review
    return with_run(review, replace(review.round.run_of(CHECKS), state="done", summary=summary))


def _has_lost_its_lines(review: Review, finding: Finding, matcher: RepeatMatcher) -> bool:
    """A carried finding's lines are no part of this review's change, so the checks don't look at them."""
    versions = [
        file.after for file in review.snapshots[-1].files if finding.path in (file.path, file.old_path)
    ]
    anchor = finding.anchor
    return anchor is not None and any(
        not each or None in matcher.lines_now(anchor, each) for each in versions
    )


def flag_unconfined_writes(review: Review, title: str, paths: str) -> Review:
    return with_new_findings(review, Finding("", CHECKS, 0, Severity.MAJOR, title, paths, sticky=True))


def _settle(review: Review, reviewer: str, finding: Finding, said: Earlier, now: float) -> Finding:
    """A reviewer settles its own findings, the person's, and those of a reviewer that has left.

    Any reviewer can keep one open for the round. Otherwise its objection would have no finding behind it.
    """
    note = clean(said.note)
    others = [run for run in review.round.model_runs if run.reviewer != reviewer]
    # It was raised after the last brief, so no brief holds a fix.
    is_new = finding.round == review.briefed_round and not finding.carried_from
    is_shared = any(
        each.duplicate_of == finding.id and each.status == "open" and each.reviewer != reviewer
        for each in review.findings
    )
    if said.status == "withdrawn" and (finding.accepted or finding.reviewer == PERSON or is_shared):
        return with_remark(finding, Remark(reviewer, note or _("I would withdraw this finding."), now))
    finding = with_remark(finding, Remark(reviewer, note, now))
    if finding.reviewer == CHECKS or (is_new and said.status == "fixed"):
        return finding
    if said.status == "open":
        return replace(finding, status="open", settled_round=None, confirmed=True)
    if any(finding.reviewer == run.reviewer or finding.id in run.still_open for run in others):
        return finding
    return replace(finding, status=said.status, settled_round=finding.settled_round or review.briefed_round)


def _pair_repeats(
    own: Sequence[Finding], drafts: Sequence[Finding], matcher: RepeatMatcher
) -> dict[int, Finding]:
    """By a draft's index, the reviewer's own open finding that it repeats."""
    pairs: dict[int, Finding] = {}
    free = {each.id: (each, Point.of(each)) for each in own}
    for wanted in (Likeness.SAME, Likeness.SAME_WORDS):
        for index, point in enumerate(map(Point.of, drafts)):
            for known, earlier in () if index in pairs else free.values():
                # What the person set aside takes in nothing that is worse, or on other lines.
                adds_more = wanted is not Likeness.SAME or point.severity.rank < known.severity.rank
                if not (known.set_aside and adds_more) and matcher.compare(earlier, point) is wanted:
                    pairs[index] = free.pop(known.id)[0]
                    break
    return pairs


def _merge(known: Finding, repeat: Finding, now: float) -> Finding:
    """Takes the worse severity and the new place. Words that are replaced, or not taken, go to the thread."""
    merged = replace(known, severity=min(known.severity, repeat.severity, key=lambda each: each.rank))
    said = {known.detail, known.original_detail, *(each.text for each in known.remarks)}
    if repeat.detail and repeat.detail not in said:
        if known.original_detail in (None, known.detail):
            merged = with_remark(merged, Remark(known.reviewer, known.detail, now))
            original = None if known.original_detail is None else repeat.detail
            merged = replace(merged, detail=repeat.detail, original_detail=original)
        else:
            merged = with_remark(merged, Remark(known.reviewer, repeat.detail, now))
    if repeat.anchor:
        if known.suggestion not in (None, repeat.suggestion):
            merged = with_remark(merged, Remark(known.reviewer, f"Suggested:\n{known.suggestion}", now))
        is_same_fix = known.applied and repeat.suggestion == known.suggestion
        merged = replace(
            merged,
            anchor=repeat.anchor,
            quote=repeat.quote,
            suggestion=repeat.suggestion,
            applied=is_same_fix,
        )
    return _with_better_proof(replace(merged, confirmed=not repeat.anchor), repeat, now)


def _with_better_proof(known: Finding, repeat: Finding, now: float) -> Finding:
    """A proof that shows the defect, or is about to be tried, stays. The other goes to the thread."""
    old, new = known.proof, repeat.proof
    if not old or not new or old.script == new.script:
        return replace(known, proof=old or new)
    kept, other = (old, new) if old.reproduces or old.running or new.malformed else (new, old)
    return with_remark(
        replace(known, proof=kept), Remark(known.reviewer, f"Another proof:\n{other.script.text}", now)
    )


def _mark_if_familiar(
    review: Review, draft: Finding, rejections: Sequence[Rejection], matcher: RepeatMatcher, now: float
) -> Finding:
    """Rejects only the very point that the person rejected. Anything short of that gets a hint."""
    point = Point.of(draft)
    alike = [
        (likeness, each)
        for each in reversed(rejections)
        if (likeness := matcher.compare(each.point, point)) is not Likeness.DIFFERENT
    ]
    similar = [
        each
        for each in review.findings
        if each.status == "open"
        and each.path == draft.path
        and matcher.compare(Point.of(each), point) is not Likeness.DIFFERENT
    ]
    for likeness, rejection in alike:
        is_covered = likeness is Likeness.SAME and draft.severity.rank >= rejection.point.severity.rank
        if is_covered and not any(each.accepted for each in similar):
            draft = with_remark(draft, Remark(PERSON, _("You rejected this point before."), now))
            draft = with_remark(draft, Remark(PERSON, rejection.reason, now, "reason"))
            like = rejection.id.removeprefix(f"{review.id}.")
            return replace(draft, verdict="reject", like=like, like_rejected=True, auto_rejected=True)
    if alike:
        return replace(draft, like=alike[0][1].id.removeprefix(f"{review.id}."), like_rejected=True)
    return replace(draft, like=similar[0].id) if similar else draft
