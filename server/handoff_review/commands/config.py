"""Reading and changing the config file from a terminal or an editor's settings."""

import json
from functools import reduce
from typing import Annotated, Any

import tomli
from pydantic import Field

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command, always
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_, _


class Configuration(Result):
    path: str
    settings: dict[str, Any]

    def sentence(self) -> str:
        return _("Settings are in {path}.", path=self.path)


class Changed(Configuration):
    key: str

    def sentence(self) -> str:
        value = reduce(lambda table, name: table.get(name, {}), self.key.split("."), self.settings)
        if value == {}:
            return _("{key} is no longer set.", key=self.key)
        return _("{key} is now {value}.", key=self.key, value=json.dumps(value, ensure_ascii=False))


class Setting(Arguments):
    key: Annotated[str, Positional("KEY")] = Field(description="such as review.max_rounds")
    value: Annotated[Any, Positional("VALUE")] = Field(
        None, description="a TOML value or plain text; leave it out to restore the default"
    )


async def show(app: Application, caller: Caller, arguments: Arguments) -> Configuration:
    config = app.config
    return Configuration(path=str(config.path), settings=config.current().model_dump(exclude_none=True))


async def change(app: Application, caller: Caller, setting: Setting) -> Changed:
    typed = caller.via == "cli" and setting.value is not None
    app.config.set(setting.key, as_toml(setting.value) if typed else setting.value)
    app.events.publish(Update("config"))
    return Changed(**dict(await show(app, caller, setting)), key=setting.key)


def as_toml(text: str) -> object:
    try:
        return tomli.loads(f"value = {text}")["value"]
    except tomli.TOMLDecodeError:
        return text


ROWS: tuple[Command[Any], ...] = (
    Command("config.show", N_("Show the settings"), Arguments, show, default=True),
    Command("config.set", N_("Change a setting"), Setting, change, people_only=always),
)
