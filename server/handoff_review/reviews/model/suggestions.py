"""From a reviewer's suggestion to the lines that it means, and from those to a file's new bytes.

Models fence their code, give it as a diff, repeat the lines around it and lose its indentation. Where only
one reading fits the file, it is taken. Otherwise there is no fix to apply.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from handoff_review.changes.model import encoding
from handoff_review.reviews.model.anchors import Span, likeness, squeeze
from handoff_review.reviews.model.changed_files.notebooks import is_notebook

_NEARBY = 40  # lines on each side that are read along with the replaced ones
_ALIKE, _NEARLY_SAME = 0.6, 0.75


@dataclass(frozen=True)
class FixSite:
    """The lines that a fix replaces, with those around them."""

    above: list[str]
    lines: list[str]
    below: list[str]

    @classmethod
    def at(cls, lines: list[str], span: Span) -> "FixSite":
        start, stop = span.line - 1, span.end_line
        return cls(lines[max(start - _NEARBY, 0) : start], lines[start:stop], lines[stop : stop + _NEARBY])

    @property
    def all(self) -> list[str]:
        return [*self.above, *self.lines, *self.below]


class _Unclear(Exception):
    """The suggestion has no single reading as code for its lines."""


def fix_lines(suggestion: str, site: FixSite, path: str) -> tuple[str, ...] | None:
    """What replaces `site.lines`. None if that is unclear, or would change nothing."""
    if is_notebook(path):  # a reviewer writes a cell's code, and the file holds JSON
        return None
    is_prose = path.endswith((".md", ".mdx", ".rst", ".adoc", ".txt"))
    try:
        given = _unfenced(encoding.plain_endings(suggestion).removesuffix("\n").split("\n"), site, is_prose)
        if _is_diff(given, site):
            added = _patched(given, site)
        else:
            added = _without_context(_indented(_in_files_style(given, site), site), site)
            _check_edges(added, site)
        if not is_prose:
            _check_is_code(added, site)
    except _Unclear:
        return None
    return tuple(added) if added != site.lines and _filled(added) else None


def _filled(lines: Sequence[str]) -> list[str]:
    return [line for line in lines if line.strip()]


def _indent(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


_FENCE = re.compile(r"\s*(?:`{3,}|~{3,}) ?([\w+#-]*)\s*$")


def _unfenced(given: list[str], site: FixSite, is_prose: bool) -> list[str]:
    filled = _filled(given)
    if not filled or "REDACTED" in "".join(given):
        raise _Unclear
    fences = [index for index, line in enumerate(given) if _FENCE.match(line)]
    if not fences or any(map(_FENCE.match, site.lines)):
        return given
    is_wrapped = len(fences) == 2 and _FENCE.match(filled[0]) and _FENCE.match(filled[-1]) and filled[2:]
    if is_prose and not is_wrapped:
        return given
    # In a document, a fence with a language may be the fix itself.
    if not is_wrapped or (
        is_prose and filled[0].strip("`~ ") not in ("suggestion", "diff", "markdown", "md")
    ):
        raise _Unclear
    return given[fences[0] + 1 : fences[1]]


def _is_diff(given: list[str], site: FixSite) -> bool:
    """A list in YAML or Markdown also begins with signs, but then so do the lines that it replaces."""
    signs = {line[0] for line in _filled(given)}
    new = (signs & {"+", "-"}) - {line[:1] for line in site.lines}
    return any(line.startswith("@@ ") for line in given) or bool(
        new and (signs <= set("+- ") or len(new) == 2)
    )


def _patched(given: list[str], site: FixSite) -> list[str]:
    """The diff must match in one place, and change nothing but the finding's lines."""
    body = [
        line or " "
        for line in given
        if not re.match(r"@@|diff --git|index \w+\.\.|(---|\+\+\+) \S|\\ No", line)
    ]
    old = [line[1:] for line in body if line[0] != "+"]
    lines, first, last = site.all, len(site.above), len(site.above) + len(site.lines)
    starts = [
        start
        for start in range(max(first - len(old) + 1, 0), last)
        if [*map(squeeze, lines[start : start + len(old)])] == [*map(squeeze, old)]
    ]
    if len(starts) != 1 or not _filled(old) or any(line[0] not in "+- " for line in body):
        raise _Unclear
    kept = iter(lines[starts[0] :])
    pairs = zip(old, lines[starts[0] :], strict=False)
    indents = {_indent(quoted): _indent(real) for quoted, real in pairs if real.strip()}
    is_exact = all(quoted == real for quoted, real in indents.items())
    new = lines[: starts[0]]
    for sign, text in ((line[0], line[1:]) for line in body):
        if sign == " ":
            new.append(next(kept))
        elif sign == "-":
            next(kept)
        elif is_exact or not text.strip():
            new.append(text)
        elif _indent(text) in indents:
            new.append(indents[_indent(text)] + text.lstrip())
        else:
            raise _Unclear
    new += kept
    stop = len(new) - len(site.below)
    if new[:first] != site.above or new[stop:] != site.below:
        raise _Unclear
    return new[first:stop]


