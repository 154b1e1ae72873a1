"""The user's one config file. A change applies at the next use, with no restart."""

import re
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError

from handoff_review.files import write_atomically
from handoff_review.refusal import Code, Refusal
from handoff_review.settings import Settings, setting_keys
from handoff_review.text.i18n import _
from handoff_review.text.nearest import nearest


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = ""
        self._settings = Settings()

    def current(self) -> Settings:
        text = self._read()
        if text != self._text:
            self._settings, self._text = self._parse(text), text
        return self._settings

    def set(self, key: str, value: object) -> Settings:
        """Change one dotted key, or remove it with None, keeping the user's comments and order."""
        import tomlkit

        text = self._read()
        self._load(text)
        document = tomlkit.parse(text)
        *tables, name = key.split(".")
        table: Any = document
        for depth, part in enumerate(tables, 1):
            inline = isinstance(table, tomlkit.items.InlineTable)
            fresh = tomlkit.inline_table() if inline else tomlkit.table(is_super_table=depth < len(tables))
            table = table.setdefault(part, fresh)
            if not isinstance(table, dict):
                raise self._refusal(_("`{key}` is not a table", key=part))
        if name not in table and key not in setting_keys(tables[-1] if tables else ""):
            raise Refusal(Code.INVALID, _("There is no setting {key}.", key=key), _instead_of(key))
        try:
            if value is None:
                table.pop(name, None)
            else:
                table[name] = value
            changed = tomlkit.dumps(document).encode()
        except ValueError:
            raise _bad_change(key, _("TOML can't hold it")) from None
        settings = self._parse(changed.decode(), changing=key)
        try:
            write_atomically(self.path, changed)
        except OSError as error:
            raise self._refusal(str(error.strerror)) from None
        return settings

    def _read(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            raise self._refusal(_("it isn't saved as UTF-8")) from None
        except OSError as error:
            raise self._refusal(str(error.strerror)) from None

    def _load(self, text: str) -> dict[str, object]:
        try:
            return tomli.loads(text)
        except (ValueError, RecursionError) as error:
            raise self._refusal(str(error)) from None

    def _parse(self, text: str, changing: str = "") -> Settings:
        try:
            return Settings.model_validate(self._load(text))
        except ValidationError as error:
            fault = error.errors()[0]
        parts = [part for part in fault["loc"] if isinstance(part, str)]
        key, cause = ".".join(parts), fault["msg"].removeprefix("Value error, ")
        place = _("line {line}, `{key}`", line=_line_of(parts, text), key=key)
        if fault["type"] == "extra_forbidden":
            raise self._refusal(f"{place}: {_('there is no such setting')}", _instead_of(key))
        if f"{changing}.".startswith(f"{key}."):
            raise _bad_change(key, cause)
        raise self._refusal(f"{place}: {cause}")

    def _refusal(self, cause: str, next_step: str = "") -> Refusal:
        next_step = next_step or _("Correct the config file and try again.")
        return Refusal(Code.INVALID, f"{self.path}: {cause}", next_step)


def _bad_change(key: str, cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _("That won't do for {key}: {cause}.", key=key, cause=cause),
        _("Nothing was changed. `handoff config` shows the settings."),
    )


def _instead_of(key: str) -> str:
    table, _dot, name = key.rpartition(".")
    keys = setting_keys(table.removeprefix("reviewers.") if table.startswith("reviewers.") else "NAME")
    near = next((each for each in keys if each.endswith(f".{name}")), None) or nearest(key, keys, cutoff=0.6)
    return _("Did you mean {key}?", key=near) if near else _("`handoff config` shows the settings.")


def _line_of(key: list[str], text: str) -> int:
    """tomli keeps no positions, so find each part of the key in turn."""
    position = 0
    for part in key:
        name = re.compile(rf"""^[^#\n]*?(?<![\w-]){re.escape(part)}["']?[ \t]*[=.\]]""", re.MULTILINE)
        if found := name.search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
