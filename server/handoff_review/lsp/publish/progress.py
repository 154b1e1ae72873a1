"""A progress bar for each review that is being waited for. Cancelling the bar cancels the review."""

import uuid
from dataclasses import dataclass

from lsprotocol import types

from handoff_review.lsp.editor import Editor, without_links
from handoff_review.text.i18n import _
from handoff_review.views.editor.notices import progress_of
from handoff_review.views.elements import Action


@dataclass
class _Bar:
    token: str
    message: str


class ProgressBars:
    def __init__(self, editor: Editor) -> None:
        self._editor, self._progress = editor, editor.client.server.work_done_progress
        self._bars: dict[str, _Bar] = {}  # by review

    def end_finished(self) -> dict[str, str]:
        """Returns what is still waited for, by review."""
        review_repo, reviews = self._editor.app.reviews.reviews, self._editor.window.reviews()
        waits = {each.id: without_links(text) for each in reviews if (text := progress_of(review_repo, each))}
        for key in self._bars.keys() - waits.keys():
            self._progress.end(self._bars.pop(key).token, types.WorkDoneProgressEnd())
        return waits

    async def update(self) -> None:
        client = self._editor.client
        if not client.supports("window.work_done_progress"):
            return
        for key, message in self.end_finished().items():
            if key not in self._bars:
                bar = _Bar(str(uuid.uuid4()), message)
                params = types.WorkDoneProgressCreateParams(bar.token)
                await client.result_of(client.server.window_work_done_progress_create(params))
                if key in self.end_finished():
                    self._bars[key], title = bar, _("Review {id}", id=key)
                    begin = types.WorkDoneProgressBegin(title, cancellable=True, message=message)
                    self._progress.begin(bar.token, begin)
            elif (bar := self._bars[key]).message != message:
                bar.message = message
                report = types.WorkDoneProgressReport(cancellable=True, message=message)
                self._progress.report(bar.token, report)

    async def cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        for key in [key for key, bar in self._bars.items() if bar.token == params.token]:
            await self._editor.perform(Action("", "cancel", {"review": key}))
