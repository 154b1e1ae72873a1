"""Work that a review doesn't hold and that the person may be looking for, with the command that shows it."""

import os
import shlex
from contextlib import suppress
from dataclasses import replace
from typing import NamedTuple

from handoff_review.changes.model.change_set import ChangeSet, LeftOut
from handoff_review.changes.model.omissions import is_among
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import Selection, range_title
from handoff_review.reviews.scope.target import Target, TargetChanges
from handoff_review.reviews.scope.unreviewed import UnreviewedWork
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line

_TASKS_TRIED = 8
_FILES_NAMED = 20


class Reason(NamedTuple):
    cause: str
    options: tuple[str, ...] = ()  # of `diff` and `review`, which then have changes


class OtherWork:
    def __init__(
        self,
        targets: TargetChanges,
        unreviewed: UnreviewedWork,
        sessions: SessionRepository,
        timelines: Timelines,
    ) -> None:
        self._targets = targets
        self._unreviewed = unreviewed
        self._sessions = sessions
        self._timelines = timelines

    async def with_earlier_tasks(self, target: Target, changes: ChangeSet) -> ChangeSet:
        """Also names what is unreviewed on this branch from before a `/clear` that began a new task."""
        if target.selection.base or not target.session:
            return changes
        found = {task: paths for task in self._before(target) if (paths := await self._due(target, task))}
        if not found:
            return changes
        tasks = (target.session, *target.selection.joined, *found)
        reason = _(
            "unreviewed work of an earlier task: add it with `{options}`",
            options=shlex.join(word for task in tasks for word in ("--session", task)),
        )
        paths = list(dict.fromkeys(path for some in found.values() for path in some))
        if rest := paths[_FILES_NAMED:]:
            paths[_FILES_NAMED:] = [_("… and {n} more", n=len(rest))]
        named = (LeftOut(path, reason, unseen_work=False) for path in paths)
        return replace(changes, left_out=(*changes.left_out, *named))

    def _before(self, target: Target) -> list[str]:
        found: list[str] = []
        first = self._sessions.get(self._sessions.task_of(target.session))
        while first and first.follows and len(found) < _TASKS_TRIED:
            found.append(self._sessions.task_of(first.follows) or first.follows)
            first = self._sessions.get(found[-1])
        return [task for task in found if task not in self._targets.authors(target)]

    async def _due(self, target: Target, session: str) -> list[str]:
        work = await self._unreviewed.for_first_brief(Target(target.checkout, session, Selection()))
        return [each.path for each in work.sizes]

    async def no_changes(self, target: Target, changes: ChangeSet) -> Refusal:
        """Why the target's changes are empty, and a command that has some."""
        if excluded := next((each.path for each in changes.left_out if each.excluded), None):
            cause = _("No changes: {path} has changed, but is excluded.", path=one_line(excluded))
            return Refusal(Code.NO_CHANGES, cause, self._how_to_include(target, excluded))
        if revision := target.selection.revision:
            return await self._about_revision(target, is_staged=revision.kind == "staged")
        cause, options = await (self._about_range if target.selection.base else self._about_task)(target)
        if options:
            hint = _(
                "`handoff diff {options}` shows the work, and `handoff review {options}` reviews it.",
                options=shlex.join(options),
            )
        elif target.selection.base:
            hint = _("Choose an earlier ref, such as --base HEAD~1, or give a focus.")
        else:
            hint = _("Review all uncommitted changes with --base HEAD, or give a focus.")
        return Refusal(Code.NO_CHANGES, cause, hint)

    def _how_to_include(self, target: Target, path: str) -> str:
        """`include` refuses a part of what is excluded, so this names the whole."""
        whole = next((each for each in self._targets.scope(target).exclude if is_among(path, [each])), path)
        if whole in target.selection.exclude:
            option = shlex.join(["--exclude", whole])
            return _("Drop `{option}`, or close the review that has it.", option=option)
        return _("Bring it back with `{command}`.", command=shlex.join(["handoff", "include", whole]))

    async def _about_revision(self, target: Target, *, is_staged: bool) -> Refusal:
        title = range_title(target.selection.base or "")
        if not (await self._targets.changes(target)).empty:
            cause, hint = _("{title}: every change has been reviewed.", title=title), _("Drop --unreviewed.")
        elif is_staged:
            cause, hint = (
                _("Nothing is staged."),
                _("Run `git add`, or take all uncommitted changes with --base HEAD."),
            )
        else:
            cause = _("{title}: no file is changed.", title=title)
            hint = _("Choose other commits. In A..B, the older one comes first.")
        return Refusal(Code.NO_CHANGES, cause, hint)

    async def _about_range(self, target: Target) -> Reason:
        base = target.selection.base or ""
        if target.selection.skip_reviewed and not (await self._targets.changes(target)).empty:
            return Reason(_("Every change since {base} has been reviewed.", base=base), ("--base", base))
        wider = await self._first_range(target, await self._default_base(target), f"{base}~1")
        return Reason(_("Nothing has changed since {base}.", base=base), wider)

    async def _about_task(self, target: Target) -> Reason:
        selection, workspace = target.selection, target.checkout.workspace
        if not target.session or not os.path.isdir(workspace):
            return Reason(_("No changes: the session's folder no longer exists."))
        named = (word for each in (target.session, *selection.joined) for word in ("--session", each))
        everything = (*named, "--since", "start")
        whole = replace(selection, since=None, without=())
        own = await self._targets.changes(replace(target, selection=whole))
        if not own.empty:
            if selection.since:
                return Reason(_("No changes since then: the task's work is older."), everything)
            return Reason(_("No changes: all of the task's work has been reviewed."), everything)
        with_merged = replace(target, selection=replace(whole, skip_merged=False))
        if not (await self._targets.changes(with_merged)).empty:
            return Reason(_("No changes: the task's work is on the remote's default branch."), everything)
        task = self._sessions.task_of(target.session)
        others = [each for each in self._sessions.in_workspace(workspace) if each.task != task]
        for other in others[:_TASKS_TRIED]:
            if await self._due(target, other.id):
                cause = _('No changes in this task, but "{title}" has some.', title=other.title)
                return Reason(cause, ("--session", other.id))
        if entry := next(iter(own.left_out), None):
            cause = _(
                "No changes in this task. {path}: {reason}.", path=one_line(entry.path), reason=entry.reason
            )
        else:
            cause = _("No changes: the task's tool calls have left no file changed here.")
        return Reason(
            cause, await self._first_range(target, "HEAD", await self._default_base(target), "HEAD~1")
        )

    async def _default_base(self, target: Target) -> str:
        return await self._timelines.default_base(target.checkout.workspace) or "main"

    async def _first_range(self, target: Target, *bases: str) -> tuple[str, ...]:
        scope = self._targets.scope(Target(target.checkout, None, Selection()))
        for base in bases:
            with suppress(Refusal):
                if not (await self._timelines.range_changes(target.checkout.workspace, base, scope)).empty:
                    return "--base", base
        return ()
