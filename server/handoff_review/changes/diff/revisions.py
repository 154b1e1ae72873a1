"""What a reviewer hasn't seen yet: the session's new changes, and anyone's to the files it was shown."""

from collections.abc import Callable, Mapping
from dataclasses import replace

from handoff_review.changes.model.change_set import ChangeSet, FileChange, Scope
from handoff_review.changes.model.encoding import readable, shown_path
from handoff_review.changes.model.omissions import Omission, Why, is_among, left_out
from handoff_review.changes.model.patches import file_change
from handoff_review.changes.model.versions import REGULAR, Version
from handoff_review.workspace.digests import disk_digest
from handoff_review.workspace.disk import DiskReader


def revise(
    own: ChangeSet,
    scope: Scope,
    briefed: Mapping[str, str | None],
    renamed_to: Callable[[str], str],
    others: Callable[[str], tuple[str, ...]],
) -> ChangeSet:
    files: dict[str, FileChange] = {file.path: file for file in own.files}
    omissions: list[Omission] = []
    disk = DiskReader(own.workspace)
    renames = {file.old_path: file.path for file in own.files if file.old_path}
    for old_path, text in briefed.items():
        name = renames.get(old_path) or (old_path if text is None else renamed_to(old_path))
        path, after = shown_path(name), disk.read(name).version
        today = None if after.data is None else readable(after.data)[0]
        own_steps = files.get(path)
        if own_steps and own_steps.before == text:
            continue
        files.pop(path, None)
        if (today, path) == (text, old_path) and not after.hidden:
            continue
        if why := Why.EXCLUDED if is_among(path, scope.exclude) else after.hidden:
            omissions.append((path, why))
            continue
        change = file_change(_version(old_path, text, after.mode), _version(path, today, after.mode))
        files[path] = replace(change, certain=own_steps.certain if own_steps else True, others=others(path))
    unexplained = [entry for entry in own.left_out if entry.unseen_work or entry.path not in files]
    return replace(
        own,
        files=tuple(files[path] for path in sorted(files)),
        left_out=tuple(
            dict.fromkeys(
                (*unexplained, *left_out(omissions, lambda path, _: disk_digest(own.workspace, path)))
            )
        ),
    )


def _version(path: str, text: str | None, mode: int) -> Version:
    return (
        Version(path) if text is None else Version(path, mode or REGULAR, data=text.encode(errors="replace"))
    )
