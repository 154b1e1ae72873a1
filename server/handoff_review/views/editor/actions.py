"""What a person can do next with a session, a review or a finding, the most useful first."""

from handoff_review.reviews.commands import ask
from handoff_review.reviews.commands.feedback import can_send
from handoff_review.reviews.commands.lifecycle import can_loop
from handoff_review.reviews.model.review import PERSON, Review
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.editor import addresses
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Action, Address
from handoff_review.views.reviews import next_step
from handoff_review.views.reviews.next_step import NextStep


def hand_off(session: str) -> Action:
    return Action(_("Hand off for review"), "review", {"session": session})


def hand_off_uncommitted(workspace: str) -> Action:
    return Action(_("Review uncommitted changes"), "review", {"base": "HEAD", "folder": workspace})


def show_diff(changes: Address, path: str | None = None) -> Action:
    return Action(_("Show diff"), "editor.compare", {"changes": changes} | ({"path": path} if path else {}))


def toggle_viewed(workspace: str, path: str, is_viewed: bool) -> Action:
    named = {"paths": [f"{workspace}/{path}"], "folder": workspace}
    if is_viewed:
        return Action(_("Mark as not viewed"), "viewed", named | {"clear": True})
    return Action(_("Mark as viewed"), "viewed", named)


def show_report(review: str) -> Action:
    return Action(_("Show report"), "show", {"review": review})


def reopen(review: str) -> Action:
    return Action(_("Reopen review"), "reopen", {"review": review})


def go_to(mark: Mark, title: str = "") -> Action:
    return Action(title or _("Go to {id}", id=mark.finding.id), "editor.open", {"finding": mark.key})


def send_feedback(review: Review) -> Action:
    undecided = sum(finding.verdict == "pending" for finding in review.kept)
    title = ngettext("Send feedback ({n} undecided)", "Send feedback ({n} undecided)", undecided)
    return Action(title if undecided else _("Send feedback"), "feedback", {"review": review.id})


def next_steps(status: ReviewStatus) -> list[Action]:
    review = status.review
    named = {"review": review.id}
    feedback = send_feedback(review)
    if review.author_gone:
        feedback = Action(_("Send feedback to…"), "feedback", named | {"ask": ["to"]})
    actions = {
        NextStep.REOPEN: reopen(review.id),
        NextStep.STOP: Action(_("Stop the loop"), "stop", named),
        NextStep.CANCEL: Action(_("Cancel"), "cancel", named),
        NextStep.RETRY: Action(_("Retry"), "retry", named),
        NextStep.FEEDBACK: feedback,
        NextStep.REVISION: Action(_("Send revision"), "revision", named),
        NextStep.CLOSE: Action(_("Close review"), "close", named),
    }
    return [actions[step] for step in next_step.next_steps(status)]


def other_steps(status: ReviewStatus) -> list[Action]:
    review = status.review
    named = {"review": review.id}
    talks, queued = ask.can_talk(status), status.delivery and status.delivery.state == "queued"
    offered = (
        (True, show_report(review.id)),
        (
            can_send(status),
            Action(_("Send feedback with a note…"), "feedback", named | {"ask": ["note"]}),
        ),
        (queued, Action(_("Withdraw feedback"), "feedback", named | {"withdraw": True})),
        (talks, Action(_("Ask the reviewer…"), "ask", named | {"id": ""})),
        (can_loop(status), Action(_("Loop until done"), "auto", named)),
        (talks, Action(_("Open the reviewer"), "open", named | {"who": "reviewer"})),
        (review.recipient, Action(_("Open the author"), "open", named | {"who": "author"})),
        (status.running, Action(_("Close review"), "close", named)),
    )
    return [action for applies, action in offered if applies]


def is_own(mark: Mark) -> bool:
    return mark.finding.reviewer == PERSON


def verdicts(mark: Mark) -> list[Action]:
    finding, named = mark.finding, {"ids": [mark.key]}
    own = is_own(mark)
    if finding.status != "open":
        return []
    offered = (
        (
            finding.verdict in ("pending", "reject", "defer") or finding.disputed,
            Action(_("Accept"), "accept", named),
        ),
        (finding.verdict != "reject", Action(_("Reject…"), "reject", named | {"ask": ["note"]})),
        (True, Action(_("Edit…"), "edit", {"id": mark.key})),
        (own, Action(_("Severity…"), "severity", {"id": mark.key})),
        (own, Action(_("Delete"), "delete", {"id": mark.key})),
    )
    return [action for applies, action in offered if applies]


def preview_fix(mark: Mark) -> Action:
    return Action(
        _("Preview fix"), "editor.compare", {"changes": addresses.of_fix(mark.review, mark.finding.id)}
    )


def apply_fix(key: str) -> Action:
    return Action(_("Apply fix"), "apply", {"id": key})


def can_ask(status: ReviewStatus, mark: Mark) -> bool:
    return ask.can_talk(status) and not is_own(mark)


def can_undecide(mark: Mark) -> bool:
    return mark.finding.status == "open" and mark.finding.verdict != "pending"


def undo_verdict(mark: Mark) -> Action:
    return Action(_("Undo the verdict"), "undecide", {"ids": [mark.key]})


def finding_steps(status: ReviewStatus, mark: Mark) -> list[Action]:
    if status.review.closed:
        return []
    finding, named = mark.finding, {"ids": [mark.key]}
    offered = (
        (mark.can_apply, preview_fix(mark)),
        (mark.can_apply, apply_fix(mark.key)),
        (finding.proof is not None, Action(_("Run the proof"), "prove", named)),
        (can_ask(status, mark), Action(_("Ask…"), "ask", {"id": mark.key})),
        (finding.kept, Action(_("Defer"), "defer", named)),
        (can_undecide(mark), undo_verdict(mark)),
    )
    return verdicts(mark) + [action for applies, action in offered if applies]
