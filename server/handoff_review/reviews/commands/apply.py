"""Applying a reviewer's suggested fix, only while the lines that it quoted are unchanged."""

import os
import time
from pathlib import Path
from typing import Annotated

from pydantic import Field

from handoff_review.changes.model.encoding import readable, text_of
from handoff_review.files import write_atomically
from handoff_review.refusal import Code, Refusal, unusable
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.commands.verdicts import has_findings
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.model.suggestions import splice
from handoff_review.reviews.model.transitions.edits import require_open
from handoff_review.reviews.model.transitions.verdicts import mark_applied
from handoff_review.reviews.placement import place_findings
from handoff_review.reviews.scope.revisions import is_checked_out
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Positional, Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.workspace.git.encodings import declared_encoding


class Apply(OfReview):
    id: Annotated[str, Positional("ID")] = Field(description="such as F1 or R3.F1")
    dry_run: bool = Field(False, description="show the change and make none")
    in_editor: bool = False  # The editor has made the edit in its buffer, so only note it.


class Applied(Result):
    id: str
    path: str | None
    line: int | None = None
    removed: list[str] = Field([])
    added: list[str] = Field([])
    applied: bool

    def sentence(self) -> str:
        return _("Applied the fix for {id}.", id=self.id) if self.applied else ""


async def apply(services: ReviewServices, caller: Caller, asked: Apply) -> Applied:
    review = await choose_review(services, caller, asked, has_findings, [asked.id])
    require_open(review)
    finding = review.finding(asked.id)
    if not asked.in_editor and not await is_checked_out(services.timelines, review, finding.path or ""):
        raise not_checked_out(review)
    result = Applied(id=finding.id, path=finding.path, applied=not asked.dry_run)
    if not asked.in_editor or finding.suggestion is None:
        (placed,) = await place_findings(
            services.reviews.texts, services.timelines, review, [finding], on_disk=True
        )
        result.added, result.removed = list(placed.lines_to_write()), placed.shown_lines
        result.path, result.line = placed.path, placed.line
        path = Path(review.workspace, placed.path or "")
        fixed = _with_fix(review.workspace, path, placed)
        if result.applied:
            _save(path, fixed)
            services.timelines.buffer_saved(str(path), readable(fixed)[0])
    if result.applied:
        services.reviews.update(review.id, mark_applied, finding.id, time.time())
    return result


def _with_fix(workspace: str, path: Path, placed: Placed) -> bytes:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise unusable(path, str(error.strerror)) from None
    text = text_of(content, declared_encoding(workspace, placed.path or "", content))
    # Another command, such as a second `apply`, may have written the file since it was placed.
    if placed.line and os.path.realpath(path) == str(path) and text == placed.text:
        removed = placed.text.split("\n")[placed.line - 1 : placed.end_line]
        if fixed := splice(content, placed.line, removed, placed.lines_to_write()):
            return fixed
    raise _changed(placed.finding)


def _save(path: Path, content: bytes) -> None:
    try:
        path.open("r+b").close()  # Replacing the file would get round its being read-only.
        write_atomically(path, content)
    except OSError as error:
        raise unusable(path, str(error.strerror)) from None


def not_checked_out(review: Review) -> Refusal:
    commit = (review.selection.commit or "")[:10]
    return Refusal(
        Code.STALE,
        _(
            "Review {id} is of commit {commit}, whose version of that file isn't checked out.",
            id=review.id,
            commit=commit,
        ),
        _("Check out its branch, or run `git switch --detach {commit}`, then try again.", commit=commit),
    )


def _changed(finding: Finding) -> Refusal:
    return Refusal(
        Code.STALE,
        _(
            "The lines of {id} have changed since the review, or the fix doesn't fit the file's encoding.",
            id=finding.id,
        ),
        _("Make the fix in your editor, or send the finding as feedback."),
    )
