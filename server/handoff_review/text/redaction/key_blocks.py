"""Secrets that span lines. Only their runs of base64 are masked, so a diff's markers and quotes stay."""

import re
from collections.abc import Iterator
from itertools import chain, pairwise

from handoff_review.text.redaction.secret import Search, Secret, compiled, reads_as_words, stands_in

_EDGE = r"(?:---- ?(?:BEGIN|END)[A-Z0-9 ]* PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+)"
_B64, _BREAK = "[A-Za-z0-9+/]", r"\r?\n[+-]? *"
# A JSON web token as `openssl base64` and `base64` print it, at 64 and 76 columns.
_WRAPPED_TOKEN = rf"\bZXlK(?:{_B64}{{60}}|{_B64}{{72}})(?:{_BREAK}{_B64}{{64,76}})*{_BREAK}{_B64}+=*"
_RUN = re.compile(rb"\\+[nr]|(?:Proc-Type|DEK-Info|Version|Comment):[^\n\\]*|([A-Za-z0-9/=][A-Za-z0-9+/=]*)")
_FULL_LINE = 40  # only a key's last line is shorter
_WIDEST_GAP = 200  # quotes, indentation, line numbers or a hunk's header between two of its lines
_LONGEST_KEY = 16_000


def searches(data: bytes) -> Iterator[Search]:
    if b"PRIVATE KEY" in data or b"Private-Lines" in data:
        yield _private_keys(data)
    if b"ZXlK" in data:
        yield _wrapped_tokens(data)
    if b"kind:" in data and b"Secret" in data:
        yield _kubernetes_secrets(data)


def _private_keys(data: bytes) -> Search:
    """Scan from each BEGIN and END line separately: a hunk or truncated text may hold only one of them."""
    for above, below in pairwise(chain([None], compiled(_EDGE).finditer(data), [None])):
        start, end = above.end() if above else 0, below.start() if below else len(data)
        yield start, None
        opened, closed = above and b"END" not in above[0], below and b"END" in below[0]
        runs: list[re.Match[bytes]] = []
        if opened:
            runs += _key_lines(_runs(data, start, min(end, start + _LONGEST_KEY)), start)
        if closed:
            last = _runs(data, max(start, end - _LONGEST_KEY), end)
            whole = opened and not re.search(rb"[^\w\s+/=\\-]", data[start:end][:_LONGEST_KEY])
            runs += last if whole else _key_lines(last[::-1], end)
        for span in sorted({run.span() for run in runs}):
            yield span[0], Secret(*span, "private key")


def _wrapped_tokens(data: bytes) -> Search:
    for found in compiled(_WRAPPED_TOKEN).finditer(data):
        for run in _runs(data, *found.span()):
            yield run.start(), Secret(*run.span(), "encoded JSON web token")


def _runs(data: bytes, start: int, end: int) -> list[re.Match[bytes]]:
    return [run for run in _RUN.finditer(data, start, end) if run[1]]


def _key_lines(runs: list[re.Match[bytes]], position: int) -> Iterator[re.Match[bytes]]:
    """Given runs by distance from a BEGIN or END line, the key's full lines and its short last line."""
    kept = []
    for run in (run for run in runs if len(run[0]) >= _FULL_LINE):
        if min(abs(run.start() - position), abs(run.end() - position)) > _WIDEST_GAP:
            break
        if not reads_as_words(run[0].decode()):
            kept.append(run)
            position = run.end() if run.start() >= position else run.start()
    yield from kept
    if kept:
        last = max(run.end() for run in kept)
        after = [run for run in runs if last < run.start() < last + _WIDEST_GAP and not run[0].isdigit()]
        tail = min(after, key=re.Match.start, default=None)
        if tail and not reads_as_words(tail[0].decode()) and not tail[0].startswith((b"BEGIN", b"END")):
            yield tail


_DOCUMENT_BREAK = re.compile(rb"^(?:[ +-]?---|diff --git)", re.MULTILINE)
_KIND = r"""(?m)^[ +-]*kind: *["']?Secret["']?\s*$"""
_DATA = re.compile(rb"^[+-]?( *)(?:data|stringData):\s*?\n", re.MULTILINE)
_ENTRY = re.compile(rb"""[+-]?( *)(?:[\w.-]+: +(?:[|>][+-]?)?)?["']?([^\n]*?)["']?\r?(?:\n|\Z)""")


def _kubernetes_secrets(data: bytes) -> Search:
    breaks = (found.start() for found in _DOCUMENT_BREAK.finditer(data))
    for start, end in pairwise(chain([0], breaks, [len(data)])):
        yield start, None
        if not compiled(_KIND).search(data[start:end]):
            continue
        position = start
        while block := _DATA.search(data, position, end):
            position = block.end()
            # In a diff, a space stands where an added line has its "+".
            while (entry := _ENTRY.match(data, position, end)) and entry.end(1) - position > _depth(block):
                position = entry.end()
                secret = Secret(*entry.span(2), "Kubernetes secret", certain=False)
                blank = stands_in(entry[2].decode()) or entry[2].startswith(b"#")
                yield secret.start, None if blank else secret


def _depth(block: re.Match[bytes]) -> int:
    return block.end(1) - block.start()
