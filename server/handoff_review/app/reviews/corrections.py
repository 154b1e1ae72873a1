"""The person's word on which changes count as a session's."""

from typing import Annotated

from pydantic import Field

from handoff_review.app.command import Arguments, Call, Positional, Result
from handoff_review.app.news import Change
from handoff_review.app.reviews.book import Book, Correction
from handoff_review.app.reviews.paths import require_known, workspace_paths
from handoff_review.app.reviews.scope import OfChanges, choose_subject
from handoff_review.core.words import _


class Correct(Arguments):
    paths: Annotated[list[str], Positional("PATH")] = Field(
        min_length=1, description="files, folders or globs"
    )
    session: str | None = Field(None, title="ID", description="whose changes")


class Corrected(Result):
    session: str
    include: list[str]
    exclude: list[str]

    def sentence(self) -> str:
        counted = _("Counted in: {paths}.", paths=", ".join(self.include)) if self.include else ""
        left_out = _("Left out: {paths}.", paths=", ".join(self.exclude)) if self.exclude else ""
        return f"{counted} {left_out}".strip() or _("Nothing is counted in or left out any more.")


async def include(call: Call, asked: Correct) -> Corrected:
    return await _correct(call, asked, counted=True)


async def exclude(call: Call, asked: Correct) -> Corrected:
    return await _correct(call, asked, counted=False)


async def _correct(call: Call, asked: Correct, *, counted: bool) -> Corrected:
    """Each of the two undoes the other before it does anything of its own."""
    subject = await choose_subject(call, OfChanges(session=asked.session))
    assert subject.author
    book, key, workspace = call.app.service(Book), subject.author.id, subject.changes.workspace
    known = book.corrections.get(key) or Correction(key)
    paths = workspace_paths(call, workspace, asked.paths)
    same, opposite = (known.include, known.exclude) if counted else (known.exclude, known.include)
    require_known([path for path in paths if path not in opposite], subject.changes)
    same = list(dict.fromkeys([*same, *(path for path in paths if path not in opposite)]))
    opposite = [path for path in opposite if path not in paths]
    correction = Correction(key, same, opposite) if counted else Correction(key, opposite, same)
    book.corrections.put(correction)
    call.app.news.publish(Change("reviews", workspace))
    return Corrected(session=key, include=correction.include, exclude=correction.exclude)
