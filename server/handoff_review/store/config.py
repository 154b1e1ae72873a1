"""The user's one config file. A change applies at the next use, with no restart."""

import re
import tomllib
from pathlib import Path

from pydantic import ValidationError

from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.settings import Settings
from handoff_review.core.words import _
from handoff_review.files import write_atomically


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
        table = document
        for depth, part in enumerate(tables, 1):
            table = table.setdefault(part, tomlkit.table(is_super_table=depth < len(tables)))
            if not isinstance(table, dict):
                raise self._refusal(_("`{key}` is not a table", key=part))
        if value is None:
            table.pop(name, None)
        else:
            table[name] = value
        changed = tomlkit.dumps(document)
        settings = self._parse(changed)
        try:
            write_atomically(self.path, changed.encode())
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
            return tomllib.loads(text)
        except tomllib.TOMLDecodeError as error:
            raise self._refusal(str(error)) from None

    def _parse(self, text: str) -> Settings:
        try:
            return Settings.model_validate(self._load(text))
        except ValidationError as error:
            fault = error.errors()[0]
            key = [part for part in fault["loc"] if isinstance(part, str)]
            cause = _("there is no such setting") if fault["type"] == "extra_forbidden" else fault["msg"]
            place = _("line {line}, `{key}`", line=_line_of(key, text), key=".".join(key))
            raise self._refusal(f"{place}: {cause}") from None

    def _refusal(self, cause: str) -> Refusal:
        return Refusal(Code.INVALID, f"{self.path}: {cause}", _("Correct the config file and try again."))


def _line_of(key: list[str], text: str) -> int:
    """tomllib keeps no positions, so find each part of the key in turn."""
    position = 0
    for part in key:
        name = re.compile(rf"""^[^#\n]*?(?<![\w-]){re.escape(part)}["']?[ \t]*[=.\]]""", re.MULTILINE)
        if found := name.search(text, position):
            position = found.start()
    return text.count("\n", 0, position) + 1
