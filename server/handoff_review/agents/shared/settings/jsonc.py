"""JSON with comments and trailing commas: read it, and rewrite only the parts whose values changed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import pairwise
from typing import Any

_STRING = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"//[^\r\n]*|/\*[\s\S]*?\*/"
_COMMENTS = re.compile(f"({_STRING})|{_COMMENT}")
_TRAILING_COMMAS = re.compile(rf"({_STRING})|,(?=\s*[\]}}])")
_UP_TO_COMMA = re.compile(rf"((?>\s|{_COMMENT})*+),")
_REST_OF_LINE = re.compile(rf"(?>[ \t]|{_COMMENT})*+(?=[\r\n])")
_PUNCTUATION = re.compile(r"[\s,:]*")
_DECODER = json.JSONDecoder()


def loads(text: str) -> Any:
    plain = _plain(text)
    return json.loads(plain) if plain.strip() else {}


def rewrite(text: str, wanted: dict[str, Any]) -> str:
    """Edit the text as little as possible so that it holds `wanted`. `loads` must accept the text."""
    newline = "\r\n" if "\r\n" in text else "\n"
    if not _plain(text).strip():
        text = f"{text.rstrip()}{newline}{{}}{newline}".lstrip()
    return _Document(text, newline).rewritten(wanted)


def _plain(text: str) -> str:
    """Blank out comments and trailing commas, keeping every offset and line number."""
    for extras in (_COMMENTS, _TRAILING_COMMAS):
        text = extras.sub(lambda found: found[1] or re.sub(r"\S", " ", found[0]), text)
    return text


def _fingerprint(value: object) -> str:
    return json.dumps(value, sort_keys=True)  # unlike `==`, tells 1 from true


@dataclass(frozen=True)
class _Member:
    before: str  # white space and comments
    text: str
    pause: str = ""  # between it and its comma
    after: str = ""  # a comment on its last line
    key: str = ""
    value: object = None
    start: int = 0  # of its value in the document


class _Document:
    def __init__(self, text: str, newline: str) -> None:
        self.text, self.plain, self.newline = text, _plain(text), newline
        indented = re.search(r'^[ \t]+(?=")', self.plain, re.MULTILINE)
        self.step = indented[0] if indented else "  "

    def rewritten(self, wanted: object) -> str:
        start, end = self._skip(0), len(self.plain.rstrip())
        return self.text[:start] + self._value(start, wanted) + self.text[end:]

    def _skip(self, position: int) -> int:
        return _PUNCTUATION.match(self.plain, position).end()  # type: ignore[union-attr]

    def _margin(self, position: int) -> str:
        line = self.text[self.text.rfind("\n", 0, position) + 1 : position]
        return line[: len(line) - len(line.lstrip())]

    def _render(self, value: object, margin: str) -> str:
        return json.dumps(value, indent=self.step, ensure_ascii=False).replace("\n", self.newline + margin)

    def _value(self, start: int, wanted: object) -> str:
        old, end = _DECODER.raw_decode(self.plain, start)
        if _fingerprint(old) == _fingerprint(wanted):
            return self.text[start:end]
        if isinstance(wanted, dict | list) and isinstance(old, type(wanted)):
            return self._container(start, end, wanted)
        margin = self._margin(start)
        return self._comments(self.text[start:end], margin) + self._render(wanted, margin)

    def _comments(self, text: str, margin: str) -> str:
        """The comments inside text that is being removed, so that they can be kept."""
        comments = (found[0] for found in _COMMENTS.finditer(text) if not found[1])
        return "".join(comment + self.newline + margin for comment in comments)

    def _container(self, start: int, end: int, wanted: dict[str, Any] | list[Any]) -> str:
        head, members, tail, trailing_comma = self._split(start, end)
        margin = self._margin(start)
        if not members and "\n" not in tail:
            tail = tail.rstrip() + self.newline + margin
        # A new member is laid out like the last one, and a one-line container stays on one line.
        inner = self._margin(members[-1].start) if members else margin + self.step
        one_line = "\n" not in head + tail + "".join(member.before for member in members)
        before = " " if one_line else self.newline + inner

        def new(value: object, key: str | None = None) -> _Member:
            text = json.dumps(value, ensure_ascii=False) if one_line else self._render(value, inner)
            return _Member(before, text if key is None else f"{json.dumps(key, ensure_ascii=False)}: {text}")

        pairs = _pair_keys(members, wanted) if isinstance(wanted, dict) else _pair_items(members, wanted)
        edited = [self._edit(old, value) if old else new(value, key) for old, key, value in pairs]
        parts = [head, *_parts(edited, trailing_comma), tail]
        return self._joined(
            [self.text[start], *(parts if "".join(parts).strip() else []), self.text[end - 1]]
        )

    def _joined(self, parts: list[str]) -> str:
        """Join the parts, adding a newline where one would otherwise end up inside a `//` comment."""
        parts = list(filter(None, parts))
        for index, (part, following) in enumerate(pairwise(parts)):
            if "//" in part[part.rfind("\n") + 1 :] and _plain(f"{part}x")[-1] != "x":
                parts[index] += "" if following[0] in "\r\n" else self.newline
        return "".join(parts)

    def _edit(self, member: _Member, wanted: object) -> _Member:
        if wanted is _GONE:
            comments = self._comments(member.text, self._margin(member.start))
            return replace(member, before=member.before + comments, text="")
        old_length = _DECODER.raw_decode(self.plain, member.start)[1] - member.start
        return replace(member, text=member.text[:-old_length] + self._value(member.start, wanted))

    def _split(self, start: int, end: int) -> tuple[str, list[_Member], str, bool]:
        """The comment after the opening bracket, the members, the text after them, and any trailing comma."""
        members: list[_Member] = []
        head, position = "", start + 1
        while True:
            begin = value_start = min(self._skip(position), end - 1)
            comma = _UP_TO_COMMA.match(self.text, position, begin)
            gap = self.text[comma.end() if comma else position : begin]
            remark = found[0] if (found := _REST_OF_LINE.match(gap)) else ""
            if members:
                members[-1] = replace(members[-1], pause=comma[1] if comma else "", after=remark)
            else:
                head = remark
            if begin == end - 1:
                return head, members, gap[len(remark) :], bool(comma)
            key = ""
            if self.plain[start] == "{":
                key, key_end = _DECODER.raw_decode(self.plain, begin)
                value_start = self._skip(key_end)
            value, position = _DECODER.raw_decode(self.plain, value_start)
            text = self.text[begin:position]
            members.append(_Member(gap[len(remark) :], text, key=key, value=value, start=value_start))


_GONE = object()
_Pair = tuple[_Member | None, str | None, object]  # an old member, a new member's key, the value wanted


def _pair_keys(members: list[_Member], wanted: dict[str, Any]) -> Iterator[_Pair]:
    present = {member.key: member for member in members}  # with duplicate keys, the last one counts
    for member in members:
        shadowed = present[member.key] is not member and member.key in wanted
        yield member, None, member.value if shadowed else wanted.get(member.key, _GONE)
    yield from ((None, key, value) for key, value in wanted.items() if key not in present)


def _pair_items(members: list[_Member], wanted: list[Any]) -> Iterator[_Pair]:
    old, new = [_fingerprint(member.value) for member in members], [_fingerprint(item) for item in wanted]
    for _kind, old_start, old_end, start, end in SequenceMatcher(None, old, new, False).get_opcodes():
        values = iter(wanted[start:end])
        yield from ((member, None, next(values, _GONE)) for member in members[old_start:old_end])
        yield from ((None, None, value) for value in values)


def _parts(members: list[_Member], trailing_comma: bool) -> Iterator[str]:
    """A member with no text was removed; the comments around it stay."""
    kept = [member for member in members if member.text]
    for member in members:
        if member.text:
            comma = "," if trailing_comma or member is not kept[-1] else ""
            yield member.before + member.text + member.pause + comma + member.after
        else:
            yield (member.before + (member.pause + member.after).lstrip()).rstrip()
