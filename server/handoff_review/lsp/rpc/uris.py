"""URIs for files and virtual documents."""

import os
import re
from urllib.parse import quote, unquote, unquote_to_bytes

from handoff_review.views.elements import Address, Document
from handoff_review.workspace.files.names import real_path

SCHEME = "handoff"

_FILE = re.compile("file:(?://[^/]*+)?+(/.*)", re.DOTALL)


def path_of(uri: str) -> str | None:
    """Symbolic links aren't resolved."""
    found = _FILE.fullmatch(uri)
    path = os.fsdecode(unquote_to_bytes(found[1].encode("utf-8", "replace"))) if found else ""
    return path if path and "\0" not in path else None


def document_of(uri: str) -> Document | None:
    """None for a scheme that is neither ours nor a file's."""
    scheme, _colon, rest = uri.partition(":")
    if scheme == SCHEME:
        return tuple(unquote(rest, errors="surrogateescape").lstrip("/").split("/"))
    path = path_of(uri)
    return real_path(path) if path else None


def file_uri(path: str) -> str:
    return "file://" + quote(os.fsencode(path))


def virtual_uri(address: Address) -> str:
    return f"{SCHEME}:/" + quote("/".join(address), errors="surrogateescape")
