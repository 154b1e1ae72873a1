"""The sessions and reviewers that a person can pick from."""

import shutil

from handoff_review.agents import registry
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.review import CHECKS
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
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
    return tuple(
        Choice(
            each.id,
            one_line(each.title, 80),
            " · ".join([each.agent, term(each.activity), *([_("in review")] if each.id in reviewed else [])]),
            each.id == current,
        )
        for each in sessions
    )
