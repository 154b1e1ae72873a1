"""Secrets that span lines. Only their runs of base64 are masked, so a diff's markers and quotes stay."""

import re
from collections.abc import Iterator
from itertools import pairwise

from handoff_review.core.redaction.secret import Secret, compiled, reads_as_words, stands_in

_EDGE = r"(?:---- ?(BEGIN|END)[A-Z0-9 ]* PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+)"
_RUN = re.compile(rb"\\+[nr]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|([A-Za-z0-9/=][A-Za-z0-9+/=]*)")
_FULL_LINE = 40  # only a key's last line is shorter
_WIDEST_GAP = 200  # quotes, indentation, line numbers or a hunk's header between two of its lines
_LONGEST_KEY = 16_000


def find(data: bytes) -> Iterator[Secret]:
    if b"PRIVATE KEY" in data or b"Private-Lines" in data:
        yield from _private_keys(data)
    if b"kind:" in data:
        yield from _kubernetes_secrets(data)


def _private_keys(data: bytes) -> Iterator[Secret]:
    """A hunk or a cut may hold one edge of a key without the other, so each edge is walked from."""
    edges = list(compiled(_EDGE).finditer(data))
    stops = [0, *(offset for edge in edges for offset in edge.span()), len(data)]
    for number in range(len(edges) + 1):
        start, end = stops[2 * number : 2 * number + 2]
        opened = number > 0 and edges[number - 1][1] != b"END"
        closed = number < len(edges) and edges[number][1] == b"END"
        runs: set[re.Match[bytes]] = set()
        if opened:
            runs.update(_key_lines(_runs(data, start, min(end, start + _LONGEST_KEY)), start))
        if closed:
            last = _runs(data, max(start, end - _LONGEST_KEY), end)
            whole = opened and not re.search(rb"[^\w\s+/=\\-]", data[start:end][:_LONGEST_KEY])
            runs.update(last if whole else _key_lines(last[::-1], end))
        yield from (Secret(run.start(), run.end(), "private key") for run in runs)


def _runs(data: bytes, start: int, end: int) -> list[re.Match[bytes]]:
    return [run for run in _RUN.finditer(data, start, end) if run[1]]


def _key_lines(runs: list[re.Match[bytes]], position: int) -> Iterator[re.Match[bytes]]:
    """Of runs in order of distance from an edge, the full lines and the short one that ends them."""
    kept = []
    for index, run in enumerate(runs):
        if min(abs(run.start() - position), abs(run.end() - position)) > _WIDEST_GAP:
            break
        if len(run[0]) >= _FULL_LINE and not reads_as_words(run[0].decode()):
            kept.append(index)
            position = run.end() if run.start() >= position else run.start()
    yield from (runs[index] for index in kept)
    if kept:
        last = max(runs[index].end() for index in kept)
        after = [run for run in runs if last < run.start() < last + _WIDEST_GAP and not run[0].isdigit()]
        tail = min(after, key=re.Match.start, default=None)
        if tail and not reads_as_words(tail[0].decode()) and not tail[0].startswith((b"BEGIN", b"END")):
            yield tail


_DOCUMENT_BREAK = re.compile(rb"^(?:[ +-]?---|diff --git)", re.MULTILINE)
_KIND = r"""(?m)^[ +-]*kind: *["']?Secret["']?\s*$"""
_DATA = re.compile(rb"^[+-]?( *)(?:data|stringData):\s*?\n", re.MULTILINE)
_ENTRY = re.compile(rb"""[+-]?( *)(?:[\w.-]+: +(?:[|>][+-]?)?)?["']?([^\n]*?)["']?\r?(?:\n|\Z)""")


def _kubernetes_secrets(data: bytes) -> Iterator[Secret]:
    breaks = [0, *(found.start() for found in _DOCUMENT_BREAK.finditer(data)), len(data)]
    for start, end in pairwise(breaks):
        if not compiled(_KIND).search(data[start:end]):
            continue
        position = start
        while block := _DATA.search(data, position, end):
            position = block.end()
            # In a diff, a space stands where an added line has its "+".
            while (entry := _ENTRY.match(data, position, end)) and entry.end(1) - position > _depth(block):
                position = entry.end()
                if not stands_in(entry[2].decode()) and not entry[2].startswith(b"#"):
                    yield Secret(entry.start(2), entry.end(2), "Kubernetes secret", certain=False)


def _depth(block: re.Match[bytes]) -> int:
    return block.end(1) - block.start()