def _indent_step(lines: Sequence[str]) -> str:
    """The usual step from one level to the next, or "" if there is none."""
    indents = pairwise(["", *map(_indent, _filled(lines))])
    steps = Counter(inner[len(outer) :] for outer, inner in indents if inner.startswith(outer))
    return next((step for step, _ in steps.most_common() if step not in ("", " ")), "")


def _in_files_style(given: list[str], site: FixSite) -> list[str]:
    """With tabs or spaces, as the file has them."""
    theirs, ours = _indent_step(given)[:1], _indent_step(site.all)
    if not theirs or not ours or theirs == ours[0] or any(line.startswith(theirs) for line in site.lines):
        return given
    if theirs == "\t":
        return [_indent(line).replace("\t", ours) + line.lstrip(" \t") for line in given]
    widths = [len(_indent(line)) for line in _filled(given)]
    depth = len(_indent("".join(_filled(site.lines)[:1])))
    width = widths[0] // depth if widths[0] and depth else min(filter(None, widths))
    if not width or any(each % width for each in widths):
        raise _Unclear
    return ["\t" * (len(_indent(line)) // width) + line.lstrip(" \t") for line in given]


def _indented(given: list[str], site: FixSite) -> list[str]:
    """The first line takes the indentation of the one that it replaces, or of the context that it repeats."""
    (first, *rest), old = _filled(given), _filled(site.lines)
    repeated = site.above[len(site.above) - _leading_context(given, site) :]
    wanted = _indent("".join([*_filled(repeated), *old][:1]))
    only_indents = [*map(str.strip, [first, *rest])] == [*map(str.strip, old)]
    if not old or _indent(first) == wanted or (only_indents and _indent(first)):
        return given
    if _indent(first):
        raise _Unclear
    if rest and _only_first_was_stripped(first, rest, wanted, _indent_step(site.all)):
        return [wanted + line if index == given.index(first) else line for index, line in enumerate(given)]
    in_string = any(line.count("`") % 2 or line.count('"""') % 2 or line.count("'''") % 2 for line in given)
    leaves_block = re.search(r"\n\n\n\S", "\n".join(given)) or not all(
        line.startswith(wanted) for line in old
    )
    if in_string or (rest and leaves_block):
        raise _Unclear
    return [wanted + line if line.strip() else line for line in given]


def _only_first_was_stripped(first: str, rest: list[str], wanted: str, step: str) -> bool:
    """False if every line has lost its indentation. The second line tells which."""
    opens = _code(first).endswith((":", "{", "(", "[", " do", " then"))
    inner, second = step if opens else "", _indent(rest[0])
    if second == inner:
        return False
    if second == wanted + inner and (opens or first.rstrip()[-1] in ");]}"):
        return True
    raise _Unclear


def _leading_context(given: list[str], site: FixSite) -> int:
    """How many lines at the suggestion's start repeat those above the finding."""
    return _overlap(*([*map(str.strip, lines)] for lines in (site.above, given, site.lines)))


def _overlap(outside: list[str], given: list[str], replaced: list[str]) -> int:
    counts = range(min(len(outside), len(given) - 1), 0, -1)
    return next((count for count in counts if outside[-count:] == given[:count] != replaced[:count]), 0)


def _without_context(given: list[str], site: FixSite) -> list[str]:
    given = given[_leading_context(given, site) :]
    count = _overlap(*([line.rstrip() for line in lines[::-1]] for lines in (site.below, given, site.lines)))
    trimmed = given[: len(given) - count]
    # A closing bracket may look like the next line and still be the suggestion's own.
    return (
        given if _open_brackets(given) == _open_brackets(site.lines) != _open_brackets(trimmed) else trimmed
    )


def _check_edges(added: list[str], site: FixSite) -> None:
    """The suggestion must start and stop where its lines do, or code would be lost or doubled."""
    new, old = _filled(added), _filled(site.lines)
    extra = len(new) - len(old)
    if extra < 0 and all(
        likeness(squeeze(a), squeeze(b)) >= _NEARLY_SAME for a, b in zip(new, old, strict=False)
    ):
        raise _Unclear  # it may mean to keep the lines after those that it rewrites
    if extra <= 0:
        return
    repeated = set(new).intersection(_filled(site.below)[: extra + 2]) - set(old)
    if any(_indent(line) == _indent(new[0]) and any(map(str.isalnum, line)) for line in repeated):
        raise _Unclear
    edges = [*zip(new[-extra:], _filled(site.below), strict=False)]
    edges += zip(new[:extra][::-1], _filled(site.above)[::-1], strict=False)
    for line, neighbour in edges:
        if _indent(line) == _indent(neighbour) and any(map(str.isalnum, line)):
            score = likeness(squeeze(line), squeeze(neighbour), _ALIKE)
            if score >= _ALIKE and all(
                likeness(squeeze(line), squeeze(each), _ALIKE) < score for each in old
            ):
                raise _Unclear


# Advice in words, code in backticks, line numbers, escaped line breaks, or a stand-in for omitted lines.
_NOT_CODE = re.compile(
    r"\s*(?:[A-Z][a-z']+,? (?:`|[a-z]+(?: [\w`]|\.$))|[a-z]+ (?:the|this) [a-z]+ [a-z]|N/A$"
    r"|`.*`$|\d+[:|→\t]\s|[^\"'`\\]*\\n  |(?:\.\.\.|…)\s*$"
    r"|(?:Use|Add|Replace|Remove|Change|Consider|Call|Wrap|Check|Rename|Move|Delete|Return) [^=:(]"
    r"|(?:#|//|/\*|--|<!--) ?(?:\.\.\.|…|\(?(?:rest of|existing code|unchanged|same as)))"
)
_STRING_OR_COMMENT = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|(?:^|\s)(?:#|//)\s.*""")


def _check_is_code(added: list[str], site: FixSite) -> None:
    if any(map(_NOT_CODE.match, added[:1] + added[-1:])) and not any(map(_NOT_CODE.match, site.lines)):
        raise _Unclear
    if any(_NOT_CODE.match(line) and not line.lstrip()[0].isalpha() for line in set(added) - set(site.all)):
        raise _Unclear
    if _open_brackets(added) != _open_brackets(site.lines):
        raise _Unclear
    old, new, below = _filled(site.lines), _filled(added), _filled(site.below)
    drops_colon = old and new and _code(old[-1]).endswith(":") and not _code(new[-1]).endswith(":")
    if drops_colon and below and len(_indent(new[-1])) < len(_indent(below[0])):
        raise _Unclear  # the block below would lose its head


def _code(line: str) -> str:
    return _STRING_OR_COMMENT.sub("", line[:2000]).rstrip()


def _open_brackets(lines: list[str]) -> int:
    code = "".join(map(_code, lines))
    return sum(map(code.count, "([{")) - sum(map(code.count, ")]}"))


def is_made_already(added: Sequence[str], reviewed: FixSite, today: FixSite) -> bool:
    """Whether a line like one that the fix adds has appeared near the finding's unchanged lines."""

    def nearby(site: FixSite) -> Counter[str]:
        reach = len(added) + 2
        return Counter(map(squeeze, _filled(site.above)[-reach:] + _filled(site.below)[:reach]))

    if today == reviewed:
        return False
    appeared = nearby(today) - nearby(reviewed)
    wanted = Counter(map(squeeze, _filled(added))) - Counter(map(squeeze, reviewed.lines))
    return any(new in line or likeness(new, line, _ALIKE) >= _ALIKE for new in wanted for line in appeared)


_DECLARED_ENCODING = re.compile(
    rb"""(?i)(?:coding|charset)[:= ]\s*["']?(?!utf-?8)(?:[a-z]+[-_]?\d|ascii|gbk|shift|euc)"""
)


def splice(content: bytes, line: int, removed: Sequence[str], added: Sequence[str]) -> bytes | None:
    """Leaves every other byte as it was.

    None unless the file holds exactly `removed` at `line`. Any encoding but Unicode is only a guess, so in
    such a file `added` may hold only ASCII, and characters that `removed` has.
    """
    (wrapping, lines), name = encoding.split(content), encoding.encoding_of(content)
    is_guess = name != "utf-8" or (content.isascii() and _DECLARED_ENCODING.search(content[:1000]))
    if is_guess and not all(map(str.isascii, set("".join(added)) - set("".join(removed)))):
        return None
    try:
        removed, added = ([each.encode(name).decode("latin-1") for each in side] for side in (removed, added))
    except UnicodeEncodeError:
        return None
    place = slice(line - 1, line - 1 + len(removed))
    old = lines[place]
    if [each.rstrip("\r\n") for each in old] != removed:
        return None
    lines[place] = [encoding.usual_ending([*old, *lines]).join(added) + old[-1].removeprefix(removed[-1])]
    return encoding.join(wrapping, lines)
