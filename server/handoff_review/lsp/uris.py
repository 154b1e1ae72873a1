"""URIs for files and virtual documents."""

import os
from urllib.parse import quote, unquote, unquote_to_bytes, urlsplit

from handoff_review.app.views import Address, Document
from handoff_review.lsp.protocol import SCHEME


def path_of(uri: str) -> str | None:
    """As the editor names it, links and all."""
    parts = urlsplit(uri)
    path = os.fsdecode(unquote_to_bytes(parts.path.encode("utf-8", "replace")))
    return path if parts.scheme == "file" and path.startswith("/") and "\0" not in path else None


def document_of(uri: str) -> Document | None:
    """None for a scheme that is neither ours nor a file's."""
    scheme, _colon, rest = uri.partition(":")
    if scheme == SCHEME:
        return tuple(unquote(rest, errors="surrogateescape").lstrip("/").split("/"))
    path = path_of(uri)
    return os.path.realpath(path) if path else None


def file_uri(path: str) -> str:
    return "file://" + quote(os.fsencode(path))


def virtual_uri(address: Address) -> str:
    return f"{SCHEME}:/" + quote("/".join(address), errors="surrogateescape")
