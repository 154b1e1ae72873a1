"""Folding a report into a review's one list of findings."""

from collections.abc import Mapping, Sequence

from handoff_review.reviews.model.drafts import StoredText
from handoff_review.reviews.model.rejections import Point, Rejection, same_point
from handoff_review.reviews.model.report import Earlier
from handoff_review.reviews.model.review import CHECKS, PERSON, Finding, Remark, Review
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean


def point_of(finding: Finding) -> Point:
    return Point(finding.path, finding.original_title or finding.title, finding.quote)


def add(review: Review, finding: Finding) -> Finding:
    finding.id, finding.round = f"F{len(review.findings) + 1}", review.round.number
    review.findings.append(finding)
    return finding


def fold_in(
    review: Review,
    reviewer: str,
    drafts: Sequence[Finding],
    earlier: Sequence[Earlier],
    remembered: Sequence[Rejection],
    versions: Mapping[str, StoredText],
    now: float,
) -> None:
    """A repeat of the reviewer's own finding updates it. Another reviewer's is never merged away."""
    unrepeated = [each for each in review.findings if each.reviewer == reviewer and each.status == "open"]
    rejected = [(point_of(each), each.note) for each in review.findings if each.verdict == "reject"]
    if reviewer != CHECKS:  # Its quotes are redacted, so a new secret would look like an old one.
        rejected += [(each.point, each.reason) for each in remembered]
    settleable = {finding.id: finding for finding in review.findings}
    for new in drafts:
        version = versions.get(new.path or "")
        text = version.text if version else ""
        if known := next((each for each in unrepeated if _repeats(point_of(each), new, text)), None):
            unrepeated.remove(known)
            del settleable[known.id]
            if new.anchor:
                known.anchor, known.quote, known.suggestion = new.anchor, new.quote, new.suggestion
            continue
        reason = next((reason for point, reason in rejected if _repeats(point, new, text)), None)
        if reason is not None:
            new.verdict, new.note = "reject", reason
            new.remarks.append(Remark(PERSON, _("You rejected this point before."), now))
        add(review, new)
    if reviewer == CHECKS:
        earlier = [Earlier(id=each.id, status="fixed") for each in unrepeated]
    for word in earlier:
        if finding := settleable.get(word.id.upper().rpartition(".")[2]):
            _settle(review, reviewer, finding, word, now)


def _repeats(point: Point, new: Finding, text: str) -> bool:
    if point.path != new.path:
        return False
    return same_point(point, point_of(new), quote_survives=point.quote.removesuffix("…") in text)


def _settle(review: Review, reviewer: str, finding: Finding, word: Earlier, now: float) -> None:
    """A reviewer settles its own findings, the person's, and those of a reviewer that has left."""
    if note := clean(word.note):
        finding.remarks.append(Remark(reviewer, note, now))
    others = {CHECKS, *(seat.name for seat in review.seats)} - {reviewer}
    if finding.reviewer in others or (finding.reviewer == PERSON and word.status == "withdrawn"):
        return
    finding.status = word.status
    finding.settled_round = None if word.status == "open" else review.round.number
