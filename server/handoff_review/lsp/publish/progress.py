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
        self._editor = editor
        self._bars: dict[str, _Bar] = {}  # by review

    def end_finished(self) -> dict[str, str]:
        """Returns what is still waited for, by review."""
        review_repo, reviews = self._editor.app.reviews.reviews, self._editor.window.reviews()
        waits = {each.id: without_links(text) for each in reviews if (text := progress_of(review_repo, each))}
        for key in self._bars.keys() - waits.keys():
            self._report(self._bars.pop(key), kind="end")
        return waits

    async def update(self) -> None:
        client = self._editor.client
        if not client.can("window.workDoneProgress"):
            return
        for key, message in self.end_finished().items():
            if key not in self._bars:
                bar = _Bar(str(uuid.uuid4()), message)
                await client.request(types.WINDOW_WORK_DONE_PROGRESS_CREATE, {"token": bar.token})
                if key in self.end_finished():
                    self._bars[key], title = bar, _("Review {id}", id=key)
                    self._report(bar, kind="begin", title=title, message=message, cancellable=True)
            elif self._bars[key].message != message:
                self._bars[key].message = message
                self._report(self._bars[key], kind="report", message=message, cancellable=True)

    def _report(self, bar: _Bar, **value: object) -> None:
        self._editor.client.notify(types.PROGRESS, {"token": bar.token, "value": value})

    async def cancel(self, params: types.WorkDoneProgressCancelParams) -> None:
        for key in [key for key, bar in self._bars.items() if bar.token == params.token]:
            await self._editor.perform(Action("", "cancel", {"review": key}))
