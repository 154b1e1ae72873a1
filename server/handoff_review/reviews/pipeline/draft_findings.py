"""Finding the files that a report names, and anchoring its findings in them."""

import asyncio
import os
from collections.abc import Sequence

from handoff_review.changes.service import Timelines
from handoff_review.reviews.model.drafts import StoredText, draft
from handoff_review.reviews.model.report import ReportedFinding
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.texts import Packer, Texts
from handoff_review.text.redaction import clean
from handoff_review.workspace.roots import relative_to


async def draft_findings(
    texts: Texts,
    timelines: Timelines,
    review: Review,
    reviewer: str,
    reported: Sequence[ReportedFinding],
    *,
    briefed: bool = True,
) -> tuple[list[Finding], dict[str, StoredText]]:
    """Anchored in the round's version of a file, or else today's."""
    packer = Packer()
    packet = review.round.packet
    in_round = {file.path: file.after for file in packet.files} if packet and briefed else {}
    paths = {each.path: _inside(review.workspace, each.path, in_round) for each in reported}
    versions = {}
    for path in filter(None, set(paths.values())):
        if digest := in_round.get(path):
            versions[path] = StoredText(digest, texts.get(digest))
        elif (text := await timelines.read(review.workspace, path)) is not None:
            versions[path] = StoredText(packer.pack(text), text)
    texts.add(packer.packed)

    def draft_all() -> list[Finding]:
        return [
            draft(each, reviewer, paths[each.path], versions.get(paths[each.path] or "")) for each in reported
        ]

    return await asyncio.to_thread(draft_all), versions


def _inside(workspace: str, path: str | None, known: dict[str, str | None]) -> str | None:
    """A reported path from the workspace's root. None for one that leads out of it."""
    if not path or path in known:
        return path or None
    if path[:2] in ("a/", "b/") and path[2:] in known:
        return path[2:]
    if "\0" in path or len(path) > 4096:
        return None
    return relative_to(workspace, os.path.realpath(os.path.join(workspace, clean(path)))) or None
