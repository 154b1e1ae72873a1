"""The user's one config file. A change applies at the next use, with no restart."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import tomli
from pydantic import ValidationError

from handoff_review.files import write_atomically
from handoff_review.refusal import Code, Refusal
from handoff_review.settings import Settings, setting_keys
from handoff_review.text.i18n import _
from handoff_review.text.nearest import nearest

# The reviewer comes first, since `set` adds a key at the end of its table.
_EXAMPLE = """\
# {introduction}

# [reviewers.second]
# agent = "codex"
# instructions = "Look hardest at the SQL."

[review]
# reviewers = ["claude", "codex"]
# base_reviewers = ["claude"]
# start_on = "turn"
# max_rounds = 5

[journal]
# summarizer = "claude:haiku"
# inject_entries = 5
"""


class BrokenConfig(Refusal):
    def __init__(self, path: Path, cause: str, line: int = 1, next_step: str = "") -> None:
        next_step = next_step or _("Correct the config file and try again.")
        super().__init__(Code.INVALID, f"{path}: {cause}.", next_step)
        self.cause, self.line = cause, line


class ConfigFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = ""
        self._settings = Settings()
        self._noticed = self._state()

    def current(self) -> Settings:
        text = self._read()
        if text != self._text:
            self._settings, self._text = self._parse(text), text
        return self._settings

    def fault(self) -> BrokenConfig | None:
        try:
            self.current()
        except BrokenConfig as broken:
            return broken
        return None

    def has_changed(self) -> bool:
        """Since this was last asked."""
        before, self._noticed = self._noticed, self._state()
        return before != self._noticed

    def _state(self) -> bytes | None:
        try:
            return self.path.read_bytes()
        except OSError:
            return None

    def create_example(self) -> None:
        """Only where there is no file. It changes no setting."""
        if self._state() is None and not self._read():
            introduction = _("Remove a # to use its line. `handoff config` lists every setting.")
            self._write(_EXAMPLE.format(introduction=introduction).encode())

    def set(self, key: str, value: object, check: Callable[[Settings], None] = lambda _new: None) -> Settings:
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
                raise BrokenConfig(self.path, _("`{key}` is not a table", key=part))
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
        check(settings)
        self._write(changed)
        return settings

    def _write(self, data: bytes) -> None:
        try:
            write_atomically(self.path, data)
        except OSError as error:
            raise BrokenConfig(self.path, str(error.strerror)) from None

    def _read(self) -> str:
        try:
            return self.path.read_text(encoding="utf-8-sig")
        except FileNotFoundError:
            return ""
        except UnicodeDecodeError:
            raise BrokenConfig(self.path, _("it isn't saved as UTF-8")) from None
        except OSError as error:
            raise BrokenConfig(self.path, str(error.strerror)) from None

    def _load(self, text: str) -> dict[str, object]:
        try:
            return tomli.loads(text)
        except (ValueError, RecursionError) as error:
            raise BrokenConfig(self.path, str(error), getattr(error, "lineno", 1)) from None

    def _parse(self, text: str, changing: str = "") -> Settings:
        try:
            return Settings.model_validate(self._load(text))
        except ValidationError as error:
            fault = error.errors()[0]
        parts = [part for part in fault["loc"] if isinstance(part, str)]
        key, cause = ".".join(parts), fault["msg"].removeprefix("Value error, ").partition(", unable to")[0]
        line = _line_of(parts, text)
        place = _("line {line}, `{key}`", line=line, key=key)
        if fault["type"] == "extra_forbidden":
            raise BrokenConfig(self.path, f"{place}: {_('there is no such setting')}", line, _instead_of(key))
        if f"{changing}.".startswith(f"{key}."):
            raise _bad_change(key, cause)
        raise BrokenConfig(self.path, f"{place}: {cause}", line)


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
