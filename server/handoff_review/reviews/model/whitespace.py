"""Which hunks only reflow whitespace that has no meaning. In any doubt, whitespace has meaning.

Each side becomes a list of tokens, each with what matters of the gap before it. Pygments only tells
strings and comments from code, since how it splits code depends on the spacing.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import PurePosixPath
from typing import NamedTuple

from handoff_review.text.line_diff import Hunk

MAX_CHARS = 300_000  # about a second of lexing
_MAX_JOINED_HUNKS = 8

_SUFFIXES = {
    "python": ".py .pyi",
    "javascript": ".js .mjs .cjs",
    "typescript": ".ts .mts .cts",
    "go": ".go",
    "cpp": ".c .h .cc .cpp .cxx .hh .hpp",
    "java": ".java",
    "rust": ".rs",
    "json": ".json",
    "prose": ".md .rst",
}
_LANGUAGES = {suffix: name for name, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_SCRIPTS = ("javascript", "typescript")

# Text that a lexer reads differently from the compiler. Nothing in such a file counts as reflowed.
_ODD_LINE_END = re.compile(r"[\r\f\v\x85\u2028\u2029]|\\[ \t]+\n")
_JSX = r"</[\w>]|/>"
_MISREAD = {
    "python": r"""\\(\"{3}|'{3})|(?m:^)[ \t]*(match|case)\s[^\n_"'#]*["'#][^\n_]*_\b""",
    "javascript": _JSX + "|<!--",
    "go": r'(?m)^(import)?\s"C"',  # cgo compiles the comment above the import
    "java": r"\\u+00(0[aAdD]|2[27aAfF]|5[cC])",
}
# A shebang or an encoding declaration works only on its own line number.
_HEADER = re.compile(r"\s*(?:#!.*)?(?:\s*(?:#.*\n\s*)?#.*coding[:=].*)?(?<=[^ \t\n])")
_DIRECTIVE = re.compile(r"//(go:|line |export | ?\+build)")


class _Token(NamedTuple):
    first_line: int
    last_line: int
    gap: str
    text: str


class _Unsure(Exception):
    """The lexer may have lost track of what is a string."""


def reflowed(path: str, before: str, after: str, hunks: Sequence[Hunk]) -> set[Hunk]:
    """Those of the hunks from `before` to `after` that need no new review."""
    language = _LANGUAGES.get(PurePosixPath(path).suffix)
    if not language or max(len(before), len(after)) > MAX_CHARS:
        return set()
    candidates = list(_equal_without_whitespace(before.split("\n"), after.split("\n"), hunks))
    if not candidates or _header(before) != _header(after):
        return set()
    try:
        old, new = (list(_tokens(language, text.replace("\r\n", "\n"))) for text in (before, after))
    except _Unsure:
        return set()
    same = (parts for whole, parts in candidates if _meaning(old, whole.old) == _meaning(new, whole.new))
    return {hunk for parts in same for hunk in parts}


def _equal_without_whitespace(
    old: list[str], new: list[str], hunks: Sequence[Hunk]
) -> Iterator[tuple[Hunk, Sequence[Hunk]]]:
    """Each such stretch, with its hunks. A diff cuts one in several when it pairs the wrong blank lines."""
    start = 0
    while start < len(hunks):
        first, taken = hunks[start], 1
        for count, last in enumerate(hunks[start : start + _MAX_JOINED_HUNKS], 1):
            whole = Hunk(range(first.old.start, last.old.stop), range(first.new.start, last.new.stop))
            shorter, longer = sorted((_squeezed(old, whole.old), _squeezed(new, whole.new)), key=len)
            if shorter == longer:
                yield whole, hunks[start : start + (taken := count)]
            if shorter == longer or not longer.startswith(shorter):
                break
        start += taken


def _squeezed(lines: list[str], among: range) -> str:
    return "".join("".join(lines[among.start : among.stop]).split())


def _header(text: str) -> str:
    return match[0] if (match := _HEADER.match(text[:1000])) else ""


def _meaning(tokens: list[_Token], lines: range) -> tuple[list[tuple[str, str]], list[str]]:
    """The tokens that touch these lines, and the gap after them."""
    start = bisect_left(tokens, lines.start, key=lambda token: token.last_line)
    stop = bisect_left(tokens, lines.stop, key=lambda token: token.first_line)
    return [(each.gap, each.text) for each in tokens[start:stop]], [each.gap for each in tokens[stop:][:1]]


