"""Which session's changes a command means, and from when."""

import os
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from handoff_review.changes.model.change_set import ChangeSet, LeftOut, Scope
from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.reviews.model.review import CHECKS, Review
from handoff_review.reviews.repository import Correction
from handoff_review.reviews.scope.paths import require_known, workspace_paths
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller, calling_session
from handoff_review.sessions.model.session import LogKind, Session
from handoff_review.text.i18n import _


class OfChanges(Arguments):
    session: str | None = Field(None, title="ID", description="whose changes")
    base: str | None = Field(None, title="REF", description="take everything since this git ref instead")
    since: Literal["start", "turn"] | None = Field(
        None, description="from the session's start or last turn, not from its last closed review"
    )
    include: list[str] = Field([], title="PATH", description="count these changes, whoever made them")
    exclude: list[str] = Field([], title="PATH", description="leave these changes out")


@dataclass(frozen=True)
class Subject:
    """What is to be reviewed."""

    author: Session | None
    scope: Scope
    changes: ChangeSet


def scope_of(services: ReviewServices, session: Session | None, asked: Scope) -> Scope:
    """With the corrections that the person has made for this session."""
    kept = (session and services.reviews.corrections.get(session.id)) or Correction("")
    return replace(
        asked,
        include=(*(path for path in kept.include if path not in asked.exclude), *asked.include),
        exclude=(*(path for path in kept.exclude if path not in asked.include), *asked.exclude),
    )


def unreviewed_since(services: ReviewServices, session: Session, workspace: str) -> float | None:
    """What came after a closed review's last report was never reviewed, so it still counts."""
    for review in services.reviews.of_session(session.id):
        own = review.session == session.id and review.workspace == workspace
        if own and review.closed and not review.replaced and (reported := _last_reported(review)):
            return reported
    return None


def _last_reported(review: Review) -> float | None:
    for each in reversed(review.rounds):
        reporters = {run.reviewer for run in each.runs if run.state == "done"}
        if each.packet and reporters - ({CHECKS} if review.seats else set()):
            return each.packet.taken_at
    return None


def unreviewed_scope(services: ReviewServices, session: Session, workspace: str) -> Scope:
    """What a review of this session would hold, with no options given."""
    return scope_of(services, session, Scope(unreviewed_since(services, session, workspace)))


async def choose_subject(
    services: ReviewServices, caller: Caller, asked: OfChanges, *, prefer_unreviewed: bool = False
) -> Subject:
    workspace = await caller.workspace(services.timelines)
    subject = await _choose(services, caller, workspace, asked, prefer_unreviewed=prefer_unreviewed)
    require_known(
        workspace_paths(services, caller, workspace, [*asked.include, *asked.exclude]), subject.changes
    )
    return subject


async def _choose(
    services: ReviewServices, caller: Caller, workspace: str, asked: OfChanges, *, prefer_unreviewed: bool
) -> Subject:
    sessions = services.sessions
    named = sessions.named(asked.session) if asked.session else sessions.get(caller.session)
    named = named or calling_session(services.sessions, caller)
    candidates = [named] if named else sessions.in_workspace(workspace)
    if asked.base:
        live = [session for session in candidates if session.live or named]
        author = live[0] if len(live) == 1 else None
        scope = scope_of(services, author, _asked_scope(services, caller, workspace, asked))
        return Subject(author, scope, await services.timelines.range_changes(workspace, asked.base, scope))
    if not candidates:
        raise Refusal(
            Code.NO_SESSION,
            _("No agent's session has been seen in {workspace}.", workspace=workspace),
            _(
                "Go to the folder where your agent works. If this is it, run `handoff setup` and restart "
                "the agent, or take the uncommitted changes with --base HEAD."
            ),
        )
    for live_ones in (True, False) if len(candidates) > 1 else ():
        group = [session for session in candidates if session.live == live_ones]
        if changed := await _with_changes(services, caller, group, workspace, asked):
            fitting = (prefer_unreviewed and _unreviewed(services, changed)) or changed
            candidates = [session for session in group if session.id in fitting]
            if len(candidates) > 1:
                raise several_sessions(candidates)
            break
    return await _subject(services, caller, candidates[0], workspace, asked)


async def _with_changes(
    services: ReviewServices, caller: Caller, group: list[Session], here: str, asked: OfChanges
) -> dict[str, str]:
    """By session: a workspace that it has changed, which is this one if it is among them."""
    relative = _asked_scope(services, caller, here, asked)
    others = {workspace for session in group for workspace in (session.workspace, *session.elsewhere)}
    changed: dict[str, str] = {}
    for workspace in filter(os.path.isdir, [here, *sorted(others - {here})]):
        scopes = {
            session.id: _scope(services, session, workspace, asked, relative)
            for session in group
            if session.works_in(workspace) and session.id not in changed
        }
        tallies = await services.timelines.tallies(workspace, scopes)
        changed |= {session: workspace for session, tally in tallies.items() if not tally.empty}
    return changed


async def _subject(
    services: ReviewServices, caller: Caller, session: Session, here: str, asked: OfChanges
) -> Subject:
    """Its changes here; with none, those in the tree where it went on to work."""
    relative = _asked_scope(services, caller, here, asked)
    subjects = []
    for workspace in dict.fromkeys(
        [here, *await services.timelines.workspaces_of(session.id), session.workspace]
    ):
        if session.works_in(workspace) and os.path.isdir(workspace):
            scope = _scope(services, session, workspace, asked, relative)
            subjects.append(
                Subject(session, scope, await services.timelines.changes(workspace, session.id, scope))
            )
    changed = [subject for subject in subjects if not subject.changes.empty]
    if not changed:
        return subjects[0] if subjects else Subject(session, relative, ChangeSet(here, session.last_activity))
    chosen, *others = changed
    reason = _("the session also changed this workspace: review it from there")
    elsewhere = tuple(LeftOut(other.changes.workspace, reason) for other in others)
    return replace(chosen, changes=replace(chosen.changes, left_out=chosen.changes.left_out + elsewhere))


def _asked_scope(services: ReviewServices, caller: Caller, workspace: str, asked: OfChanges) -> Scope:
    include, exclude = (
        workspace_paths(services, caller, workspace, paths) for paths in (asked.include, asked.exclude)
    )
    return Scope(None, asked.since is None, include, exclude)


def _scope(
    services: ReviewServices, session: Session, workspace: str, asked: OfChanges, relative: Scope
) -> Scope:
    return scope_of(services, session, replace(relative, since=_since(services, session, workspace, asked)))


def _since(services: ReviewServices, session: Session, workspace: str, asked: OfChanges) -> float | None:
    if asked.since == "turn":
        prompts = [line.at for line in services.sessions.log.read(session.id) if line.kind is LogKind.PROMPT]
        return prompts[-1] - 0.001 if prompts else None
    return None if asked.since == "start" else unreviewed_since(services, session, workspace)


def _unreviewed(services: ReviewServices, changed: dict[str, str]) -> set[str]:
    review_repo = services.reviews
    return {session for session, workspace in changed.items() if not review_repo.open_for(workspace, session)}


def several_sessions(sessions: list[Session], option: str = "session") -> Ambiguous:
    choices = {session.id: f"{session.title} ({session.agent}, {session.activity})" for session in sessions}
    return Ambiguous(
        _("Several sessions fit: {ids}.", ids=", ".join(list(choices)[:10])),
        _("Choose one with --{option} ID.", option=option),
        option,
        choices,
    )
