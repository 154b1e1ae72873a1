"""What waits for the person, in every workspace."""

import os
import time
from collections.abc import AsyncIterator
from typing import Literal

from handoff_review.items.results import view_of
from handoff_review.items.services import ItemServices
from handoff_review.reviews.model.status import CheckedStatus
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.model.session import Activity, Session
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import status_bar
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.terminal.paint import Painter, short_ids
from handoff_review.views.trees.files import size

_RECENT_SECONDS = 7 * 86400  # an ended session's work is left out after this


class Waiting(Result):
    kind: Literal["review", "batch", "unreviewed"]
    id: str  # of a review, a batch or a session
    workspace: str
    title: str
    state: str
    tone: str = ""


class Inbox(Result):
    waiting: list[Waiting]

    def sentence(self) -> str:
        lines = (f"{each.workspace} · {each.title} · {each.state}" for each in self.waiting)
        return "\n".join(one_line(line, 600) for line in lines) or _("Nothing waits for you.")


async def inbox(services: EditorServices, items: ItemServices) -> Inbox:
    """Batches come first, since their agents are held up."""
    found = [*_batches(services, items), *[each async for each in _reviews(services)]]
    return Inbox(waiting=found + [each async for each in _unreviewed(services)])


def _batches(services: EditorServices, items: ItemServices) -> list[Waiting]:
    found = []
    for batch in (each for each in items.batches.stored.all() if each.waiting):
        session, state = services.sessions.current(batch.session), view_of(items, batch).status
        workspace = session.workspace if session else batch.repository.removesuffix("/.git")
        found.append(
            Waiting(
                kind="batch", id=batch.id, workspace=workspace, title=batch.title, state=state, tone="warning"
            )
        )
    return found


async def _reviews(services: EditorServices) -> AsyncIterator[Waiting]:
    at_rest = [
        each
        for each in services.reviews.open()
        if not each.looping and services.reviews.status_of(each).at_rest and os.path.isdir(each.workspace)
    ]
    for status in await services.cache.statuses(at_rest):
        review = status.review
        disputed = sum(finding.disputed for finding in review.findings)
        if disputed or _is_persons_turn(status, services.reviews.author_of(review)):
            yield Waiting(
                kind="review",
                id=review.id,
                workspace=review.workspace,
                title=services.reviews.title_of(review),
                state=status_bar.state(status) + (f" · {_('{n} disputed', n=disputed)}" if disputed else ""),
                tone=status_bar.look(status)[1],
            )


def _is_persons_turn(status: CheckedStatus, author: Session | None) -> bool:
    if status.failure or status.review.loop_interrupted or status.author_finished:
        return True
    if status.delivery:
        return False
    return bool(status.review.kept or (status.unreviewed and (not author or _has_finished(author))))


def _has_finished(session: Session) -> bool:
    return session.activity is Activity.IDLE or not session.live


async def _unreviewed(services: EditorServices) -> AsyncIterator[Waiting]:
    sessions, since = services.sessions, time.time() - _RECENT_SECONDS
    tasks = dict.fromkeys(
        each.task for each in sessions.stored.all() if each.live or each.last_activity > since
    )
    seen = {(sessions.task_of(each.session), each.workspace) for each in services.reviews.open()}
    current = filter(None, map(sessions.current, tasks))
    for session in sorted(filter(_has_finished, current), key=lambda each: -each.last_activity):
        for workspace in (session.workspace, *session.elsewhere):
            if (session.task, workspace) in seen or not os.path.isdir(workspace):
                continue
            changes = await services.cache.changes_on_disk(session, workspace)
            if changes.files and (session.task, changes.workspace) not in seen:
                seen.add((session.task, changes.workspace))
                files = ngettext("{n} changed file", "{n} changed files", len(changes.files))
                yield Waiting(
                    kind="unreviewed",
                    id=session.id,
                    workspace=changes.workspace,
                    title=session.title,
                    state=f"{_('not reviewed')} · {files} · {size(*changes.files)}",
                )


def draw(paint: Painter, result: Inbox) -> list[str]:
    lines, short = [], short_ids(list({each.id for each in result.waiting}))
    for workspace in dict.fromkeys(each.workspace for each in result.waiting):
        rows = [
            [short[each.id], one_line(each.state), one_line(each.title)]
            for each in result.waiting
            if each.workspace == workspace
        ]
        lines += [paint(one_line(workspace, 400), "bold"), *paint.table(rows, indent=2)]
    ending = _("`handoff` alone opens them.") if lines else result.sentence()
    return [*lines, *paint.prose(ending)]
