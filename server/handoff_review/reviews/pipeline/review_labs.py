"""Opening a lab for a review: its files as a round was briefed, with and without the change."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.changes.model.encoding import encoded_like, text_of
from handoff_review.changes.model.versions import REGULAR
from handoff_review.changes.service import Timelines
from handoff_review.lab.model.contents import Committed, Contents, File, Held, OnDisk
from handoff_review.lab.model.result import Unavailable
from handoff_review.lab.runner import Lab
from handoff_review.lab.service import Labs
from handoff_review.refusal import Refusal
from handoff_review.reviews.model.coverage import Edit, FileText, replay
from handoff_review.reviews.model.review import Review, Selection, Snapshot
from handoff_review.reviews.scope.revisions import as_of_now
from handoff_review.reviews.texts import Packer, Texts, unpack
from handoff_review.text.i18n import _
from handoff_review.workspace.git.command import Git
from handoff_review.workspace.git.commits import Commits
from handoff_review.workspace.git.encodings import declared_encoding, text_in
from handoff_review.workspace.git.roots import repository_of

_SEARCHED_COMMITS = 100
_Read = Callable[[str], str]  # a stored text by its digest


class ReviewLabs:
    def __init__(self, texts: Texts, labs: Labs, timelines: Timelines) -> None:
        self._timelines = timelines
        self._texts = texts
        self.labs = labs

    async def capture(self, changes: ChangeSet) -> Contents | None:
        """For a new snapshot: the workspace around the change, which the author may go on to edit."""
        try:
            return await self.labs.capture(changes.workspace, [file.path for file in changes.files])
        except Refusal:
            return None  # a review needs no lab

    async def unavailable(self, review: Review, env: Mapping[str, str]) -> Unavailable | None:
        return _needs_consent(review.selection) or await self.labs.unavailable(review.workspace, env)

    async def open_now(self, review: Review, env: Mapping[str, str]) -> Lab:
        """Only "after", with the files as they are now."""
        now = await as_of_now(self._timelines, review.workspace, review.selection)
        if refusal := _needs_consent(now):
            raise refusal
        files = Contents({"": now.commit}) if now.commit else await self.labs.capture(review.workspace)
        return await self.labs.open(review.workspace, env, files)

    async def open_round(self, review: Review, env: Mapping[str, str], number: int | None = None) -> Lab:
        """By default for the last round that has its brief."""
        if refusal := _needs_consent(review.selection):
            raise refusal
        return await self.labs.open(review.workspace, env, *await self.sides(review, number))

    async def sides(self, review: Review, number: int | None = None) -> tuple[Contents, Contents]:
        """After, as that round was briefed, and before, without the changes of all the rounds up to it."""
        snapshots = review.snapshots[:number]
        if commit := snapshots[-1].commit:
            return Contents({"": commit}), Contents({"": review.selection.base_commit})
        try:
            workspace = await self._stored(snapshots[-1]) or await self.labs.capture(review.workspace)
            first = snapshots[0].workspace and json.loads(self._texts.get(snapshots[0].workspace))["commits"]
            digests = (digest for each in snapshots for f in each.files for digest in (f.before, f.after))
            read = self._reader(list(filter(None, digests)))
        except KeyError:
            raise Unavailable(
                _("The files of this round are no longer stored."), _("Run `handoff review --new`.")
            ) from None
        bases = dict(first or workspace.commits)
        bases[""] = review.selection.base_commit or bases.get("")
        return await asyncio.to_thread(_sides, review.workspace, workspace, snapshots, bases, read)

    async def _stored(self, snapshot: Snapshot) -> Contents | None:
        if not snapshot.workspace:
            return None
        listing = json.loads(self._texts.get(snapshot.workspace))
        read = self._reader([digest for digest, _mode in listing["files"].values()])

        def unpacked() -> Contents:
            files: dict[str, Held] = dict.fromkeys(listing["absent"])
            files |= dict.fromkeys(listing["on_disk"], OnDisk())
            for path, (digest, mode) in listing["files"].items():
                files[path] = File(read(digest).encode(errors="surrogateescape"), mode)
            return Contents(listing["commits"], files)

        return await asyncio.to_thread(unpacked)

    def _reader(self, digests: Sequence[str]) -> _Read:
        """For a thread to use."""
        packed = {digest: self._texts.get_packed(digest) for digest in digests}
        return lambda digest: unpack(packed[digest])


def _needs_consent(selection: Selection) -> Unavailable | None:
    if not (revision := selection.revision) or revision.is_own or revision.run:
        return None
    return Unavailable(
        _("A pull request's or other people's code runs only with --run."),
        _("If you trust it, run `handoff revision --force --run`."),
    )


def pack_workspace(contents: Contents, packer: Packer) -> str:
    """The digest of a listing, which refers to each file's exact bytes."""
    files = contents.files
    listing = {
        "commits": contents.commits,
        "files": {
            path: (packer.add(file.data.decode(errors="surrogateescape")), file.mode)
            for path, file in files.items()
            if isinstance(file, File)
        },
        "absent": [path for path in files if files[path] is None],
        "on_disk": [path for path in files if isinstance(files[path], OnDisk)],
    }
    return packer.add(json.dumps(listing))


