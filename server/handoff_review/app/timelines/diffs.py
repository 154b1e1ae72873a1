"""From files' two sides to a change set, for a session and for a git range alike."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from handoff_review.app.timelines.reasons import Omission, Why, is_among
from handoff_review.core.changes import FileChange, Scope
from handoff_review.core.timeline.patches import file_change, pair_up, raw_patch
from handoff_review.core.timeline.undo import Undone
from handoff_review.workspace.tree import Tree

Rendered = dict[Undone, FileChange]


def render(
    tree: Tree, changes: Iterable[Undone], scope: Scope, known: Rendered
) -> tuple[Rendered, list[Omission]]:
    """`known` holds patches made earlier, which needn't be made again."""
    shown: list[Undone] = []
    omissions: list[Omission] = []
    for change in sorted(pair_up(changes), key=lambda change: change.after.path):
        if is_among(change.after.path, scope.exclude):
            omissions.append((change.after.path, Why.EXCLUDED))
        elif hidden := change.after.hidden or change.before.hidden:
            omissions.append((change.after.path, hidden))
        else:
            shown.append(change)
    new = _patches(tree, [change for change in shown if change not in known])
    return {change: known.get(change) or new[change] for change in shown}, omissions


def _patches(tree: Tree, changes: Sequence[Undone]) -> Rendered:
    rendered = {c: file_change(c.before, c.after, certain=c.certain) for c in changes}
    by_path = {change.after.path: change for change in changes}
    for repository, paths in tree.by_repository(by_path).items():
        for path in repository.commits.converted(paths) if repository.is_there else ():
            change = by_path[path]
            before, after = map(repository.commits.as_stored, (change.before, change.after))
            rendered[change] = replace(rendered[change], raw_patch=raw_patch(before, after))
    return rendered
