"""Keeping one editor up to date: diagnostics, trees, documents, status, progress and notices."""

import asyncio
from collections.abc import Awaitable, Callable

from handoff_review.lsp.documents.buffers import Buffer
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.publish import refresh
from handoff_review.lsp.publish import status as standing
from handoff_review.lsp.publish.debounce import DebouncedTask
from handoff_review.lsp.publish.diagnostics import Diagnostics
from handoff_review.lsp.publish.progress import ProgressBars
from handoff_review.lsp.rpc.converter import Json
from handoff_review.lsp.sheets import Sheets
from handoff_review.runtime.event_bus import Update
from handoff_review.views.editor import addresses
from handoff_review.views.editor.notices import notice_of

_LONGEST_REST_SECONDS = 5
_DISK_SECONDS = 2  # how soon findings follow a file that something we don't hear of has changed


class Publisher:
    """`hear` runs in whoever published the news, so it only takes notes; the lanes do the work."""

    def __init__(self, editor: Editor, sheets: Sheets) -> None:
        self._editor, self._sheets, self._client = editor, sheets, editor.client
        self._diagnostics = Diagnostics(editor, sheets)
        self.progress = ProgressBars(editor)
        self._news: dict[Update, None] = {}  # each once, since a suspended editor lets them gather
        self._views: set[str] = set()
        self._stale: set[str] = set()  # views whose documents may have changed
        self._status: Json = {}
        self._attached = False
        self._findings = DebouncedTask(self._publish_findings, 0.03, _DISK_SECONDS)
        self._events = DebouncedTask(self._publish_events, 0.02)
        self._bars = DebouncedTask(self.progress.update, 0.1)
        self._outlook = DebouncedTask(self._publish_status, 0.05)
        self._pages = DebouncedTask(self._refresh_documents, 0.1)
        self._timeline = DebouncedTask(self._publish_timeline, 0.3)

    def start(self, drain: Callable[[], Awaitable[None]]) -> None:
        for lane in (self._findings, self._events, self._bars, self._outlook, self._pages, self._timeline):
            self._client.spawn("updating an editor", lane.run(drain))

    def hear(self, change: Update) -> None:
        if change.view == "reviews":
            if change.workspace and not self._editor.window.concerns(change.workspace):
                return
            self._bars.wake()
            if change.subject is None or change.event == "progress":
                self._timeline.wake()
                return
            self._findings.wake()
        if change.view in ("reviews", "items"):
            self._news.pop(change, None)
            self._news[change] = None
        self._views.add(change.view)
        self._events.wake()

    def touched(self, buffer: Buffer) -> None:
        self._diagnostics.touched.add(buffer.document)
        self._findings.wake()
        if addresses.side_of(buffer.document) == "after":
            self._views.add("threads")
            self._events.wake()

    def refresh_views(self) -> None:
        self._views |= {"reviews", "items", "records", "journal"}
        self._attached = False
        for lane in (self._events, self._findings, self._bars):
            lane.wake()

    def focus_changed(self) -> None:
        self._outlook.wake()

    async def _publish_findings(self) -> None:
        before = [(mark.key, mark.placed.unchanged) for mark in self._diagnostics.marks]
        if await self._diagnostics.publish():
            self._client.notify("handoff/didChange", {"views": ["threads"]})
            if before != [(mark.key, mark.placed.unchanged) for mark in self._diagnostics.marks]:
                self._refresh_lenses()
        self._editor.temp_files.sweep(self._editor.buffers.by_document)

    async def _publish_timeline(self) -> None:
        self._views.add("reviews")
        self._events.wake()
        self._findings.wake()
        # Taking a session's changes holds up its agent's hooks, so large ones are taken less often.
        await asyncio.sleep(min(self._editor.app.reviews.cache.last_effort * 10, _LONGEST_REST_SECONDS))

    async def _publish_events(self) -> None:
        news, self._news = list(self._news), {}
        views, self._views = self._views | {"threads" for each in news if each.view == "reviews"}, set()
        if views:
            self._client.notify("handoff/didChange", {"views": sorted(views)})
        self._stale |= views
        self._pages.wake()
        if views & {"reviews", "items"}:
            self._outlook.wake()
            self._refresh_lenses()
        self._say(news)
        for key in dict.fromkeys(change.subject for change in news if change.view == "items"):
            if key and (batch := self._sheets.batches.stored.get(key)):
                self._sheets.follow(batch)
                self._diagnostics.touched.add(self._sheets.file_of(batch))
        if not self._attached or any(change.event == "requested" for change in news):
            self._attached = True
            await self._sheets.announce()

    def _say(self, news: list[Update]) -> None:
        """One notice for a review, however many events came together."""
        review_repo = self._editor.app.reviews.reviews
        events = {
            change.subject: change.event for change in news if change.view == "reviews" and change.event
        }
        for review in self._editor.window.reviews() if events else ():
            if (event := events.get(review.id)) and (notice := notice_of(review_repo, review, event)):
                self.progress.end_finished()  # Helix wipes its message line when a bar ends.
                self._editor.say(notice)

    def _refresh_lenses(self) -> None:
        if self._client.supports("workspace.code_lens.refresh_support"):
            self._client.server.workspace_code_lens_refresh(None)

    async def _publish_status(self) -> None:
        if not self._client.is_plugin:
            return
        status = await standing.status(self._editor, self._sheets)
        if self._status and status["session"] != self._status["session"]:
            self._client.notify("handoff/didChange", {"views": ["records"]})
        if status != self._status:
            self._status = status
            self._client.notify("handoff/status", status)

    async def _refresh_documents(self) -> None:
        views, self._stale = self._stale, set()
        await refresh.refresh_virtual(self._editor, views)
        if written := await refresh.refresh_copies(self._editor, views):
            self._diagnostics.touched.update(written)
            self._findings.wake()
