"""Reading the files in which a person gives verdicts: JSON, or a sheet as their editor saved it."""

import json
from pathlib import Path

from handoff_review.changes.model.encoding import readable
from handoff_review.items.model.submission import invalid, too_large
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

MAX_FILE_BYTES = 8_000_000


def read_file(file: Path) -> bytes:
    """Read at most one byte past the limit, which is enough to tell that it is too large."""
    try:
        # Opening a pipe that nobody writes to would never return.
        if file.is_file():
            with file.open("rb") as stream:
                return stream.read(MAX_FILE_BYTES + 1)
        cause = _("there is no such file")
    except OSError as error:
        cause = str(error.strerror)
    raise Refusal(
        Code.NOT_FOUND,
        _("{path} can't be read: {cause}.", path=file, cause=cause),
        _("Name a file of verdicts, or give - and pipe them in."),
    )


def sheet_in(file: Path) -> str:
    return readable(_within_limit(read_file(file)))[0]


def items_in(content: bytes) -> object:
    """The verdicts in JSON that is a list, an object with `items`, or the output of `items show --json`."""
    try:
        document = json.loads(_within_limit(content))
    except UnicodeDecodeError:
        raise invalid(_("The verdicts aren't in UTF-8. Save the file in that encoding.")) from None
    except (ValueError, RecursionError) as error:
        raise invalid(_("The verdicts aren't valid JSON: {cause}", cause=error)) from None
    if isinstance(document, dict) and isinstance(document.get("batch"), dict):
        document = document["batch"]
    items = document.get("items") if isinstance(document, dict) else document
    return {} if items is None else items  # None would mean the sheet's verdicts


def _within_limit(content: bytes) -> bytes:
    if len(content) > MAX_FILE_BYTES:
        raise too_large(_("A file of verdicts holds at most {n:,} bytes.", n=MAX_FILE_BYTES))
    return content
