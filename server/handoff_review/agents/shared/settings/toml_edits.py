"""Rewrite only the parts of a TOML text whose values changed.

tomlkit attaches a comment above a table's header to the previous table, and so would move or lose it. Whole
tables are therefore added and removed as text, and tomlkit does the rest.
"""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from typing import Any

import tomli
import tomlkit

Data = dict[str, Any]

_BEFORE_HEADER = re.compile(r"^(?=[ \t]*\[)", re.MULTILINE)
_LINE = re.compile(r".*\n")
_REMARK = re.compile(r"""(?:[^"'#]|"(?:[^"\\]|\\.)*"|'[^']*')*+(#.*\n)""")
_BLANK_LINE_AT_END = re.compile(r"^\r?\n\Z", re.MULTILINE)


def rewrite(text: str, wanted: Data) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    draft = text
    with suppress(tomli.TOMLDecodeError):  # an inline table can't be extended by a later header
        draft = _with_whole_tables(text, wanted, newline)
    document = tomlkit.parse(draft)
    _update(document, tomli.loads(draft), wanted)
    draft = tomlkit.dumps(document)
    only_crlf = 0 < text.count("\r\n") == text.count("\n")
    return re.sub(r"\r?\n", newline, draft) if only_crlf else draft


def _with_whole_tables(text: str, wanted: Data, newline: str) -> str:
    unended = bool(text) and not text.endswith("\n")
    draft = ""
    for table in _tables(text + newline * unended):
        header = table.partition("\n")[0].strip()
        if header.startswith("[") and not _holds(wanted, tomli.loads(header)):
            draft = _BLANK_LINE_AT_END.sub("", draft) + _without_settings(table)
        else:
            draft += table
    if new := _new_tables(tomli.loads(draft), wanted):
        draft += (newline if draft else "") + tomlkit.dumps(new).replace("\n", newline)
    tomli.loads(draft)
    return draft.removesuffix("\n").removesuffix("\r") if unended else draft


def _tables(text: str) -> Iterator[str]:
    """Split at table headers. Parsing each part rules out look-alikes inside a string or an array."""
    table = ""
    for part in _BEFORE_HEADER.split(text):
        table += part
        with suppress(tomli.TOMLDecodeError):
            tomli.loads(table)
            yield table
            table = ""


def _without_settings(table: str) -> str:
    """What remains of a removed table: its comments, and the blank lines after its last setting."""
    kept, blanks, setting = "", "", ""
    for line in _LINE.findall(table):
        if not setting and line.lstrip()[:1] in ("", "#"):
            kept, blanks = (kept + blanks + line, "") if line.strip() else (kept, blanks + line)
            continue
        setting, blanks = setting + line, ""
        with suppress(tomli.TOMLDecodeError):
            tomli.loads(setting)
            kept += remark[1] if (remark := _REMARK.match(line)) else ""
            setting = ""
    return kept + blanks


def _holds(data: Any, path: Data) -> bool:
    """Whether `data` has the table that `path` names. Arrays of tables are left to tomlkit."""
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
