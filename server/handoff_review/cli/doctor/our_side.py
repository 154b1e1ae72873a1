"""What every review needs: the hub, its folder, the config, git and a sandbox."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from handoff_review import __version__, places, wire
from handoff_review.agents import registry
from handoff_review.agents.interface import Check
from handoff_review.cli import launcher
from handoff_review.cli.doctor.result import PATIENCE_SECONDS, Line, from_check, from_refusal, version_of
from handoff_review.cli.targets import not_on_path
from handoff_review.refusal import Refusal
from handoff_review.relay.channel import Channel, NoHub
from handoff_review.reviews.model.review import CHECKS
from handoff_review.sandbox.policy import NoSandbox, find_sandbox
from handoff_review.sandbox.programs import find_program
from handoff_review.settings import Settings
from handoff_review.store.config import ConfigFile
from handoff_review.store.database import find_damage
from handoff_review.store.schema import STORE_NAME
from handoff_review.text.i18n import _

Facts = dict[str, Any]  # app.health.Facts as JSON; empty when the hub didn't answer

_LITTLE_ROOM = 100 << 20


def check() -> tuple[list[Line], Facts]:
    """Call it before any thread starts, since it may fork to start the hub."""
    store = list(_store())  # first, because a hub that is asked sets a damaged one aside
    hub, facts = _ask_hub()
    # A workspace that is scanned instead of watched is slower, not wrong.
    workspaces = [from_check(Check(**each), otherwise="note") for each in facts.get("workspaces", ())]
    return [hub, *_disk(), *store, *_config(), *_launcher(), _git(), _sandbox(), *workspaces], facts


def _ask_hub() -> tuple[Line, Facts]:
    subject = _("hub")
    try:
        facts = json.loads(_hub_output())
    except NoHub as fault:
        return Line("fault", subject, str(fault), fault.next_step), {}
    except TimeoutError:
        return Line("fault", subject, _("It isn't answering."), _("Run `handoff hub stop`.")), {}
    if error := facts.get("error"):
        return Line("fault", subject, error["message"], error["next"]), {}
    detail = _("Version {version} runs as process {pid}.", version=facts["version"], pid=facts["pid"])
    if facts["version"] != __version__:
        fix = _("Run `handoff hub stop` to change to {version}.", version=__version__)
        return Line("note", subject, detail, fix), facts
    return Line("ok", subject, detail), facts


def _hub_output() -> bytes:
    channel, output = Channel.open("cli", ["doctor", "facts", "--json"], wait=PATIENCE_SECONDS / 2), b""
    with closing(channel.socket):
        channel.socket.settimeout(PATIENCE_SECONDS)
        while True:
            for kind, data in channel.receive():
                if kind == wire.EXIT:
                    return output
                output += data if kind == wire.STDOUT else b""


def _disk() -> Iterator[Line]:
    folder = Path(places.state_folder())
    if not folder.is_dir():
        return
    used = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # the hub is at work in there
            used += path.lstat().st_size
        if path.name.rpartition(".damaged-")[2].isdecimal():
            detail = _("A damaged store was set aside as {path}", path=path)
            yield Line("note", _("store"), detail, _("Salvage it with sqlite3's `.recover`, or delete it."))
    free = shutil.disk_usage(folder).free
    detail = _("{used} used and {free} free in {path}", used=decimal(used), free=decimal(free), path=folder)
    if free < _LITTLE_ROOM:
        yield Line("fault", _("disk"), detail, _("Free some disk space."))
    else:
        yield Line("ok", _("disk"), detail)


def _store() -> Iterator[Line]:
    path = Path(places.state_folder(), STORE_NAME)
    if path.exists() and (cause := find_damage(path)):
        fix = _("The hub sets it aside in a few seconds, and keeps what it can read.")
        yield Line("fault", _("store"), _("{path} is damaged: {cause}", path=path, cause=cause), fix)


def _config() -> Iterator[Line]:
    config = ConfigFile(Path(places.config_file()))
    try:
        settings = config.current()
    except Refusal as refusal:
        yield from_refusal(_("config"), refusal)
        return
    yield Line(
        "ok", _("config"), str(config.path) if config.path.exists() else _("None, so the defaults hold.")
    )
    review = settings.review
    for choice in dict.fromkeys([*review.reviewers, *review.base_reviewers, settings.journal.summarizer]):
        if choice not in ("", CHECKS):
            yield _reviewer(choice, settings)


def _reviewer(choice: str, settings: Settings) -> Line:
    from handoff_review.sessions.reviewer_launcher import spec_named

    subject = _("reviewer {name}", name=choice)
    try:
        spec = spec_named(choice, settings)
    except Refusal as refusal:
        return from_refusal(subject, refusal)
    program = registry.load(spec.agent).program if spec.agent else os.path.expanduser(spec.acp[0])
    if found := find_program(program, os.environ):
        return Line("ok", subject, found)
    fix = _("Install it, or change the config.")
    return Line("fault", subject, not_on_path(program), fix)


def _launcher() -> Iterator[Line]:
    if os.path.exists(places.launcher()) and launcher.plan_install():
        detail = _("Agents run another install of Handoff Review, or one that has moved.")
        yield Line("note", _("launcher"), detail, _("Run `handoff setup` to point them at this one."))


def _git() -> Line:
    if version := version_of("git"):
        return Line("ok", "git", version)
    return Line("fault", "git", not_on_path("git"), _("Install git."))


def _sandbox() -> Line:
    """A note only: an agent whose tools we can limit still reviews without it."""
    try:
        name = find_sandbox(os.environ).name
    except NoSandbox as refusal:
        return from_refusal(_("sandbox"), refusal, "note")
    return Line("ok", _("sandbox"), _("{name} stopped a write outside its folder.", name=name))
