"""Reading and changing the config file from a terminal or an editor's settings."""

import json
from functools import reduce
from typing import Annotated, Any

import tomli
from pydantic import Field

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command, FromText, RawArguments, always, drawn_by
from handoff_review.commands.front_ends import EditorUI
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_, _
from handoff_review.views.elements import Place, Prompt
from handoff_review.views.terminal.paint import Painter


class Configuration(Result):
    path: str
    settings: dict[str, Any]

    def sentence(self) -> str:
        return _("Settings are in {path}.", path=self.path)


class SettingChanged(Configuration):
    key: str

    def sentence(self) -> str:
        value = reduce(lambda table, name: table.get(name, {}), self.key.split("."), self.settings)
        if value == {}:
            return _("{key} is no longer set.", key=self.key)
        return _("{key} is now {value}.", key=self.key, value=json.dumps(value, ensure_ascii=False))


def _as_toml(text: str) -> object:
    try:
        return tomli.loads(f"value = {text}")["value"]
    except tomli.TOMLDecodeError:
        return text


class ChangeSetting(Arguments):
    key: Annotated[str, Positional("KEY")] = Field(description="such as review.max_rounds")
    value: Annotated[Any, Positional("VALUE"), FromText(_as_toml)] = Field(
        None, description="a TOML value or plain text; leave it out to restore the default"
    )


async def show(app: Application, caller: Caller, arguments: Arguments) -> Configuration:
    config = app.config
    return Configuration(path=str(config.path), settings=config.current().model_dump(exclude_none=True))


async def change(app: Application, caller: Caller, setting: ChangeSetting) -> SettingChanged:
    app.config.set(setting.key, setting.value)
    app.events.publish(Update("config"))
    return SettingChanged(**dict(await show(app, caller, setting)), key=setting.key)


def _draw(paint: Painter, result: Configuration) -> list[str]:
    import tomlkit

    return [paint(f"# {result.path}", "dim"), paint(tomlkit.dumps(result.settings).rstrip())]


async def _ask_for_setting(editor: EditorUI, given: RawArguments) -> None:
    if "key" not in given:
        given["key"] = await editor.ask(
            Prompt(_("Change a setting"), _("Its name, such as review.max_rounds"))
        )
        text = await editor.ask(Prompt(given["key"], _("Its value. Leave it empty for the default.")))
        given["value"] = _as_toml(text) if text else None


ROWS = (
    Command(
        "config.show",
        N_("Show the settings"),
        Arguments,
        show,
        description=N_("Print every setting, and where the config file is."),
        example="config show",
        default=True,
        in_terminal=drawn_by(_draw),
        in_editor=lambda editor, _asked, result: editor.show(Place(result.path)),
    ),
    Command(
        "config.set",
        N_("Change a setting"),
        ChangeSetting,
        change,
        description=N_("Change one setting in the config file. It applies at once, with no restart."),
        example="config set review.max_rounds 5",
        people_only=always,
        prepare_in_editor=_ask_for_setting,
    ),
)
