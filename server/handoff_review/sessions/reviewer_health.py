"""For `doctor`: starting a reviewer as a review would, in its sandbox, and asking no model."""

import asyncio
import os
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import Assignment, Check, Env
from handoff_review.agents.shared.versions import too_old, version_of
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.faults import as_refusal
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.reviewer_launcher import (
    ReviewerLauncher,
    remove_scratch,
    reviewer_for,
    spec_named,
)
from handoff_review.settings import Settings
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean

START_SECONDS = 90


@dataclass(frozen=True)
class ReviewerHealth:
    check: Check
    login_untried: bool = False  # the agent doesn't tell whether it has one


async def check_reviewer(
    launcher: ReviewerLauncher, settings: Settings, choice: str, author: Session | None, asker: Env
) -> ReviewerHealth:
    """With an author, it is tried as that session's reviewer, in that session's folder."""
    subject = _("reviewer {name}", name=choice)
    (folder := Path(places.state_folder(), "reviewers")).mkdir(exist_ok=True)
    scratch = Path(tempfile.mkdtemp(prefix="once-", dir=folder))
    try:
        with tempfile.TemporaryDirectory(prefix="handoff-doctor-") as empty:
            workspace = author.workspace if author else os.path.realpath(empty)
            spec = spec_named(choice, settings, author)
            follows = not spec_named(choice, settings).provider
            login = launcher.login_for(spec, author, asker, follows_author=follows)
            assignment = await launcher.assignment_for(
                spec, workspace, scratch, login, "Handoff Review: doctor"
            )
            return await _try(subject, replace(assignment, once=True))
    except Exception as error:
        refusal = as_refusal(error)
        fix = refusal.next_step.replace("handoff retry", "handoff doctor")
        return ReviewerHealth(Check(subject, False, clean(refusal.message), fix))
    finally:
        await remove_scratch(scratch)


async def _try(subject: str, assignment: Assignment) -> ReviewerHealth:
    spec, reviewer, found = assignment.spec, reviewer_for(assignment.spec), []
    agent = registry.load(spec.agent) if spec.agent else None
    if agent and (program := assignment.program):
        version = await asyncio.to_thread(version_of, program, assignment.env)
        if old := too_old(agent, version):
            raise Refusal(Code.NO_AGENT, old.detail, old.fix)
        found.append(f"{program} {version or '?'}")
    try:
        is_logged_in = await asyncio.wait_for(reviewer.try_start(assignment), START_SECONDS)
    except TimeoutError:
        raise Refusal(
            Code.NO_AGENT,
            _("It didn't start within {n} seconds.", n=START_SECONDS),
            _("Start it yourself, and see whether it waits for an answer."),
        ) from None
    found.append(await asyncio.to_thread(reviewer.login_kind, spec, assignment.env))
    detail = _("It starts: {facts}", facts=" · ".join(found))
    return ReviewerHealth(Check(subject, True, detail), login_untried=not is_logged_in)