def _tokens(language: str, text: str) -> Iterator[_Token]:
    if language == "prose":
        yield from _prose_tokens(text)
        return
    if _ODD_LINE_END.search(text) or (language in _MISREAD and re.search(_MISREAD[language], text)):
        raise _Unsure
    line = end = depth = 0
    left = ""
    for start, kind, written in _pieces(language, text.removesuffix("\n") + "\n"):
        gap, end = text[end:start], start + len(written)
        if language in _SCRIPTS and _may_be_regex_or_division(left, gap, kind, text, start):
            raise _Unsure
        # Strings and comments get a mark, so that neither can be taken for code.
        right = {"string": f'"{written}"', "comment": f"\0{_plain_comment(written)}\0"}.get(kind, written)
        line += gap.count("\n")
        last_line = line + written.count("\n", 0, -1)
        yield _Token(line, last_line, _gap_meaning(language, left, gap, right, depth), right)
        line += written.count("\n")
        depth += (right in ("(", "[", "{")) - (right in (")", "]", "}"))
        left = right


def _prose_tokens(text: str) -> Iterator[_Token]:
    """Whole lines. One blank line is as good as several, and two trailing spaces break a Markdown line."""
    previous = -1
    for number, line in enumerate(text.split("\n")):
        if line.strip(" \t"):
            gap = "\n" * (number > previous + 1)
            yield _Token(number, number, gap, line.rstrip(" \t") + "  " * line.endswith(("  ", "\\ ")))
            previous = number


_CODE = re.compile(r"\.?\d[\w.]*|[\w$]+|\+\+|--|=>|[^ \t\n]")


def _pieces(language: str, text: str) -> Iterator[tuple[int, str, str]]:
    """The offset, kind and text of each string, comment, word and sign."""
    start = 0
    for kind, group in groupby(_classified(language, text), key=lambda each: each[0]):
        written = "".join(value for _, value in group)
        if not text.startswith(written, start):
            raise _Unsure
        if kind == "code":
            yield from ((start + word.start(), kind, word[0]) for word in _CODE.finditer(written))
        elif re.match(r"""(?!"{3}|'{3})["'].*(?<!\\)\n""", written) and language != "rust":
            raise _Unsure  # an ordinary string can't run past its line
        else:
            yield start, kind, written.rstrip(" \t\n") if kind == "comment" else written
        start += len(written)


_VERBATIM = {"String", "Preproc", "PreprocFile", "Tag"}  # parts of token types; a Tag is a JSON key


def _classified(language: str, text: str) -> Iterator[tuple[str, str]]:
    from pygments.lexers import get_lexer_by_name

    interpolating = 0  # `f"{a + b = }"` prints its spaces
    for _, token, value in get_lexer_by_name(language).get_tokens_unprocessed(text):
        if "Interpol" in token[:] and language != "rust":
            interpolating += value.count("{") - value.count("}")
        if token == ("Error",) or interpolating < 0:
            raise _Unsure
        if interpolating or not _VERBATIM.isdisjoint(token):
            yield "string", value
        else:
            yield "comment" if token[:1] == ("Comment",) else "code", value


def _plain_comment(comment: str) -> str:
    return re.sub(r"\A# ?", "#", "\n".join(line.strip(" \t") for line in comment.split("\n")))


def _may_be_regex_or_division(left: str, gap: str, kind: str, text: str, start: int) -> bool:
    """Only a parser can tell in `if (a) /b c/.test(d)`."""
    if kind == "comment" or text[start] != "/":
        return False
    if kind == "string":
        return left in ("++", "--") or ("\n" in gap and left[-1:] not in "=(,:[|&?")
    doubtful = left in (")", "}", "await", "yield", "of", "default") or left.endswith("\0")
    return doubtful and "/" in text[start + 1 : text.find("\n", start)].partition(" //")[0]


_WORD = r"""[\w$#\\"'\x80-\U0010ffff]"""
_SIGN = r"[-+*/%<>=!&|^~?:.@]"
# Neighbours that would read as one token. Some signs can't: the `=` and `-` of `x=-1`.
_WOULD_JOIN = re.compile(rf"{_WORD}{{2}}|\d\.|\.\d|(?![=*/%>:][-+!~]|=[&*]){_SIGN}{{2}}")


def _gap_meaning(language: str, left: str, gap: str, right: str, depth: int) -> str:
    """Two gaps between the same tokens mean the same if this is equal for both."""
    if left == "\\" or any(_DIRECTIVE.match(token, 1) for token in (left, right)):
        return gap
    if left.endswith('\n"'):  # a macro, which takes its line break along
        return ""
    breaks = "\n" in gap or not left
    if right.startswith("\0"):  # a comment is about its own line, or else the next
        return "\n" * breaks
    if breaks and language == "python" and not depth:
        return "\n" + gap.rpartition("\n")[2]
    if breaks and _break_matters(language, left, right):
        return "\n"
    return " " if gap and _WOULD_JOIN.fullmatch(left[-1:] + right[0]) else ""


def _break_matters(language: str, left: str, right: str) -> bool:
    if not left or left.endswith("\0"):
        return True
    statement_goes_on = left in (*"([{,;:=+-/%<&|^.", "=>")
    if language in _SCRIPTS:
        return not (statement_goes_on or right in (*")]},.?:|&", "else"))
    return language == "go" and not statement_goes_on
