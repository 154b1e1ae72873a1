"""Makes patches from pairs of versions, for both sessions and git ranges."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from handoff_review.changes.model.change_set import FileChange, Scope
from handoff_review.changes.model.omissions import Omission, Why, is_among
from handoff_review.changes.model.patches import file_change, pair_up, raw_patch
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import Version
from handoff_review.workspace.git.encodings import declared_encoding
from handoff_review.workspace.tree import WorkspaceTree

_BYTES_AT_ONCE = 8 * 1024 * 1024

Rendered = dict[VersionPair, FileChange]


def memory_of(rendered: Rendered) -> int:
    """In bytes, roughly."""
    return 2 * sum(len(file.before or "") + len(file.after or "") for file in rendered.values())


def showable(
    changes: Iterable[VersionPair], scope: Scope, omissions: list[Omission]
) -> Iterator[VersionPair]:
    """One change for each path. Those that can't be shown are added to `omissions`."""
    for change in pair_up(changes):
        if is_among(change.after.path, scope.exclude):
            omissions.append((change.after.path, Why.EXCLUDED))
            if is_among(change.before.path, scope.exclude):
                continue
            # It was moved there, so it is gone from a path that does count.
            change = replace(change, after=Version(change.before.path))
        if hidden := change.after.hidden or change.before.hidden:
            omissions.append((change.after.path, hidden))
        else:
            yield change


def render(tree: WorkspaceTree, changes: Iterable[VersionPair], known: Rendered) -> Rendered:
    """`known` holds patches made earlier, which needn't be made again."""
    rendered: Rendered = {}
    fresh: dict[str, VersionPair] = {}
    room = _BYTES_AT_ONCE
    for change in changes:
        if known and (patch := known.get(change)):
            rendered[change.without_content()] = patch
            continue
        declared = declared_encoding(tree.root, change.after.path, change.before.data, change.after.data)
        rendered[change.without_content()] = file_change(
            change.before, change.after, certain=change.certain, declared=declared
        )
        fresh[change.after.path] = change
        if (room := room - len(change.before.data or b"") - len(change.after.data or b"")) < 0:
            _put_in_gits_form(tree, fresh, rendered)
            fresh, room = {}, _BYTES_AT_ONCE
    _put_in_gits_form(tree, fresh, rendered)
    return dict(sorted(rendered.items(), key=lambda item: item[0].after.path))


def _put_in_gits_form(tree: WorkspaceTree, changes: Mapping[str, VersionPair], rendered: Rendered) -> None:
    """Convert raw patches to the form that git stores, as `git apply` compares them with that."""
    for repository, paths in tree.by_repository(changes).items():
        conversions = repository.commits.conversions(paths if repository.is_there else ())
        for path in filter(conversions.is_rewritten, paths):
            change = changes[path]
            before, after = (conversions.as_stored(side, path) for side in (change.before, change.after))
            rendered[change] = replace(rendered[change], raw_patch=raw_patch(before, after))
