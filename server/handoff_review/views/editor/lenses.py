"""What an editor offers in a file: its lenses, and the choices at the cursor."""

from dataclasses import replace

from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.status import ReviewStatus
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions as steps
from handoff_review.views.editor import addresses, threads
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.window import FileAuthor, Window, review_of
from handoff_review.views.elements import Action, Lens, Place

_AUTHORS_SHOWN = 3
CROWD = 100


async def file_lenses(window: Window, file: str, marks: list[Mark]) -> list[Lens]:
    """Who changed it and the next step. A review of a git range has no author, but still a next step."""
    services, authorship = window.services, await window.authorship(file, _AUTHORS_SHOWN)
    actions = [action for each in authorship for action in await _author_lenses(window, each)]
    shown = {action.arguments.get("review") for action in actions}
    for key in dict.fromkeys(mark.review for mark in marks if mark.review not in shown):
        status = await services.cache.status(services.reviews.get(key), may_be_stale=True)
        actions += steps.next_steps(status)[:1]
    return [Lens(1, action) for action in actions]


async def _author_lenses(window: Window, authorship: FileAuthor) -> list[Action]:
    session, changes, file = authorship.session, authorship.changes, authorship.file
    who = f"{session.agent}: {one_line(session.title, 40)}"
    size = f"+{file.added} −{file.removed}" + ("" if file.certain else f" · {_('uncertain')}")
    review = review_of(window.services.reviews, session, changes.workspace)
    status = await window.services.cache.status(review, may_be_stale=True) if review else None
    return [
        Action(f"{who} ({size})", "editor.menu", {"session": session.id}),
        steps.show_diff(addresses.of_session(session.id, changes.workspace), file.path),
        steps.next_steps(status)[0] if status else steps.hand_off(session.id),
    ]


def finding_lenses(mark: Mark, *, current: bool, crowded: bool) -> list[Lens]:
    """In a crowded file each finding has one lens, which offers the rest: thousands would slow typing."""
    title = f"{threads.label(mark)} · {term(mark.finding.reviewer)}"
    if crowded and not current:
        return [Lens(mark.line, Action(title, "editor.menu", {"finding": mark.key}))]
    actions = [steps.go_to(mark, threads.marked(title) if current else title), *steps.verdicts(mark)]
    actions += [steps.preview_fix(mark)] if mark.can_apply else []
    actions += [steps.undo_verdict(mark)] if mark.finding.set_aside and steps.can_undecide(mark) else []
    return [Lens(mark.line, action) for action in actions]


def finding_choices(status: ReviewStatus, mark: Mark) -> list[Action]:
    """Named after the finding, since a menu may hold several findings' choices."""
    choices, named = steps.finding_steps(status, mark), {"ids": [mark.key]}
    if choices and mark.finding.kept:
        choices += [
            Action(_("Reject without a reason"), "reject", named),
            Action(_("Accept with a note…"), "accept", named | {"ask": ["note"]}),
        ]
    return [replace(each, title=f"{mark.finding.id}: {each.title}") for each in choices]


async def review_choices(window: Window, place: Place | None, named: str | None = None) -> list[Action]:
    """Everything that applies to the current session and review."""
    current = await window.current(place, named)
    session, review = current.session, current.review
    changes = await window.services.cache.changes(session, current.workspace) if session else None
    choices = []
    if review:
        status = await window.services.cache.status(review, may_be_stale=True)
        choices += steps.next_steps(status)
        if any(finding.status == "open" for finding in review.findings):
            at = len(choices) if not review.kept else 1 if review.looping else 0
            choices.insert(at, Action(_("Next finding"), "editor.next"))
            choices.append(Action(_("Previous finding"), "editor.previous"))
        if place and place.line and isinstance(place.document, str):
            choices.append(Action(_("Add your own finding here…"), "comment", {"review": review.id}))
        choices += steps.other_steps(status)
    elif session and changes and not changes.empty:
        start = steps.hand_off(session.id)
        choices += [
            start,
            Action(
                _("Hand off with a reviewer and a focus…"),
                "review",
                {"ask": ["reviewer", "focus"], **start.arguments},
            ),
            Action(_("Hand off and loop until done"), "review", {"auto": True, **start.arguments}),
        ]
    else:
        choices.append(steps.hand_off_uncommitted(current.workspace))
    if session and changes and changes.files:
        choices.append(steps.show_diff(addresses.of_session(session.id, changes.workspace)))
    if not review and window.services.reviews.index.last_closed(current.workspace):
        choices.append(Action(_("Reopen review"), "reopen"))
    return choices
