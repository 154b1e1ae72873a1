"""From files' two sides to a change set, for a session and for a git range alike."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from handoff_review.changes.model.change_set import FileChange, Scope
from handoff_review.changes.model.omissions import Omission, Why, is_among
from handoff_review.changes.model.patches import file_change, pair_up, raw_patch
from handoff_review.changes.model.undo import Undone
from handoff_review.workspace.tree import Tree

_BYTES_AT_ONCE = 8 * 1024 * 1024

Rendered = dict[Undone, FileChange]


def showable(changes: Iterable[Undone], scope: Scope, omissions: list[Omission]) -> Iterator[Undone]:
    """One change for each path. Those that can't be shown are added to `omissions`."""
    for change in pair_up(changes):
        if is_among(change.after.path, scope.exclude):
            omissions.append((change.after.path, Why.EXCLUDED))
        elif hidden := change.after.hidden or change.before.hidden:
            omissions.append((change.after.path, hidden))
        else:
            yield change


def render(tree: Tree, changes: Iterable[Undone], known: Rendered) -> Rendered:
    """`known` holds patches made earlier, which needn't be made again."""
    rendered: Rendered = {}
    fresh: dict[str, Undone] = {}
    room = _BYTES_AT_ONCE
    for change in changes:
        if known and (patch := known.get(change)):
            rendered[change.lightened()] = patch
            continue
        rendered[change.lightened()] = file_change(change.before, change.after, certain=change.certain)
        fresh[change.after.path] = change
        if (room := room - len(change.before.data or b"") - len(change.after.data or b"")) < 0:
            _put_in_gits_form(tree, fresh, rendered)
            fresh, room = {}, _BYTES_AT_ONCE
    _put_in_gits_form(tree, fresh, rendered)
    return dict(sorted(rendered.items(), key=lambda item: item[0].after.path))


def _put_in_gits_form(tree: Tree, changes: Mapping[str, Undone], rendered: Rendered) -> None:
    """`git apply` compares a patch with what git would store."""
    for repository, paths in tree.by_repository(changes).items():
        conversions = repository.commits.conversions(paths if repository.is_there else ())
        for path in filter(conversions.is_rewritten, paths):
            change = changes[path]
            before, after = (conversions.as_stored(side, path) for side in (change.before, change.after))
            rendered[change] = replace(rendered[change], raw_patch=raw_patch(before, after))
