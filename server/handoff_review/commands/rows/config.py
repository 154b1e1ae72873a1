"""Reading and changing the config file from a terminal or an editor's settings."""

import json
import os
from functools import partial, reduce
from typing import Annotated, Any

import tomli
from pydantic import Field

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command, FromText, RawArguments, always, drawn_by
from handoff_review.commands.front_ends import EditorUI
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import CHECKS
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.runtime.event_bus import Update
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.reviewer_launcher import spec_named
from handoff_review.settings import Settings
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
        value = _value_of(self.key, self.settings)
        if value == {}:
            return _("{key} is no longer set.", key=self.key)
        return _("{key} is now {value}.", key=self.key, value=json.dumps(value, ensure_ascii=False))


def _value_of(key: str, settings: dict[str, Any]) -> Any:
    """An empty table if it isn't set."""
    return reduce(
        lambda table, name: table.get(name, {}) if isinstance(table, dict) else {}, key.split("."), settings
    )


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
    was: Any = None  # what the caller's view of the settings showed before the change


async def show(app: Application, caller: Caller, arguments: Arguments) -> Configuration:
    config = app.config
    return Configuration(path=str(config.path), settings=config.current().model_dump(exclude_none=True))


async def change(app: Application, caller: Caller, setting: ChangeSetting) -> SettingChanged:
    before = Settings() if app.config.fault() else app.config.current()
    write = partial(app.config.set, setting.key, check=partial(_refuse_new_unknown_reviewer, before))
    if setting.was is None:
        write(setting.value)
    else:
        now = _value_of(setting.key, app.config.current().model_dump())
        wanted = _value_of(setting.key, Settings().model_dump()) if setting.value is None else setting.value
        # One window sends back what another has copied from the file, which must stay as it is written.
        if now != wanted:
            write(_on_top_of(now, wanted, setting))
    app.events.publish(Update("config"))
    return SettingChanged(**dict(await show(app, caller, setting)), key=setting.key)


def _on_top_of(now: Any, wanted: Any, setting: ChangeSetting) -> object:
    """The value to write for a view that may be out of date. A list keeps what the file has gained."""
    key, was = setting.key, setting.was
    if now == was:
        return setting.value
    if all(isinstance(each, list) for each in (now, was, wanted)):
        kept = [each for each in now if each in wanted or each not in was]
        return kept + [each for each in wanted if each not in was and each not in now]
    raise Refusal(
        Code.STALE,
        _(
            "The config file has meanwhile set {key} to {value}.",
            key=key,
            value=json.dumps(now, ensure_ascii=False),
        ),
        _("Nothing was changed. Make your change again if you still want it."),
    )


def _unknown_reviewers(settings: Settings) -> dict[str, Refusal]:
    found = {}
    for choice in (*settings.chosen_reviewers(), *settings.reviewers):
        try:
            if choice != CHECKS or settings.journal.summarizer == CHECKS:
                spec_named(choice, settings)
        except Refusal as refusal:
            found[refusal.message] = refusal
    return found


def _refuse_new_unknown_reviewer(before: Settings, after: Settings) -> None:
    """One that the file already had mustn't block other changes."""
    old = _unknown_reviewers(before)
    for message, refusal in _unknown_reviewers(after).items():
        if message not in old:
            raise refusal


async def _open_file(editor: EditorUI, _given: RawArguments) -> None:
    """Before the command runs, so that a broken file opens too, with the refusal beside it."""
    config = editor.app.config
    config.create_example()
    fault = config.fault()
    await editor.show(Place(os.path.realpath(config.path), fault.line if fault else None))


async def _show_nothing_more(_editor: EditorUI, _asked: Arguments, _result: Configuration) -> None:
    pass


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
        prepare_in_editor=_open_file,
        in_editor=_show_nothing_more,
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
