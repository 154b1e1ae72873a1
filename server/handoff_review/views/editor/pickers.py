"""The sessions and reviewers that a person can pick from."""

import shutil

from handoff_review.agents import registry
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.review import CHECKS
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _
from handoff_review.views.editor import names
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Choice


def reviewer_choices(window: Window) -> tuple[Choice, ...]:
    settings, path = window.services.config.current(), window.caller("").env.get("PATH", "")
    sessions = window.services.sessions.stored.all()
    used = {session.agent for session in sessions}
    described = {
        agent.name: agent.title
        for agent in registry.load_all()
        if agent.name in used or shutil.which(agent.program, path=path)
    }
    described |= {
        name: " ".join(filter(None, (spec.agent or spec.acp[0], spec.model)))
        for name, spec in settings.reviewers.items()
    }
    described[CHECKS] = _("the built-in checks alone, with no model")
    usual = set(map(settings.spelled, settings.review.reviewers))
    return tuple(Choice(name, name, text, name in usual) for name, text in described.items())


def session_choices(window: Window, workspace: str, current: str | None) -> tuple[Choice, ...]:
    """The current one first."""
    sessions = sorted(
        window.services.sessions.in_workspace(workspace),
        key=lambda each: each.id != current,
    )
    reviewed = {each.session for each in window.services.reviews.open_in(workspace)}
    numbers, pinned = names.numbers(sessions), window.pinned(workspace)

    def facts(session: Session) -> str:
        shown = [_("pinned")] if session.id == pinned else []
        shown += [
            session.agent,
            term(session.activity),
            *([_("in review")] if session.id in reviewed else []),
        ]
        return " · ".join([*shown, names.started(session)])

    return tuple(
        Choice(each.id, names.numbered(each, numbers, 80), facts(each), each.id == current)
        for each in sessions
    )
