"""What the interface may ask of the hub."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import replace
from typing import Any

from handoff_review.commands.advice import with_buttons
from handoff_review.commands.application import Application
from handoff_review.commands.dispatch import dispatch
from handoff_review.commands.table import COMMANDS, DOCUMENTS, TREES
from handoff_review.items.model.batch import Decision, Verdict
from handoff_review.refusal import Ambiguous, Refusal
from handoff_review.sessions.callers import Caller, refuse_if_agent
from handoff_review.text.markup import one_line
from handoff_review.tui_server import contents
from handoff_review.tui_server.contents import Json, buttons
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Action, TreeQuery
from handoff_review.views.inbox import inbox


class Requests:
    def __init__(self, app: Application, caller: Caller) -> None:
        self._app, self._caller = app, caller
        self._in_order = asyncio.Lock()  # keys don't wait for their commands, and `u` must follow its `y`
        self.methods: dict[str, Callable[..., Awaitable[Any]]] = {
            "start": self._start,
            "inbox": self._inbox,
            "changes": self._changes,
            "file": self._file,
            "batch": self._batch,
            "tree": self._tree,
            "page": self._page,
            "run": self._run,
            "mark": self._mark,
        }

    async def _start(self) -> Json:
        """What to open first: this workspace's batch, review or work. With no `kind`, the inbox."""
        services, workspace = self._app.reviews, await self._caller.workspace(self._app.timelines)
        window = Window(services, self._caller, {})
        await window.open_folders([workspace])
        current = await window.current()
        waiting = [each for each in await self._app.items.batches.in_workspace(workspace) if each.waiting]
        reviews = [*filter(None, [current.review]), *services.reviews.open_in(workspace)]
        if held_up := [each for each in waiting if not each.released] or (not reviews and waiting):
            return {"kind": "batch", "id": held_up[0].id, "workspace": workspace}
        if reviews:
            review = min(reviews, key=contents.urgency)
            return {"kind": "review", "id": review.id, "workspace": review.workspace}
        if current.session and (await services.cache.changes(current.session, current.workspace)).files:
            return {"kind": "unreviewed", "id": current.session.id, "workspace": current.workspace}
        return {"kind": None, "workspace": workspace}

    async def _inbox(self) -> Json:
        return (await inbox(self._app.reviews, self._app.items)).as_json()

    async def _changes(self, kind: str, id: str, workspace: str) -> Json:
        async with self._in_order:
            pass  # So that it shows every verdict that was given before it.
        if kind == "review":
            return await contents.review(self._app.reviews, id)
        return await contents.unreviewed(self._app.reviews, id, workspace)

    async def _file(self, kind: str, id: str, workspace: str, path: str) -> Json:
        return await contents.file(self._app.reviews, kind, id, workspace, path)

    async def _batch(self, id: str) -> Json:
        async with self._in_order:
            return contents.batch(self._app.items, id)

    async def _tree(self, view: str, workspace: str) -> list[Json]:
        """Its first two levels."""
        caller, rows = replace(self._caller, cwd=workspace), []
        for top in await TREES[view](self._app, caller, TreeQuery()):
            below = await TREES[view](self._app, caller, TreeQuery(top.id)) if top.expanded else []
            rows += [
                {"label": each.label, "note": each.description, "tone": each.tone, "page": each.document}
                | {"depth": int(each is not top)}
                for each in (top, *below)
            ]
        return rows

    async def _page(self, address: list[str], workspace: str) -> str:
        return await DOCUMENTS[address[0]](self._app, replace(self._caller, cwd=workspace), tuple(address))

    async def _run(self, command: str, arguments: Json, workspace: str) -> Json:
        caller = replace(self._caller, cwd=arguments.get("folder", workspace))
        given = {name: value for name, value in arguments.items() if name != "folder"}
        async with self._in_order:
            result = await dispatch(self._app, caller, COMMANDS[command], given)
        review = getattr(result, "review", None)
        return {
            "message": getattr(result, "message", "") or result.sentence(),
            "text": getattr(result, "text", None),
            "review": getattr(review, "id", None),
        }

    async def _mark(self, batch: str, item: str, decision: str, note: str = "", **wording: str) -> Json:
        """Put one verdict on a batch's sheet."""
        async with self._in_order:
            refuse_if_agent(self._app.sessions, self._caller)
            batches = self._app.items.batches
            waiting = batches.get_waiting(batch)
            was = next(each for each in batches.verdicts_so_far(waiting) if each.id == item)
            verdict = replace(was.decided(Decision(decision), note), **wording)  # type: ignore[arg-type]
            batches.mark(waiting, [Verdict(item) if decision == Decision.PENDING else verdict])
        return {"message": ""}


def refusal_json(refusal: Refusal, params: Json) -> Json:
    """The commands that its advice names become buttons, as in an editor."""
    about = Action("", params.get("command", ""), params.get("arguments", {}))
    advice, offers = with_buttons(refusal.next_step, about)
    if isinstance(refusal, Ambiguous):
        offers = tuple(
            Action(one_line(label, 60), about.command, {**about.arguments, refusal.option: key})
            for key, label in refusal.choices.items()
        )
    return {"message": f"{refusal.message} {advice}", "buttons": buttons(offers)}
