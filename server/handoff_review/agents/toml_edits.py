"""Rewrite only the parts of a TOML text whose values changed.

tomlkit files a comment above a table's header under the table before it, and so would move or lose
it. Whole tables are therefore added and removed as text, and tomlkit does the rest.
"""

import re
import tomllib
from collections.abc import MutableMapping
from contextlib import suppress
from typing import Any

import tomlkit

Data = dict[str, Any]

# The blank line before a header, the header, and all up to the last line that isn't a comment.
_TABLE = re.compile(r"(?:^\n)?^(?P<header>\[[^\[\n].*\n)(?:(?:[ \t]*(?:#.*)?\n)*+[ \t]*+[^\[\n].*\n)*", re.M)


def rewrite(text: str, wanted: Data) -> str:
    draft = text.replace("\r\n", "\n")
    with suppress(tomllib.TOMLDecodeError):  # an inline table can't be added to from outside
        draft = _with_whole_tables(draft, wanted)
    document = tomlkit.parse(draft)
    _update(document, tomllib.loads(draft), wanted)
    draft = tomlkit.dumps(document)
    return draft.replace("\n", "\r\n") if "\r\n" in text else draft


def _with_whole_tables(text: str, wanted: Data) -> str:
    def keep_if_wanted(table: re.Match[str]) -> str:
        return table[0] if _holds(wanted, tomllib.loads(table["header"])) else ""

    draft = _TABLE.sub(keep_if_wanted, text.removesuffix("\n") + "\n" if text else "")
    if new := _new_tables(tomllib.loads(draft), wanted):
        draft += ("\n" if draft else "") + tomlkit.dumps(new)
    tomllib.loads(draft)
    return draft.removesuffix("\n") if text and not text.endswith("\n") else draft


def _holds(data: Any, path: Data) -> bool:
    """A table inside an array of tables is left to tomlkit."""
    return not isinstance(data, dict) or all(key in data and _holds(data[key], path[key]) for key in path)


def _new_tables(old: Data, wanted: Data) -> Data:
    new = {}
    for key, value in wanted.items():
        if isinstance(value, dict) and key not in old:
            new[key] = value
        elif (
            isinstance(value, dict) and isinstance(old[key], dict) and (inner := _new_tables(old[key], value))
        ):
            new[key] = inner
    return new


def _update(container: MutableMapping[str, Any], old: Data, wanted: Data) -> None:
    for key in old.keys() - wanted.keys():
        del container[key]
    for key, value in wanted.items():
        if isinstance(value, dict) and isinstance(old.get(key), dict):
            _update(container[key], old[key], value)
        elif key not in old or repr(old[key]) != repr(value):
            container[key] = value
