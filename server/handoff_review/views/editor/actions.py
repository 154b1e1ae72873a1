"""What a person can do next with a session, a review or a finding, the most useful first."""

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.reviews.automation import loop
from handoff_review.reviews.commands import ask, start
from handoff_review.reviews.commands import feedback as sending
from handoff_review.reviews.model.review import PERSON, Review
from handoff_review.reviews.model.status import ReviewState, ReviewStatus
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.editor import addresses
from handoff_review.views.editor.marks import Mark, is_undecided
from handoff_review.views.elements import Action, Address


def hand_off(session: str) -> Action:
    return Action(_("Hand off for review"), "review", {"session": session})


def hand_off_uncommitted(workspace: str) -> Action:
    return Action(_("Review uncommitted changes"), "review", {"base": "HEAD", "folder": workspace})


def show_diff(changes: Address, path: str | None = None) -> Action:
    return Action(_("Show diff"), "editor.compare", {"changes": changes} | ({"path": path} if path else {}))


def show_report(review: Review) -> Action:
    return Action(_("Show report"), "show", {"review": review.id})


def go_to(mark: Mark, title: str = "") -> Action:
    return Action(title or _("Go to {id}", id=mark.finding.id), "editor.open", {"finding": mark.key})


def send_feedback(review: Review) -> Action:
    undecided = sum(map(is_undecided, review.findings))
    title = ngettext("Send feedback ({n} undecided)", "Send feedback ({n} undecided)", undecided)
    return Action(title if undecided else _("Send feedback"), "feedback", {"review": review.id})


def next_steps(standing: ReviewStatus, changes: ChangeSet | None = None) -> list[Action]:
    """`changes` are the author's, where they are at hand."""
    review = standing.review
    named = {"review": review.id}
    if review.closed:
        return [Action(_("Reopen review"), "reopen", named)]
    close = Action(_("Close review"), "close", named)
    steps = [Action(_("Stop the loop"), "stop", named)] if review.looping else []
    if standing.running or any(question.waiting for question in review.questions):
        steps.append(Action(_("Cancel"), "cancel", named))
    if standing.running:
        return steps
    if start.can_retry(standing):
        steps.append(Action(_("Retry"), "retry", named))
    feedback = [send_feedback(review)] if sending.can_send(standing) else []
    if standing.state is ReviewState.STALE and feedback:
        feedback = [Action(_("Send feedback to…"), "feedback", named | {"ask": ["to"]})]
    revision, packet = Action(_("Send revision"), "revision", named), review.round.packet
    if feedback and not standing.delivery:
        return [*steps, *feedback, revision, close]
    if feedback or (packet and changes and (changes.last_change_at or 0) > packet.taken_at):
        return [*steps, revision, *feedback, close]
    return [*steps, close, revision]


def other_steps(standing: ReviewStatus) -> list[Action]:
    review = standing.review
    named = {"review": review.id}
    talks, queued = ask.can_talk(standing), standing.delivery and standing.delivery.state == "queued"
    offered = (
        (True, show_report(review)),
        (
            sending.can_send(standing),
            Action(_("Send feedback with a note…"), "feedback", named | {"ask": ["note"]}),
        ),
        (queued, Action(_("Withdraw feedback"), "feedback", named | {"withdraw": True})),
        (talks, Action(_("Ask the reviewer…"), "ask", named | {"id": ""})),
        (loop.can_loop(standing), Action(_("Loop until done"), "auto", named)),
        (talks, Action(_("Open the reviewer"), "open", named | {"who": "reviewer"})),
        (review.recipient, Action(_("Open the author"), "open", named | {"who": "author"})),
        (standing.running, Action(_("Close review"), "close", named)),
    )
    return [action for applies, action in offered if applies]


def verdicts(mark: Mark) -> list[Action]:
    finding, named = mark.finding, {"ids": [mark.key]}
    if finding.status != "open":
        return []
    offered = (
        (finding.verdict in ("pending", "reject"), Action(_("Accept"), "accept", named)),
        (finding.verdict != "reject", Action(_("Reject…"), "reject", named | {"ask": ["note"]})),
        (True, Action(_("Edit…"), "edit", {"id": mark.key})),
    )
    return [action for applies, action in offered if applies]


def preview_fix(mark: Mark) -> Action:
    return Action(
        _("Preview fix"), "editor.compare", {"changes": addresses.of_fix(mark.review, mark.finding.id)}
    )


def apply_fix(key: str) -> Action:
    return Action(_("Apply fix"), "apply", {"id": key})


def can_ask(standing: ReviewStatus, mark: Mark) -> bool:
    return ask.can_talk(standing) and mark.finding.reviewer != PERSON


def finding_steps(standing: ReviewStatus, mark: Mark) -> list[Action]:
    if standing.review.closed:
        return []
    steps = verdicts(mark) + ([preview_fix(mark), apply_fix(mark.key)] if mark.can_apply else [])
    return steps + ([Action(_("Ask…"), "ask", {"id": mark.key})] if can_ask(standing, mark) else [])
