"""Marking files as viewed."""

import os
from typing import Annotated

from pydantic import Field

from handoff_review.commands.command import Command, RawArguments, drawn_by, say_in_passing
from handoff_review.commands.front_ends import EditorUI
from handoff_review.commands.rows.reviews import run
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.scope.paths import workspace_paths
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.sessions.callers import Caller, refuse_if_agent
from handoff_review.text.i18n import N_, _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.views.editor import addresses
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.terminal.paint import Painter


class MarkViewed(Arguments):
    paths: Annotated[list[str], Positional("PATH")] = Field(
        [], description="files; with none, list the marks"
    )
    clear: bool = Field(False, description="remove their marks, or with no PATH all marks")


class ViewedList(Result):
    viewed: list[str]

    def sentence(self) -> str:
        if not self.viewed:
            return _("No file is marked as viewed.")
        return ngettext("{n} file is marked as viewed.", "{n} files are marked as viewed.", len(self.viewed))


async def mark_viewed(services: EditorServices, caller: Caller, asked: MarkViewed) -> ViewedList:
    workspace, marks = await caller.workspace(services.timelines), services.viewed
    paths = workspace_paths(caller.cwd, workspace, asked.paths)
    if asked.clear:
        marks.clear(workspace, paths or await marks.paths_in(workspace))
    elif paths:
        for path in paths:
            await _require_file(services, workspace, path)
        await marks.mark(workspace, paths)
    return ViewedList(viewed=sorted(await marks.paths_in(workspace)))


async def _require_file(services: EditorServices, workspace: str, path: str) -> None:
    """One whose text can be read, or one that a session or a reviewed range has deleted."""
    if await services.viewed.digest(workspace, path):
        return
    snapshots = (each for review in services.reviews.open_in(workspace) for each in review.snapshots)
    was_reviewed = any(file.path == path for each in snapshots for file in each.files)
    if os.path.lexists(os.path.join(workspace, path)) or not (
        was_reviewed or await services.cache.authors(workspace, path)
    ):
        raise Refusal(
            Code.NOT_FOUND,
            _("{path} isn't a text file that a review can show.", path=one_line(path)),
            _("Give the path from the current folder."),
        )


def _draw_viewed(paint: Painter, result: ViewedList) -> list[str]:
    return [*(paint(one_line(path, 400)) for path in result.viewed), *paint.prose(result.sentence())]


async def _file_in_front(editor: EditorUI, given: RawArguments) -> None:
    """A side of a diff stands for its file."""
    refuse_if_agent(editor.app.sessions, editor.caller)
    document = editor.place.document if editor.place else ()
    if isinstance(document, tuple) and addresses.side_of(document):
        document = os.path.join(editor.caller.cwd, *document[4:])
    if not given.get("paths"):
        if not isinstance(document, str):
            raise Refusal(
                Code.INVALID, _("No file is in front."), _("Open one, or use its row in the Reviews view.")
            )
        given["paths"] = [document]


ROWS = (
    Command(
        "viewed",
        N_("Mark as viewed"),
        MarkViewed,
        run(mark_viewed),
        description=N_(
            "Mark files that you have read, or list the marks. A mark goes when its file changes."
        ),
        example="viewed src/upload.py",
        people_only=lambda asked: bool(asked.paths) or asked.clear,
        in_terminal=drawn_by(_draw_viewed),
        prepare_in_editor=_file_in_front,
        in_editor=say_in_passing,
    ),
)
