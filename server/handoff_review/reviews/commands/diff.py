"""Showing a session's, a range's or a round's changes."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from pydantic import Field, SkipValidation

from handoff_review.changes.model.change_set import FileChange, ShownLeftOut
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.export.schema import FileView
from handoff_review.reviews.messages.brief_diff import readable_patch
from handoff_review.reviews.model.changed_files.kinds import kinds_of
from handoff_review.reviews.model.changed_files.notebooks import is_notebook
from handoff_review.reviews.model.changed_files.order import in_reading_order
from handoff_review.reviews.model.review import Kind, Review
from handoff_review.reviews.scope.subject import OfChanges
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.texts import Texts
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed


class Diff(OfChanges):
    round: int | None = Field(None, title="N", description="what that round of the review was given")
    review: str | None = Field(None, title="ID", description="the review, for --round")
    stat: bool = Field(False, description="list the files and their sizes instead")
    patch_only: bool = False  # nobody reads the list of files, so it isn't made


class FilePatch(FileView):
    patch: str
    readable: str = Field(exclude=True)
    old_path: str | None = None
    guessed_encoding: str | None = None


class DiffResult(Result):
    files: list[FilePatch]
    left_out: list[ShownLeftOut]
    session: str | None
    workspace: str
    why_empty: str | None = None  # with the command that would show the work
    changes: SkipValidation[Sequence[FileChange | FilePatch]] = Field(exclude=True)
    patch: bytes = Field(exclude=True)


async def diff(services: ReviewServices, caller: Caller, asked: Diff) -> DiffResult:
    if asked.round is not None or asked.review:
        named = services.subjects.named_session(caller, asked.session) if asked.session else None
        review = await choose_review(
            services, caller, OfReview(review=asked.review, session=named.id if named else None)
        )
        return _round_diff(services.reviews.texts, review, asked.round)
    subject = await services.subjects.choose(caller, asked)
    changes = await services.other_work.with_earlier_tasks(subject.target, subject.changes)
    why = await services.other_work.no_changes(subject.target, changes) if changes.empty else None
    return DiffResult(
        why_empty=f"{why.message} {why.next_step}" if why else None,
        files=[] if asked.patch_only else await asyncio.to_thread(_listed, changes.files),
        changes=changes.files,
        left_out=[replace(entry, path=well_formed(entry.path)) for entry in changes.left_out],
        session=subject.author.id if subject.author else None,
        workspace=changes.workspace,
        patch=b"".join(file.raw_patch for file in changes.files),
    )


def _round_diff(texts: Texts, review: Review, number: int | None) -> DiffResult:
    snapshot = review.round_numbered(number).snapshot
    if not snapshot:
        raise Refusal(
            Code.NOT_FOUND, _("That round's changes haven't been taken."), _("Run `handoff status`.")
        )
    whole = texts.get(snapshot.diff)
    patches = [f"diff --git {each}\n" for each in f"\n{whole}".removesuffix("\n").split("\ndiff --git ")[1:]]
    files = []
    for file, patch in zip(snapshot.files, patches, strict=True):
        sides = [
            texts.get_optional(each) if is_notebook(file.path) else None for each in (file.before, file.after)
        ]
        change = FileChange(
            file.path,
            file.status,
            sides[0],
            sides[1],
            patch,
            b"",
            file.added,
            file.removed,
            file.certain,
            file.old_path,
        )
        files.append(_file_patch(change, file.kind))
    return DiffResult(
        files=files,
        changes=files,
        left_out=[*snapshot.left_out],
        session=review.session,
        workspace=review.workspace,
        patch=whole.encode(),
    )


def _listed(files: Sequence[FileChange]) -> list[FilePatch]:
    kinds = kinds_of(files)
    return [_file_patch(file, kinds.get(file.path)) for file in in_reading_order(files, kinds)]


def _file_patch(file: FileChange, kind: Kind | None) -> FilePatch:
    patch = well_formed(file.patch)
    return FilePatch(
        path=well_formed(file.path),
        status=file.status,
        added=file.added,
        removed=file.removed,
        certain=file.certain,
        kind=kind,
        patch=patch,
        readable=readable_patch(file, patch),
        old_path=file.old_path and well_formed(file.old_path),
        guessed_encoding=file.guessed_encoding,
    )
