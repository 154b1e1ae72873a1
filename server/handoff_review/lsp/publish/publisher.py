"""Keeping one editor up to date: diagnostics, trees, documents, status, progress and notices."""

import asyncio
from collections.abc import Awaitable, Callable

from handoff_review.lsp.editor import Editor
from handoff_review.lsp.publish import refresh, status
from handoff_review.lsp.publish.debounce import DebouncedTask
from handoff_review.lsp.publish.diagnostics import Diagnostics
from handoff_review.lsp.publish.progress import ProgressBars
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.sheets import Sheets
from handoff_review.runtime.event_bus import Update
from handoff_review.views.editor import addresses
from handoff_review.views.editor.notices import notice_of, stage_of
from handoff_review.views.elements import Document

_MAX_PAUSE_SECONDS = 5
_POLL_SECONDS = 2  # how soon findings follow a file that another program changed on disk


class Publisher:
    """`on_update` runs inside the event's sender, so it only records what changed. Tasks do the work."""

    def __init__(self, editor: Editor, sheets: Sheets, drain: Callable[[], Awaitable[None]]) -> None:
        self._editor, self._sheets, self._client, self._drain = editor, sheets, editor.client, drain
        self._diagnostics = Diagnostics(editor, sheets)
        self.progress = ProgressBars(editor)
        self._updates: dict[Update, None] = {}  # an ordered set, since they pile up for a suspended editor
        self._changed_views: set[str] = set()
        self._stale_views: set[str] = set()  # whose documents may have changed
        self._last_status: Json = {}
        self._stages: dict[str, object] = {}  # by review
        self._started = self._sheets_announced = False
        self._findings_task = DebouncedTask(self._publish_findings, 0.03, _POLL_SECONDS)
        self._marked: str | None = None  # the current finding, as the editor was last told
        self._current_task = DebouncedTask(self._publish_current, 0.02)
        self._updates_task = DebouncedTask(self._publish_updates, 0.02)
        self._progress_task = DebouncedTask(self.progress.update, 0.1)
        self._status_task = DebouncedTask(self._publish_status, 0.05)
        self._documents_task = DebouncedTask(self._refresh_documents, 0.1)
        self._activity_task = DebouncedTask(self._publish_activity, 0.3)
        self._passes_task = DebouncedTask(self._poll_passes, 0, _POLL_SECONDS)

    async def start(self, params: object) -> None:
        if not self._started:
            self._started = True
            tasks = self._findings_task, self._updates_task, self._progress_task, self._status_task
            others = self._current_task, self._documents_task, self._activity_task, self._passes_task
            for task in (*tasks, *others):
                self._client.spawn("updating an editor", task.run(self._drain))
            if self._editor.app.config.fault():
                self.document_changed(self._diagnostics.config_file)

    def on_update(self, update: Update) -> None:
        if not self._started:
            return
        if update.view == "reviews":
            if update.workspace and not self._editor.window.concerns(update.workspace):
                return
            if update.event in ("viewed", "pinned"):
                self._invalidate("reviews", *(["items", "journal"] if update.event == "pinned" else []))
                return
            self._progress_task.wake()
            if update.subject is None or update.event == "progress":
                self._activity_task.wake()
                return
            self._findings_task.wake()
        if update.view == "config":
            self.document_changed(self._diagnostics.config_file)
        if update.view in ("reviews", "items"):
            self._updates.pop(update, None)
            self._updates[update] = None
        self._invalidate(update.view)

    def _invalidate(self, *views: str) -> None:
        self._changed_views.update(views)
        self._updates_task.wake()

    def document_changed(self, document: Document) -> None:
        self._diagnostics.dirty.add(document)
        self._findings_task.wake()
        if addresses.side_of(document) == "after":
            self._invalidate("threads")

    def refresh_views(self) -> None:
        """For when the editor's folders or filters change."""
        self._invalidate("reviews", "items", "records", "journal")
        self._sheets_announced = False
        self._findings_task.wake()
        self._progress_task.wake()

    def focus_changed(self) -> None:
        self._status_task.wake()

    def finding_changed(self) -> None:
        """The current finding has changed, or a move of the cursor may change it."""
        self._current_task.wake()

    async def _publish_current(self) -> None:
        await self._editor.finding.follow_cursor()
        if self._marked != self._editor.finding.key:
            self._marked = self._editor.finding.key
            self._invalidate("threads", "reviews")

    async def _publish_findings(self) -> None:
        before = [(mark.key, mark.placed.unchanged) for mark in self._diagnostics.marks]
        if await self._diagnostics.publish():
            self._client.notify("handoff/didChange", {"views": ["threads"]})
            if any(map(addresses.fix_shown_in, self._editor.virtual_documents)):
                self._stale_views.add("threads")
                self._documents_task.wake()
            if before != [(mark.key, mark.placed.unchanged) for mark in self._diagnostics.marks]:
                self._refresh_lenses()
        self._editor.temp_files.remove_expired(self._editor.buffers.by_document)

    async def _poll_passes(self) -> None:
        for workspace in self._editor.window.workspaces():
            await self._editor.app.reviews.viewed.paths_in(workspace)
        await self._editor.app.reviews.cache.poll_passes(self._editor.window.reviews())

    async def _publish_activity(self) -> None:
        """An agent changed files, or a reviewer made progress."""
        self._invalidate("reviews")
        self._findings_task.wake()
        # Computing a session's changes delays its agent's hooks, so slow ones are computed less often.
        await asyncio.sleep(min(self._editor.app.reviews.cache.last_effort * 10, _MAX_PAUSE_SECONDS))

    async def _publish_updates(self) -> None:
        updates, self._updates = list(self._updates), {}
        views, self._changed_views = self._changed_views, set()
        views |= {"threads" for each in updates if each.view == "reviews"}
        if views:
            self._client.notify("handoff/didChange", {"views": sorted(views)})
        self._stale_views |= views
        self._documents_task.wake()
        if views & {"reviews", "items"}:
            self._status_task.wake()
            self._refresh_lenses()
        await self._show_notices(updates)
        for key in dict.fromkeys(each.subject for each in updates if each.view == "items"):
            if key and (batch := self._sheets.batches.stored.get(key)):
                self._sheets.follow(batch)
                self._diagnostics.dirty.add(self._sheets.file_of(batch))
        if not self._sheets_announced or any(each.event == "requested" for each in updates):
            self._sheets_announced = True
            await self._sheets.announce()

    async def _show_notices(self, updates: list[Update]) -> None:
        """One notice for a review, however many events came together."""
        services = self._editor.app.reviews
        events = {each.subject: each.event for each in updates if each.view == "reviews" and each.event}
        reviews = {each.id: each for each in self._editor.window.reviews()}
        before, self._stages = (
            self._stages,
            {key: stage_of(services.reviews.status_of(each)) for key, each in reviews.items()},
        )
        for key in [key for key, stage in before.items() if self._stages.get(key) != stage]:
            self._editor.notices.withdraw(key)
        for key, review in reviews.items():
            # No editor is connected when a hub stops a loop that the last one left.
            event = "auto_stopped" if key not in before and review.loop_interrupted else events.get(key)
            if event and (notice := await notice_of(services, review, event)):
                self.progress.end_finished()  # Helix clears its message line when a bar ends.
                self._editor.say(notice)

    def _refresh_lenses(self) -> None:
        if self._client.supports("workspace.code_lens.refresh_support"):
            self._client.server.workspace_code_lens_refresh(None)

    async def _publish_status(self) -> None:
        if not self._client.is_plugin:
            return
        current = await status.status(self._editor, self._sheets)
        if self._last_status and current["session"] != self._last_status["session"]:
            self._client.notify("handoff/didChange", {"views": ["records"]})
        if current != self._last_status:
            self._last_status = current
            self._client.notify("handoff/status", current)

    async def _refresh_documents(self) -> None:
        views, self._stale_views = self._stale_views, set()
        await refresh.refresh_virtual(self._editor, views)
        for file in await refresh.refresh_copies(self._editor, views):
            self.document_changed(file)
