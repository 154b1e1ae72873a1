"""A file's bytes as lines to compare, and as text to read."""

import codecs
import contextlib
import re
from collections.abc import Sequence
from typing import NamedTuple

# Lines keep their endings, and hold one character per byte so that any encoding survives.
Lines = Sequence[str]

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, ""),
)
# As Python, Ruby, Emacs, Vim, XML, HTML, CSS and MySQL dumps have it.
_DECLARATION = re.compile(rb"""(?i)(?:(?:coding|charset|fenc)\s*[:=]|@charset|SET NAMES)\s*["']?([\w.-]+)""")
_DECLARATION_BYTES = 1024
_ASCII = b"The file, 0-9 (a+b)\n"
_SUPERSETS = {"gb2312": "gb18030", "gbk": "gb18030", "shift_jis": "cp932", "euc_kr": "cp949"}


class UnicodeForm(NamedTuple):
    """A file's byte order mark, and its codec if that is UTF-16 or UTF-32."""

    mark: bytes = b""
    wide: str = ""


_UNWRAPPED = UnicodeForm()
_ANY_MARK = tuple(mark for mark, _ in _MARKS)


def unwrap(data: bytes) -> tuple[UnicodeForm, bytes]:
    for mark, wide in _MARKS if data.startswith(_ANY_MARK) else ():
        if data.startswith(mark):
            body = data[len(mark) :]
            try:
                return UnicodeForm(mark, wide), body.decode(wide).encode() if wide else body
            except UnicodeError:
                break
    return _UNWRAPPED, data


def is_binary(data: bytes) -> bool:
    """Git's rule, except that UTF-16 and UTF-32 are text."""
    return b"\0" in unwrap(data)[1][:8000]


def split(data: bytes | None) -> tuple[UnicodeForm, list[str]]:
    form, body = unwrap(data or b"")
    return form, [line.decode("latin-1") for line in body.splitlines(keepends=True)]


def join(form: UnicodeForm, lines: Lines) -> bytes:
    # A line that once was the file's last may have no ending.
    ending = usual_ending(lines)
    ended = [line if line[-1] in "\r\n" else line + ending for line in lines[:-1]]
    body = "".join([*ended, *lines[-1:]]).encode("latin-1")
    return form.mark + (body.decode(errors="replace").encode(form.wide) if form.wide else body)


def usual_ending(lines: Lines, otherwise: str = "\n") -> str:
    return next((line[len(line.rstrip("\r\n")) :] for line in lines if line[-1] in "\r\n"), otherwise)


def with_ending(line: str, ending: str) -> str:
    """Replace the line's ending, if it has one."""
    return line.rstrip("\r\n") + ending if line[-1] in "\r\n" else line


def is_legacy(data: bytes) -> bool:
    """Whether it is in an encoding other than Unicode's."""
    return not _is_utf8(unwrap(data)[1])


def known_codec(name: str) -> str | None:
    """Python's name for a text encoding that extends ASCII."""
    try:
        codec = codecs.lookup(name).name
        is_usable = _ASCII.decode(codec) == _ASCII.decode() and "escape" not in codec
    except (LookupError, ValueError):
        return None
    return _SUPERSETS.get(codec, codec) if is_usable else None


def stated_encoding(data: bytes, declared: str | None = None) -> str | None:
    """The encoding, unless it can only be guessed. `declared` is git's word, which comes first."""
    body = unwrap(data)[1]
    if _is_utf8(body):
        return "utf-8"
    own = (known_codec(name.decode()) for name in _DECLARATION.findall(body[:_DECLARATION_BYTES]))
    for codec in filter(None, (declared, *own)):
        with contextlib.suppress(UnicodeError):
            body.decode(codec)
            return codec
    return None


def encoding_of(data: bytes, declared: str | None = None) -> str:
    """The encoding of the body that `unwrap` returns."""
    if stated := stated_encoding(data, declared):
        return stated
    import chardet

    # Among many lines of code, one comment in another script would count for nothing.
    telling = b"\n".join(line for line in unwrap(data)[1].splitlines() if not line.isascii())
    guess = chardet.detect(telling)["encoding"] or "utf-8"
    # A guess that isn't ASCII, such as EBCDIC, would garble all the code.
    return guess if known_codec(guess) else "latin-1"


def guessed_encoding(*sides: bytes, declared: str | None = None) -> str | None:
    """What `readable` takes these for, if nothing says so."""
    legacy = _legacy_part(sides)
    return None if stated_encoding(legacy, declared) else encoding_of(legacy)


def _legacy_part(sides: Sequence[bytes]) -> bytes:
    return b"\n".join(unwrap(side)[1] for side in sides if is_legacy(side))


def readable(*sides: bytes, declared: str | None = None) -> list[str]:
    """Decode versions of one file alike, with "\\n" for every line ending."""
    legacy = _legacy_part(sides)
    encoding = encoding_of(legacy, declared)
    codecs_used = (encoding if legacy and is_legacy(side) else "utf-8" for side in sides)
    return [
        plain_endings(unwrap(side)[1].decode(codec, "replace"))
        for side, codec in zip(sides, codecs_used, strict=True)
    ]


def text_of(data: bytes | None, declared: str | None = None) -> str | None:
    return None if data is None else readable(data, declared=declared)[0]


def encoded_like(text: str, model: bytes, declared: str | None = None) -> bytes:
    """The reverse of `text_of`, in the encoding and line endings of another version of the file."""
    if text == text_of(model, declared):
        return model
    form, lines = split(model)
    try:
        body = text.encode(encoding_of(model, declared))
    except UnicodeError:
        body = text.encode(errors="replace")
    known, ending = {plain_endings(line): line for line in lines}, usual_ending(lines)
    new = [line.decode("latin-1") for line in body.splitlines(keepends=True)]
    return join(form, [known.get(line) or with_ending(line, ending) for line in new])


def plain_endings(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _is_utf8(body: bytes) -> bool:
    return body.isascii() or body.decode(errors="ignore").encode() == body


def shown_path(path: str) -> str:
    """A name that isn't UTF-8 can't go into JSON or SQLite as it is."""
    return path if path.isascii() else path.encode(errors="surrogateescape").decode(errors="replace")
