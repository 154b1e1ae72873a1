"""A brief's diff: redacted, and fitted into the room that there is for it."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from handoff_review.changes.model.change_set import FileChange
from handoff_review.changes.model.patches import HUNK_HEADER
from handoff_review.reviews.model.changed_files.kinds import kinds_of
from handoff_review.reviews.model.changed_files.notebooks import cell_patch, is_notebook
from handoff_review.reviews.model.changed_files.order import in_reading_order
from handoff_review.reviews.model.changed_files.split import Size
from handoff_review.reviews.model.review import Kind
from handoff_review.text.markup import fenced, well_formed
from handoff_review.text.redaction import find_secrets, redact

_LONGEST_LINE = 2000
_SHOWN_OF_A_LONG_LINE = 200
_WHERE_THE_REST_IS = "The whole diff is in a file in your temp folder: read it there."


class ShownFile(NamedTuple):
    change: FileChange
    kind: Kind | None
    patch: str  # whole and redacted
    readable: str

    @property
    def size(self) -> Size | None:
        """What it weighs in a part. None for a file that is in no part."""
        if self.kind:
            return Size(0, 0) if self.kind == "formatting" else None
        if is_notebook(self.change.path):
            return Size(self.readable.count("\n+") + self.readable.count("\n-"), len(self.readable))
        return Size(self.change.added + self.change.removed, len(self.readable))


class FittedDiff(NamedTuple):
    text: str  # the section's body
    named_only: list[str]  # the paths whose diffs it doesn't hold
    cut: bool


def shown_files(files: Sequence[FileChange]) -> list[ShownFile]:
    """In reading order."""
    kinds = kinds_of(files)
    return [
        ShownFile(file, kinds.get(file.path), patch := redacted_patch(file), readable_patch(file, patch))
        for file in in_reading_order(files, kinds)
    ]


def sizes_of(files: Sequence[ShownFile]) -> dict[str, Size]:
    return {each.change.path: size for each in files if (size := each.size)}


def unredacted_sizes(files: Sequence[FileChange]) -> dict[str, Size]:
    """For an estimate: redaction is slow, and changes no count of lines."""
    kinds = kinds_of(files)
    return sizes_of([ShownFile(f, kinds.get(f.path), f.patch, readable_patch(f, f.patch)) for f in files])


def redacted_patch(file: FileChange) -> str:
    """A hunk may part a secret from its name or its BEGIN line, so it is cut from the redacted file."""
    sides = file.before or "", file.after or ""
    patch = well_formed(file.patch)
    if not any(map(find_secrets, sides)):
        return redact(patch)
    old, new = (redact(well_formed(side)).split("\n") for side in sides)
    lines, at = patch.split("\n"), None
    for index, line in enumerate(lines):
        if header := HUNK_HEADER.match(line):
            at, lines[index] = (int(header[1]) - 1, int(header[2]) - 1), header[0]
        elif at and line[:1] in (" ", "-", "+"):
            lines[index] = line[0] + (old[at[0]] if line[0] == "-" else new[at[1]])
            at = at[0] + (line[0] != "+"), at[1] + (line[0] != "-")
    return redact("\n".join(lines))


def readable_patch(file: FileChange, patch: str) -> str:
    """A notebook by its cells, and no line so long that it crowds out the others."""
    if is_notebook(file.path):
        patch = well_formed(cell_patch(file) or patch)
    return "\n".join(map(_shortened, patch.split("\n"))) if len(patch) > _LONGEST_LINE else patch


def _shortened(line: str) -> str:
    if len(line) <= _LONGEST_LINE:
        return line
    return f"{line[:_SHOWN_OF_A_LONG_LINE]}[… {len(line) - _SHOWN_OF_A_LONG_LINE} more characters]"


def fit_diff(files: Sequence[ShownFile], room: int, kind_limits: Mapping[Kind, int]) -> FittedDiff:
    """Holds each file's diff whole or not at all, since a stub tells a reviewer nothing."""
    if not files:
        return FittedDiff("No changes.", [], cut=False)
    room -= len(_WHERE_THE_REST_IS) + 100
    shown, named, is_cut = [], [], False
    for file in files:
        if len(file.readable) <= (min(room, kind_limits[file.kind]) if file.kind else room):
            shown.append(file.readable)
            room -= len(file.readable)
            is_cut = is_cut or file.readable != file.patch
        else:
            named.append(file.change.path)
    notes = [f"{len(named)} of {len(files)} files are only named here."] if named else []
    notes += [_WHERE_THE_REST_IS] if named or is_cut else []
    parts = " ".join(notes), fenced("".join(shown), "diff") if shown else ""
    return FittedDiff("\n\n".join(filter(None, parts)), named, bool(notes))
