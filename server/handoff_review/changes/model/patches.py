"""Two versions of a file as a patch to read and a patch to apply."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from handoff_review.changes.model.change_set import FileChange, FileStatus
from handoff_review.changes.model.encoding import guessed_encoding, readable, shown_path
from handoff_review.changes.model.renames import find_renames
from handoff_review.changes.model.undo import VersionPair
from handoff_review.changes.model.versions import SYMLINK, Version

HUNK_HEADER = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")  # with the old and the new first line
_NEEDS_QUOTING = re.compile(rb'[\x00-\x1f"\\\x7f]')


def pair_up(changes: Iterable[VersionPair]) -> Iterator[VersionPair]:
    """One change per path, with a file that was copied and then deleted shown as renamed."""
    now: set[str] = set()
    others: list[VersionPair] = []
    for change in changes:
        if change.after.exists:
            now.add(change.after.path)
        if change.is_in_place:
            yield change
        else:
            others.append(change)
    gone: dict[str, VersionPair] = {}
    new: dict[str, VersionPair] = {}
    for change in others:
        before, after = change.before, change.after
        if before.exists and after.exists and before.path not in now:
            yield change
            continue
        if before.exists:
            gone[before.path] = replace(change, after=Version(before.path))
        if after.exists:
            new[after.path] = replace(change, before=Version(after.path))
    pairs = {path: path for path in gone if path in new}
    pairs |= find_renames(
        (change.before for path, change in gone.items() if path not in pairs),
        (change.after for path, change in new.items() if path not in pairs),
    )
    for old_path, path in pairs.items():
        source, target = gone.pop(old_path), new.pop(path)
        if source.before != target.after:
            yield VersionPair(source.before, target.after, source.certain and target.certain)
    yield from (*gone.values(), *new.values())


def file_change(
    before: Version, after: Version, *, certain: bool = True, declared: str | None = None
) -> FileChange:
    """`declared` is the encoding that git has for the file."""
    old_text, new_text = readable(before.data or b"", after.data or b"", declared=declared)
    sides = old_text.encode(), new_text.encode()
    hunks = _hunks(*sides)
    unaltered = sides == (before.data or b"", after.data or b"")
    plain = _header(before, after, bool(hunks)) + hunks
    patch = plain.decode(errors="replace")
    if not hunks and before.exists and after.exists and before.data != after.data:
        patch += "Only the line endings or the encoding changed.\n"
    return FileChange(
        path=shown_path(after.path),
        status=_status(before, after),
        before=old_text if before.exists else None,
        after=new_text if after.exists else None,
        patch=patch,
        raw_patch=plain if unaltered and not _changes_kind(before, after) else raw_patch(before, after),
        added=hunks.count(b"\n+"),
        removed=hunks.count(b"\n-"),
        certain=certain,
        old_path=shown_path(before.path) if before.path != after.path else None,
        modes=(before.mode, after.mode),
        guessed_encoding=None
        if unaltered
        else guessed_encoding(before.data or b"", after.data or b"", declared=declared),
    )


def raw_patch(before: Version, after: Version) -> bytes:
    if _changes_kind(before, after):
        # Git has no other way to write that a file became a link.
        return raw_patch(before, Version(before.path)) + raw_patch(Version(after.path), after)
    hunks = _hunks(before.data or b"", after.data or b"")
    return _header(before, after, bool(hunks)) + hunks


def _changes_kind(before: Version, after: Version) -> bool:
    return (before.mode == SYMLINK) != (after.mode == SYMLINK) and before.exists and after.exists


def _status(before: Version, after: Version) -> FileStatus:
    if not before.exists:
        return "added"
    if not after.exists:
        return "deleted"
    return "modified" if before.path == after.path else "renamed"


def _hunks(old: bytes, new: bytes) -> bytes:
    if old == new:
        return b""
    import pygit2
    from pygit2.enums import DiffOption

    patch = pygit2.Patch.create_from(old, new, flag=DiffOption.FORCE_TEXT | DiffOption.INDENT_HEURISTIC).data
    return patch[patch.index(b"\n@@") + 1 :]


def _header(before: Version, after: Version, has_hunks: bool) -> bytes:
    old, new = _quote(f"a/{before.path}"), _quote(f"b/{after.path}")
    lines: list[bytes] = [b"diff --git %s %s" % (old, new), *_mode_lines(before, after)]
    if before.path != after.path:
        lines += [b"rename from " + _quote(before.path), b"rename to " + _quote(after.path)]
    if has_hunks:
        for sign, name, version in ((b"---", old, before), (b"+++", new, after)):
            ending = b"\t" if b" " in name else b""
            lines.append(b"%s %s" % (sign, name + ending if version.exists else b"/dev/null"))
    return b"\n".join([*lines, b""])


def _mode_lines(before: Version, after: Version) -> Sequence[bytes]:
    if not before.exists:
        return [b"new file mode %o" % after.mode]
    if not after.exists:
        return [b"deleted file mode %o" % before.mode]
    return [b"old mode %o" % before.mode, b"new mode %o" % after.mode] if before.mode != after.mode else []


def _quote(path: str) -> bytes:
    name = path.encode(errors="surrogateescape")
    special = _NEEDS_QUOTING if shown_path(path) == path else re.compile(rb'[^ -~]|["\\]')
    escaped = special.sub(lambda found: b"\\%03o" % found[0][0], name)
    return name if escaped == name else b'"%s"' % escaped
