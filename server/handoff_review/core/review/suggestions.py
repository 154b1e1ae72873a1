"""Putting a suggested fix into a file's bytes, leaving every other byte as it was."""

from codecs import BOM_UTF8


def splice(content: bytes, line: int, removed: list[str], added: list[str]) -> bytes | None:
    """None unless the file holds exactly `removed` at `line`, and `added` can be written in its encoding."""
    mark = BOM_UTF8 if content.startswith(BOM_UTF8) else b""
    lines = content.removeprefix(mark).split(b"\n")
    old = lines[line - 1 : line - 1 + len(removed)]
    if [each.removesuffix(b"\r") for each in old] != [each.encode("utf-8", "replace") for each in removed]:
        return None
    if not "".join(added).isascii() and content.decode("utf-8", "replace").encode() != content:
        return None
    ending = b"\r" if lines[max(min(line - 1, len(lines) - 2), 0)].endswith(b"\r") else b""
    new = [each.removesuffix("\r").encode() + ending for each in added]
    if not old[-1].endswith(b"\r"):
        new[-1] = new[-1].removesuffix(b"\r")
    lines[line - 1 : line - 1 + len(removed)] = new
    return mark + b"\n".join(lines)
