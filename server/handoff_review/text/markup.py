"""Escaping untrusted text for terminals and Markdown."""

import re
import unicodedata
from bisect import bisect_left
from itertools import accumulate

# Control characters but tab and newline, the marks that reorder text, and lone surrogates.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_BACKTICKS = re.compile("`+")
# VS Code's preview reads `$` as the start of a formula, which can take in the start of a code span or fence.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|~&#!@$]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.")
_UNDERLINE = re.compile(r"^([ \t]*)([-=:]+[ \t]*)$", re.MULTILINE)  # would make a heading or a table
_CODE_SPAN = re.compile(r"(?<!`)`([^`\n]{1,200})`(?!`)")


def printable(text: str) -> str:
    """Safe for a terminal: an escape code is shown, not obeyed."""
    return _UNPRINTABLE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def well_formed(text: str) -> str:
    """JSON can carry half a surrogate pair, which UTF-8 and so the store can't."""
    return text if text.isascii() else _SURROGATE.sub("\ufffd", text)


def one_line(text: str, limit: int = 200) -> str:
    return shorten(printable(" ".join(text[: limit * 4].split())), limit)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)].rstrip() + "…"


def fit(text: str, columns: int) -> str:
    """One line of at most that width. A Chinese character takes two columns."""
    text = one_line(text, columns + 1)
    ends = list(accumulate(1 + (unicodedata.east_asian_width(each) in "WF") for each in text))
    return text if not ends or ends[-1] <= columns else text[: bisect_left(ends, columns)].rstrip() + "…"


def _ticks_around(text: str, at_least: int) -> str:
    return "`" * max([at_least, *(len(run) + 1 for run in _BACKTICKS.findall(text))])


def fenced(text: str, language: str = "") -> str:
    """A code block that nothing inside can close."""
    fence = _ticks_around(text, 3)
    return "\n".join((fence + language, text.removesuffix("\n"), fence))


def is_fence(line: str) -> bool:
    """A code span can also start with three backticks, but has more of them further on."""
    return line.startswith("```") and "`" not in line.lstrip("`")


def code_span(text: str) -> str:
    text = printable(text).replace("\n", "\\n")
    ticks = _ticks_around(text, 1)
    return f"{ticks} {text} {ticks}" if "`" in text else f"{ticks}{text}{ticks}"


def escaped(text: str) -> str:
    return _MARKDOWN.sub(r"\\\g<0>", text)


def markdown_text(text: str) -> str:
    """Plain text, such as a title, for Markdown. Code spans stay code, and nothing else is formatted."""
    pieces = _CODE_SPAN.split(printable(text))
    pieces[0::2] = map(escaped, pieces[0::2])
    pieces[1::2] = [f"`{piece}`" for piece in pieces[1::2]]
    return _UNDERLINE.sub(r"\1\\\2", "".join(pieces))
