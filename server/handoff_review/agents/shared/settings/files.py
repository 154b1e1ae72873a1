"""Edits to a user's own JSON, JSONC and TOML settings that leave everything else as it was.

A change is a function that alters the settings as plain data. Only the values that it altered are
rewritten, so comments, order and layout survive, and undoing a change restores the file.
"""

import copy
import shutil
import stat
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import tomli

from handoff_review import files
from handoff_review.agents.interface import SetupStep
from handoff_review.agents.shared.settings import jsonc
from handoff_review.refusal import unusable
from handoff_review.text.i18n import _

Data = dict[str, Any]
Change = Callable[[Data], object]

_BOM = "\ufeff"
_AS_WE_MAKE_THEM = stat.S_IFREG | 0o600


def read_settings(path: Path) -> Data:
    """TOML by its suffix, else JSON, which may have comments. A missing or blank file is empty."""
    return _parse(path, read_text(path))


def plan_edit(path: Path, change: Change, description: str) -> list[SetupStep]:
    """No step if the change would alter nothing. The step reads the file afresh."""
    text = read_text(path)
    return [] if _edited(path, text, change) == text else [SetupStep(description, lambda: edit(path, change))]


def edit(path: Path, change: Change) -> None:
    """Apply the change. A file that we may have created is deleted if it ends up empty."""
    old = read_text(path)
    new = _edited(path, old, change)
    if new == old:
        return
    if new.strip() in ("", "{}") and path.lstat().st_mode == _AS_WE_MAKE_THEM:
        path.unlink()
    else:
        write_atomically(path, new)


def plan_file(path: Path, text: str | None, description: str) -> list[SetupStep]:
    """For a file that is wholly ours: make it hold this text, or with None delete it."""
    if text is None:
        return [SetupStep(description, path.unlink)] if path.exists() else []
    return [] if read_text(path) == text else [SetupStep(description, lambda: write_atomically(path, text))]


def plan_folder(folder: Path, contents: Mapping[str, str] | None, description: str) -> list[SetupStep]:
    """Like `plan_file`, for a folder. `contents` is keyed by relative path."""
    if contents is None:
        return [SetupStep(description, lambda: shutil.rmtree(folder))] if folder.exists() else []
    writes = [step for name, text in contents.items() for step in plan_file(folder / name, text, description)]
    return [SetupStep(description, lambda: [step.apply() for step in writes])] if writes else []


def table(data: Data, *keys: str) -> Data:
    """The table at these keys, made where it is missing."""
    for key in keys:
        data = data.setdefault(key, {})
    return data


def discard(data: Data, *keys: str) -> None:
    """Remove the value at these keys, and the tables that this leaves empty."""
    first, *rest = keys
    inner = data.get(first)
    if not rest:
        data.pop(first, None)
    elif inner and isinstance(inner, dict):
        discard(inner, *rest)
        if not inner:
            del data[first]


def write_atomically(path: Path, text: str) -> None:
    try:
        files.write_atomically(path, text.encode())
    except OSError as error:
        raise unusable(path, error.strerror or str(error)) from None


def read_text(path: Path) -> str:
    """A missing file is empty."""
    try:
        return path.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise unusable(path, _("it isn't UTF-8 text")) from None
    except OSError as error:
        raise unusable(path, error.strerror or str(error)) from None


def _parse(path: Path, text: str) -> Data:
    try:
        data = (tomli.loads if path.suffix == ".toml" else jsonc.loads)(text.removeprefix(_BOM))
    except (ValueError, RecursionError) as error:
        raise unusable(path, str(error)) from None
    if not isinstance(data, dict):
        raise unusable(path, _("it doesn't hold a JSON object"))
    return data


def _edited(path: Path, text: str, change: Change) -> str:
    old = _parse(path, text)
    wanted = copy.deepcopy(old)
    try:
        change(wanted)
    except (TypeError, AttributeError):
        raise unusable(path, _("a setting that we need to change has the wrong type")) from None
    if repr(wanted) == repr(old):
        return text
    body = text.removeprefix(_BOM)
    if path.suffix == ".toml":
        from handoff_review.agents.shared.settings.toml_edits import rewrite
    else:
        from handoff_review.agents.shared.settings.jsonc import rewrite
    rewritten = rewrite(body, wanted)
    if _parse(path, rewritten) != wanted:
        raise unusable(path, _("its layout is one that we can't edit safely"))
    return text.removesuffix(body) + rewritten
