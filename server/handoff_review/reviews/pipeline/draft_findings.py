"""Finding the files that a report names, and anchoring its findings in them."""

import asyncio
import os
import re
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import unquote

from handoff_review.changes.service import Timelines
from handoff_review.refusal import Refusal
from handoff_review.reviews.model.drafts import StoredText, draft
from handoff_review.reviews.model.report import ReportedFinding
from handoff_review.reviews.model.review import CHECKS, PERSON, Finding, Review
from handoff_review.reviews.scope.revisions import is_checked_out
from handoff_review.reviews.texts import Packer, Texts
from handoff_review.text.markup import well_formed
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.export import FILES_SUFFIX, files_of
from handoff_review.workspace.git.roots import relative_to


async def draft_findings(
    texts: Texts, timelines: Timelines, review: Review, reviewer: str, reported: Sequence[ReportedFinding]
) -> list[Finding]:
    """Anchored in the round's version of a file, or else today's. The person always means today's."""
    packer = Packer()
    snapshot = review.round.snapshot
    in_round = {file.path: file.after for file in snapshot.files} if snapshot and reviewer != PERSON else {}
    finder = _FileFinder(review, exact=reviewer in (CHECKS, PERSON))
    reported = reported if finder.exact else list(map(_with_line_from_path, reported))
    paths = await asyncio.to_thread(
        lambda: {path: finder.find(path) for path in {each.path for each in reported}}
    )
    versions = {}
    for path in filter(None, set(paths.values())):
        if digest := in_round.get(path):
            versions[path] = StoredText(digest, texts.get(digest))
            continue
        on_disk = reviewer == PERSON and await is_checked_out(timelines, review, path)
        if (
            text := await timelines.read(review.workspace, path, None if on_disk else review.selection.commit)
        ) is not None:
            versions[path] = StoredText(packer.add(text), text)
    texts.add(packer.packed())

    def draft_all() -> list[Finding]:
        return [
            draft(each, reviewer, paths[each.path], versions.get(paths[each.path] or "")) for each in reported
        ]

    return await asyncio.to_thread(draft_all)


_LINE_SUFFIX = re.compile(r"(?::L?|#L)(\d{1,9})(?::\d+)?(?:[-–]L?(\d{1,9}))?$")


def _with_line_from_path(reported: ReportedFinding) -> ReportedFinding:
    """Such as `a.py:3`, `a.py:3:14` or `a.py#L3-L5`."""
    path = (reported.path or "").strip("` \n")
    if not (suffix := _LINE_SUFFIX.search(path)):
        return reported
    lines = {} if reported.line else {"line": int(suffix[1])}
    lines |= {"end_line": int(suffix[2])} if suffix[2] and not reported.end_line else {}
    return reported.model_copy(update={"path": path[: suffix.start()], **lines})


class _FileFinder:
    """Finds the one file of the workspace that a reported path can mean."""

    def __init__(self, review: Review, *, exact: bool) -> None:
        self.exact = exact  # the path doesn't come from a model
        self._root, self._commit = review.workspace, review.selection.commit
        self._copy = f"/{review.id}{FILES_SUFFIX}/"  # ends the name of the folder with a revision's files
        self._briefed = {file.path for snapshot in review.snapshots for file in snapshot.files}
        self._briefed |= {file.path for snapshot in review.snapshots for file in snapshot.left_out}

    def find(self, path: str | None) -> str | None:
        """From the workspace's root. None for a path that leads out of it, or to no file or several."""
        if not path or "\0" in path or len(path) > 4096:
            return None
        if path in self._briefed:
            return path
        given = well_formed(path.split(self._copy, 1)[-1] if self._commit else path)
        if self.exact:
            return self._inside(given)
        tidy = given.strip("`'\" \n").replace("\\", "/")
        tidy = os.path.normpath(unquote(tidy.removeprefix("file://")) if tidy.startswith("file://") else tidy)
        # Without a diff's prefix, the project folder's name, or a slash that stands for its root.
        bare = re.sub(rf"^(?:[ab]|{re.escape(os.path.basename(self._root))}|)/", "", tidy)
        for inside in filter(None, map(self._inside, (given, tidy, bare))):
            if inside in self._briefed or self._exists(inside):
                return inside
        matches = _ending_in(bare, self._briefed) or _ending_in(bare, self._workspace_files)
        return matches[0] if len(matches) == 1 else None

    def _exists(self, path: str) -> bool:
        return (
            path in self._workspace_files if self._commit else os.path.lexists(os.path.join(self._root, path))
        )

    def _inside(self, path: str) -> str | None:
        if self._commit:  # the working tree's links mean nothing in it
            return relative_to(self._root, path) or None
        return relative_to(self._root, os.path.realpath(os.path.join(self._root, path))) or None

    @cached_property
    def _workspace_files(self) -> set[str]:
        try:
            if self._commit:
                return set(files_of(self._root, self._commit))
            return set(
                fields(Git(self._root).run("ls-files", "-z", "--cached", "--others", "--exclude-standard"))
            )
        except Refusal:  # not a repository
            return set()


def _ending_in(suffix: str, paths: set[str]) -> list[str]:
    return [path for path in paths if path.endswith(f"/{suffix}")]
