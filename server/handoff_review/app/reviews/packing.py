"""Taking a round's changes and making its brief."""

import asyncio
import os
import posixpath
from dataclasses import dataclass, replace

from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.scope import scope_of
from handoff_review.app.services import App
from handoff_review.app.sessions.registry import Sessions
from handoff_review.core.changes import ChangeSet, Scope
from handoff_review.core.markup import well_formed
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.review.brief import Brief, Material, build_brief
from handoff_review.core.review.model import Packet, Review, RoundFile
from handoff_review.core.settings import ReviewSettings
from handoff_review.core.words import _
from handoff_review.store.texts import Packer

_GUIDELINE_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
_MAX_GUIDELINE_FOLDERS = 12


@dataclass(frozen=True)
class Packed:
    changes: ChangeSet
    brief: Brief
    packet: Packet
    texts: dict[str, bytes]  # to be stored before the packet is


def _scope(app: App, review: Review, since: float | None) -> Scope:
    asked = Scope(since, review.skip_merged, tuple(review.include), tuple(review.exclude))
    return scope_of(app, app.service(Book).author_of(review), asked)


async def whole_changes(app: App, review: Review) -> ChangeSet:
    """Everything under review, from its first round to now."""
    scope = _scope(app, review, review.since)
    if review.base_commit:
        return await app.timelines.range_changes(review.workspace, review.base_commit, scope)
    assert review.session
    changes = await app.timelines.changes(review.workspace, review.session, scope)
    if review.recipient and review.recipient != review.session and review.packets:
        scope = replace(scope, since=review.packets[0].taken_at)
        heirs = await app.timelines.changes(review.workspace, review.recipient, scope)
        return replace(
            changes, files=changes.files + heirs.files, discarded=changes.discarded + heirs.discarded
        )
    return changes


async def new_changes(app: App, review: Review) -> ChangeSet:
    """What the next brief would hold."""
    if not review.packets:
        return await whole_changes(app, review)
    digests: dict[str, str | None] = {}
    for file in (file for packet in review.packets for file in packet.files):
        digests.pop(file.old_path or "", None)
        if "\ufffd" not in file.path:  # Such a name wasn't UTF-8, and as stored it names no file.
            digests[file.path] = file.after
    texts = app.service(Book).texts
    briefed = {path: texts.get_optional(digest) for path, digest in digests.items()}
    if review.base_commit:
        briefed = {file.path: file.before for file in (await whole_changes(app, review)).files} | briefed
    scope = _scope(app, review, review.packets[-1].taken_at)
    author = None if review.base_commit else review.recipient
    return await app.timelines.revision(review.workspace, author, scope, briefed)


def require_changes(review: Review, changes: ChangeSet, *, forced: bool) -> None:
    if not changes.empty or forced or (review.focus and not review.packets):
        return
    if review.packets:
        raise Refusal(
            Code.NO_CHANGES,
            _("Nothing has changed since round {n}.", n=len(review.packets)),
            _("Make the fixes first, or send the verdicts and the author's reply alone with --force."),
        )
    if review.base:
        raise Refusal(
            Code.NO_CHANGES,
            _("Nothing has changed since {base}.", base=review.base),
            _("Choose an earlier ref, such as --base HEAD~1, or give a focus."),
        )
    raise Refusal(
        Code.NO_CHANGES,
        _("The session has no changes to review."),
        _("Review all uncommitted changes with --base HEAD, or give a focus."),
    )


async def pack(app: App, review: Review, changes: ChangeSet) -> Packed:
    book, first = app.service(Book), not review.packets
    authors = dict.fromkeys(each for each in (review.session, review.recipient) if each)
    log = [line for author in authors for line in app.service(Sessions).log.read(author, review.since)]
    repository = await app.timelines.repository_of(review.workspace)
    paths = {file.path for file in changes.files}
    material = Material(
        round=len(review.packets) + 1,
        changes=changes,
        log=sorted(log, key=lambda line: line.at),
        since=None if first else review.packets[-1].taken_at,
        focus=review.focus,
        base=review.base,
        findings=review.findings,
        rejections=[
            each
            for each in reversed(book.rejections.all())
            if each.repository == repository
            and each.point.path in paths
            and not each.id.startswith(f"{review.id}.")
        ],
        guidelines=await _guidelines(app, changes) if first else {},
    )
    return await asyncio.to_thread(_pack, material, app.config.current().review)


def _pack(material: Material, limits: ReviewSettings) -> Packed:
    changes, brief, packer = material.changes, build_brief(material, limits), Packer()
    files = [
        RoundFile(
            well_formed(file.path),
            file.status,
            file.added,
            file.removed,
            file.certain,
            packer.pack_optional(file.before),
            packer.pack_optional(file.after),
            file.old_path and well_formed(file.old_path),
        )
        for file in changes.files
    ]
    left_out = [replace(entry, path=well_formed(entry.path)) for entry in changes.left_out]
    text, diff = packer.pack(well_formed(brief.text)), packer.pack(brief.diff)
    return Packed(
        changes, brief, Packet(changes.taken_at, files, left_out, text, diff, brief.cut), packer.packed
    )


async def _guidelines(app: App, changes: ChangeSet) -> dict[str, str]:
    """As they were before the change, so that an author can't write its own rules for the review."""
    folders = {""}
    for file in changes.files:
        folder = file.path
        while (folder := posixpath.dirname(folder)) not in folders:
            folders.add(folder)
    before: dict[str, str | None] = {file.path: None for file in changes.files}
    before |= {file.old_path or file.path: file.before for file in changes.files}
    hidden = {entry.path for entry in changes.left_out if entry.unseen_work}
    _branch, commit = await app.timelines.head(changes.workspace)
    found: dict[str, str] = {}
    for folder in sorted(folders, key=len)[:_MAX_GUIDELINE_FOLDERS]:
        for path in (posixpath.join(folder, name) for name in _GUIDELINE_FILES):
            if path in before:
                text = before[path]
            elif path in hidden:
                text = await app.timelines.read_at(changes.workspace, commit, path) if commit else None
            elif os.path.isfile(file_path := os.path.join(changes.workspace, path)) and not os.path.islink(
                file_path
            ):
                text = await app.timelines.read(changes.workspace, path)
            else:
                continue
            if text and text.strip() and text not in found.values():
                found[path] = text
    return found
