"""A file's text as it may be shown. It is redacted whole and then cut: a key's line alone looks harmless."""

from functools import lru_cache

from handoff_review.text.redaction import MASK, find_secrets, redact

_MIN_SECRET_CHARS = 16  # a shorter password, such as "postgres", may also be an ordinary word


@lru_cache(maxsize=64)
def _redacted(text: str) -> list[str]:
    return redact(text).split("\n")


def redacted_lines(text: str, line: int = 1, end_line: int | None = None) -> list[str]:
    """From 1, inclusive."""
    return _redacted(text)[line - 1 : end_line]


@lru_cache(maxsize=16)
def _secrets_in(text: str) -> set[str]:
    return {
        text[each.start : each.end]
        for each in find_secrets(text)
        if each.end - each.start >= _MIN_SECRET_CHARS
    }


def without_secrets_of(file_text: str, remark: str) -> str:
    """Masks what a remark has copied from the file's secrets."""
    for secret in _secrets_in(file_text):
        remark = remark.replace(secret, MASK)
    return remark
