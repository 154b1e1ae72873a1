"""Putting a suggested fix into a file's bytes, leaving every other byte as it was."""

from handoff_review.changes.model import encoding as text


def splice(content: bytes, line: int, removed: list[str], added: list[str]) -> bytes | None:
    """None unless the file holds exactly `removed` at `line`, and `added` can be written in its encoding."""
    (wrapping, lines), encoding = text.split(content), text.encoding_of(content)
    try:
        removed, added = (
            [each.encode(encoding).decode("latin-1") for each in side] for side in (removed, added)
        )
    except UnicodeEncodeError:
        return None
    place = slice(line - 1, line - 1 + len(removed))
    old = lines[place]
    if [each.rstrip("\r\n") for each in old] != removed:
        return None
    ending = text.usual_ending([*old, *lines])
    last_ending = old[-1].removeprefix(removed[-1])
    new = ending.join(each.removesuffix("\r") for each in added) + last_ending
    lines[place] = [new] if new else []
    return text.join(wrapping, lines)