def _sides(
    root: str,
    workspace: Contents,
    snapshots: Sequence[Snapshot],
    bases: Mapping[str, str | None],
    read: _Read,
) -> tuple[Contents, Contents]:
    def edits(snapshot: Snapshot) -> list[Edit]:
        return [
            Edit(
                FileText(f.old_path or f.path, f.origin.mode or f.mode, f.before and read(f.before)),
                FileText(f.path, f.mode, f.after and read(f.after)),
            )
            for f in snapshot.files
        ]

    rounds = [edits(snapshot) for snapshot in snapshots]
    # A file may have been written between the diff and the capture.
    briefed = {new.path: _held(root, new, workspace.files.get(new.path)) for _old, new in rounds[-1]}
    after = workspace.with_files(briefed)

    undone: dict[str, FileText] = {}
    like: dict[str, Held] = dict(after.files)  # for each file's encoding and line endings
    for changes in reversed(rounds):
        olds = []
        for edit in changes:
            path, held = edit.after.path, after.files.get(edit.after.path)
            # Others may have written in a file since an earlier round. Their lines stay.
            today = edit.after
            if isinstance(held, File):
                today = today._replace(text=text_of(held.data, declared_encoding(root, path, held.data)))
            olds.append(replay(Edit(edit.after, edit.before), undone.get(path, today)))
            like.setdefault(edit.before.path, like.get(path))
        undone |= {edit.after.path: FileText(edit.after.path, 0, None) for edit in changes}
        undone |= {old.path: old for old in olds if old.text is not None}

    files: dict[str, Held] = {path: _held(root, old, like.get(path)) for path, old in undone.items()}
    left_out = [entry for snapshot in snapshots for entry in snapshot.left_out if entry.unseen_work]
    named, was = {each.path for each in left_out}, {each.path: each.was for each in reversed(left_out)}
    for prefix, commit in bases.items():
        commits = Commits(git := Git(f"{root}/{prefix}".rstrip("/")), prefix, "")
        own = {path for path in (*undone, *named) if repository_of(path, bases) == prefix}
        # We have no text of a binary or large file, so it goes back to what was committed.
        if unread := own - undone.keys():
            since = (
                commits.changed_paths(commit, head) if (head := after.commits.get(prefix)) != commit else []
            )
            files |= dict.fromkeys(unread & {*after.files, *since}, Committed(commit) if commit else None)
            # The session may have committed it before the first brief.
            earlier = {path: old for path in unread if (old := was[path])}
            found = _in_history(git, commits, commit, dict(earlier.values())) if commit else {}
            files |= {path: None for path, (old, digest) in earlier.items() if old in found or not digest}
            files |= {path: held for path, held in found.items() if path not in undone}
        if commit:
            # Only the commit knows the bytes of a deleted file, or of one whose line endings were changed.
            entries = commits.entries(commit, [path for path in own - named if undone[path].text is not None])
            for version in commits.stored_versions(
                {p: entry for p, entry in entries.items() if entry.is_file}
            ):
                if text_in(root, version) == undone[version.path].text:
                    files[version.path] = Committed(commit)
    return after, after.with_files(files)


def _in_history(git: Git, commits: Commits, head: str, digests: Mapping[str, str]) -> dict[str, Committed]:
    """For each path, a recent commit that has it with that digest."""
    wanted = {path for path in digests if digests[path]}
    found: dict[str, Committed] = {}
    recent = git.run("rev-list", "--first-parent", f"-n{_SEARCHED_COMMITS}", head).split() if wanted else []
    tried: set[tuple[str, str]] = set()
    for commit in map(bytes.decode, recent):
        if not (missing := wanted - found.keys()):
            break
        entries = commits.entries(commit, missing)
        entries = {
            path: each for path, each in entries.items() if each.is_file and (path, each.id) not in tried
        }
        tried |= {(path, each.id) for path, each in entries.items()}
        versions = commits.stored_versions(entries) if entries else ()
        found |= {each.path: Committed(commit) for each in versions if each.digest == digests[each.path]}
    return found


def _held(root: str, file: FileText, like: Held) -> File | None:
    if file.text is None:
        return None
    model = like.data if isinstance(like, File) else b""
    return File(
        encoded_like(file.text, model, declared_encoding(root, file.path, model)), file.mode or REGULAR
    )
