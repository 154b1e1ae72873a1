"""A progress bar for each review that is running. Cancelling the bar cancels the review."""

import uuid

from lsprotocol import types

from handoff_review.lsp.editor import Editor
from handoff_review.lsp.notices import without_links
from handoff_review.text.i18n import _
from handoff_review.views.editor.notices import progress_of
from handoff_review.views.elements import Action


class ProgressBars:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._progress = editor, editor.client.server.work_done_progress
        self._bars: dict[str, tuple[str, str]] = {}  # token and message, by review

    def end_finished(self) -> dict[str, str]:
        """Returns the message of each review that is still running, by id."""
        sessions, reviews = self._editor.app.reviews.reviewer_sessions, self._editor.window.reviews()
        running = {each.id: without_links(text) for each in reviews if (text := progress_of(sessions, each))}
        for key in self._bars.keys() - running.keys():
            self._progress.end(self._bars.pop(key)[0], types.WorkDoneProgressEnd())
        return running

    async def update(self) -> None:
        client = self._editor.client
        if not client.supports("window.work_done_progress"):
            return
        for key, message in self.end_finished().items():
            token, shown = self._bars.get(key) or (str(uuid.uuid4()), None)
            if shown is None:
                params = types.WorkDoneProgressCreateParams(token)
                await client.result_of(client.server.window_work_done_progress_create(params))
                if key not in self.end_finished():
                    continue
                title = _("Review {id}", id=key)
                self._progress.begin(
                    token, types.WorkDoneProgressBegin(title, cancellable=True, message=message)
                )
            elif shown != message:
                self._progress.report(token, types.WorkDoneProgressReport(cancellable=True, message=message))
            self._bars[key] = token, message

    async def cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        for key in [key for key, (token, _message) in self._bars.items() if token == params.token]:
            await self._editor.perform(Action("", "cancel", {"review": key}))
