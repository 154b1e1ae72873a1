"""Taking a round's changes and making its brief."""

import asyncio
import os
import posixpath
from dataclasses import dataclass, replace

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.messages.brief import Brief, Material, build_brief
from handoff_review.reviews.model.review import Review, RoundFile, Snapshot
from handoff_review.reviews.scope.subject import scope_of
from handoff_review.reviews.services import ReviewServices
from handoff_review.reviews.texts import Packer
from handoff_review.settings import ReviewSettings
from handoff_review.text.i18n import _
from handoff_review.text.markup import well_formed

_GUIDELINE_FILES = ("REVIEW.md", "AGENTS.md", "CLAUDE.md")
_MAX_GUIDELINE_FOLDERS = 12


@dataclass(frozen=True)
class Packed:
    changes: ChangeSet
    brief: Brief
    packet: Snapshot
    texts: dict[str, bytes]  # to be stored before the packet is


def _scope(services: ReviewServices, review: Review, since: float | None) -> Scope:
    asked = Scope(since, review.skip_merged, tuple(review.include), tuple(review.exclude))
    return scope_of(services, services.reviews.author_of(review), asked)


async def whole_changes(services: ReviewServices, review: Review) -> ChangeSet:
    """Everything under review, from its first round to now."""
    scope = _scope(services, review, review.since)
    if review.base_commit:
        return await services.timelines.range_changes(review.workspace, review.base_commit, scope)
    assert review.session
    changes = await services.timelines.changes(review.workspace, review.session, scope)
    if review.recipient and review.recipient != review.session and review.packets:
        scope = replace(scope, since=review.packets[0].taken_at)
        heirs = await services.timelines.changes(review.workspace, review.recipient, scope)
        return replace(
            changes, files=changes.files + heirs.files, discarded=changes.discarded + heirs.discarded
        )
    return changes


async def new_changes(services: ReviewServices, review: Review) -> ChangeSet:
    """What the next brief would hold."""
    if not review.packets:
        return await whole_changes(services, review)
    digests: dict[str, str | None] = {}
    for file in (file for packet in review.packets for file in packet.files):
        digests.pop(file.old_path or "", None)
        if "\ufffd" not in file.path:  # Such a name wasn't UTF-8, and as stored it names no file.
            digests[file.path] = file.after
    texts = services.reviews.texts
    briefed = {path: texts.get_optional(digest) for path, digest in digests.items()}
    if review.base_commit:
        briefed = {file.path: file.before for file in (await whole_changes(services, review)).files} | briefed
    scope = _scope(services, review, review.packets[-1].taken_at)
    author = None if review.base_commit else review.recipient
    return await services.timelines.revision(review.workspace, author, scope, briefed)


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


async def pack(services: ReviewServices, review: Review, changes: ChangeSet) -> Packed:
    review_repo, first = services.reviews, not review.packets
    authors = dict.fromkeys(each for each in (review.session, review.recipient) if each)
    log = [line for author in authors for line in services.sessions.log.read(author, review.since)]
    repository = await services.timelines.repository_of(review.workspace)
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
            for each in reversed(review_repo.rejections.all())
            if each.repository == repository
            and each.point.path in paths
            and not each.id.startswith(f"{review.id}.")
        ],
        guidelines=await _guidelines(services, changes) if first else {},
    )
    return await asyncio.to_thread(_pack, material, services.config.current().review)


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
        changes, brief, Snapshot(changes.taken_at, files, left_out, text, diff, brief.cut), packer.packed
    )


async def _guidelines(services: ReviewServices, changes: ChangeSet) -> dict[str, str]:
    """As they were before the change, so that an author can't write its own rules for the review."""
    folders = {""}
    for file in changes.files:
        folder = file.path
        while (folder := posixpath.dirname(folder)) not in folders:
            folders.add(folder)
    before: dict[str, str | None] = {file.path: None for file in changes.files}
    before |= {file.old_path or file.path: file.before for file in changes.files}
    hidden = {entry.path for entry in changes.left_out if entry.unseen_work}
    _branch, commit = await services.timelines.head(changes.workspace)
    found: dict[str, str] = {}
    for folder in sorted(folders, key=len)[:_MAX_GUIDELINE_FOLDERS]:
        for path in (posixpath.join(folder, name) for name in _GUIDELINE_FILES):
            if path in before:
                text = before[path]
            elif path in hidden:
                text = await services.timelines.read_at(changes.workspace, commit, path) if commit else None
            elif os.path.isfile(file_path := os.path.join(changes.workspace, path)) and not os.path.islink(
                file_path
            ):
                text = await services.timelines.read(changes.workspace, path)
            else:
                continue
            if text and text.strip() and text not in found.values():
                found[path] = text
    return found
