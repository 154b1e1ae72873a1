"""A brief's diff: redacted, and fitted into the room that there is for it."""

import re
from collections.abc import Mapping

from handoff_review.changes.model.change_set import FileChange
from handoff_review.text.markup import fenced, well_formed
from handoff_review.text.redaction import find_secrets, redact

_GENERATED = re.compile(
    r"(^|/)(package-lock\.json|npm-shrinkwrap\.json|pnpm-lock\.yaml|go\.sum)$|(^|/)(dist|vendor|generated)/"
    r"|(\.lockb?|\.min\.(js|css)|\.map|\.snap|\.pb\.go|_pb2\.pyi?|\.generated\.\w+)$"
)
_CUT_NOTE = "Parts of this diff are cut. The whole of it is in a file in your temp folder: read it there."
_LEAST_WORTH_SHOWING = 600
_HUNK_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")


def redacted_patch(file: FileChange) -> str:
    """A hunk may part a secret from its name or its BEGIN line, so it is cut from the redacted file."""
    sides = file.before or "", file.after or ""
    patch = well_formed(file.patch)
    if not any(map(find_secrets, sides)):
        return redact(patch)
    old, new = (redact(well_formed(side)).split("\n") for side in sides)
    lines, at = patch.split("\n"), None
    for index, line in enumerate(lines):
        if header := _HUNK_HEADER.match(line):
            at, lines[index] = (int(header[1]) - 1, int(header[2]) - 1), header[0]
        elif at and line[:1] in (" ", "-", "+"):
            lines[index] = line[0] + (old[at[0]] if line[0] == "-" else new[at[1]])
            at = at[0] + (line[0] != "+"), at[1] + (line[0] != "-")
    return redact("\n".join(lines))


def fit_diff(patches: Mapping[str, str], room: int, per_file: int) -> tuple[str, bool]:
    """The Diff section's body, and whether anything was cut. Generated files give way first."""
    if not patches:
        return "No changes.", False
    if (
        sum(map(len, patches.values())) <= room
        and len(whole := fenced("".join(patches.values()), "diff")) <= room
    ):
        return whole, False
    room -= len(_CUT_NOTE) + 120
    sizes = {path: len(patch) for path, patch in patches.items()}
    generated = [path for path in patches if _GENERATED.search(path)]
    source = sorted(patches.keys() - generated, key=lambda path: (-sizes[path], path))
    excess = sum(sizes.values()) - room
    for paths, cap in ((generated, per_file), (generated, _LEAST_WORTH_SHOWING // 2), (source, per_file)):
        for path in paths:
            if excess > 0 and sizes[path] > cap:
                excess -= sizes[path] - cap
                sizes[path] = cap
    if excess > 0:
        cap = max(_even_share([sizes[path] for path in patches], room), _LEAST_WORTH_SHOWING)
        sizes = {path: min(size, cap) for path, size in sizes.items()}
    shown = []
    for path in sorted(patches, key=lambda path: bool(_GENERATED.search(path))):
        if sizes[path] <= room:
            shown.append(_cut(patches[path], sizes[path]))
            room -= sizes[path]
    unseen = (
        f" {len(patches) - len(shown)} files don't appear here at all." if len(shown) < len(patches) else ""
    )
    return f"{_CUT_NOTE}{unseen}\n\n{fenced(''.join(shown), 'diff')}", True


def _even_share(sizes: list[int], room: int) -> int:
    """The largest cap under which everything fits."""
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes)


def _cut(patch: str, size: int) -> str:
    if len(patch) <= size:
        return patch
    kept = patch[: patch.rfind("\n", 0, max(size - 40, 0)) + 1]
    missing = patch.count("\n", len(kept))
    return f"{kept}[… {missing} more lines cut]\n"
