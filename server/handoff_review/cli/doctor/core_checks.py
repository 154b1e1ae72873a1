"""Checks of what every review needs: the hub, its folder, the config, git and a sandbox."""

import json
import os
import shutil
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from rich.filesize import decimal

from handoff_review import __version__, places, wire
from handoff_review.agents.interface import Check
from handoff_review.agents.shared import unknown_shapes
from handoff_review.agents.shared.versions import version_of
from handoff_review.cli.doctor.result import (
    TIMEOUT_SECONDS,
    CheckResult,
    from_check,
    from_refusal,
)
from handoff_review.cli.setup import launcher
from handoff_review.cli.targets import not_on_path
from handoff_review.refusal import Refusal
from handoff_review.relay.channel import Channel, NoHub
from handoff_review.reviews.model.review import CHECKS
from handoff_review.sandbox.policy import NoSandbox, find_sandbox
from handoff_review.store.config import ConfigFile
from handoff_review.store.database import find_damage
from handoff_review.store.schema import STORE_NAME
from handoff_review.text.i18n import _
from handoff_review.views.terminal.paint import ago

HubHealthJson = dict[str, Any]  # see commands/rows/health.py; empty when the hub didn't answer

_MIN_FREE_BYTES = 100 << 20
_REVIEWERS_SECONDS = 150


def check() -> tuple[list[CheckResult], HubHealthJson]:
    """Call it before any thread starts, since it may fork to start the hub."""
    store = list(_store())  # First, because asking the hub makes it move a damaged store aside.
    hub, facts = _ask_hub()
    # A workspace that is scanned instead of watched is slower, not wrong.
    workspaces = [from_check(Check(**each), otherwise="note") for each in facts.get("workspaces", ())]
    ours = [hub, *_disk(), *store, *_config(), *_launcher(), _git()]
    return [*ours, *_sandbox(facts), *workspaces, *_unknown_shapes()], facts


def _ask_hub() -> tuple[CheckResult, HubHealthJson]:
    subject = _("hub")
    try:
        facts = _hub_answer(["doctor", "facts", "--json"], TIMEOUT_SECONDS)
    except NoHub as fault:
        return CheckResult("fault", subject, str(fault), fault.next_step), {}
    except TimeoutError:
        return CheckResult("fault", subject, _("It isn't answering."), _("Run `handoff hub stop`.")), {}
    if error := facts.get("error"):
        return CheckResult("fault", subject, error["message"], error["next"]), {}
    detail = _("Version {version} runs as process {pid}.", version=facts["version"], pid=facts["pid"])
    if facts["version"] != __version__:
        fix = _("Run `handoff hub stop` to change to {version}.", version=__version__)
        return CheckResult("note", subject, detail, fix), facts
    return CheckResult("ok", subject, detail), facts


def _hub_answer(words: list[str], seconds: float) -> HubHealthJson:
    channel, output = Channel.open("cli", words, wait=TIMEOUT_SECONDS / 2), b""
    with closing(channel.socket):
        channel.socket.settimeout(seconds)
        while True:
            for kind, data in channel.receive():
                if kind == wire.EXIT:
                    return dict(json.loads(output))
                output += data if kind == wire.STDOUT else b""


def _disk() -> Iterator[CheckResult]:
    folder = Path(places.state_folder())
    if not folder.is_dir():
        return
    used = 0
    for path in folder.rglob("*"):
        with suppress(OSError):  # The hub may delete a file meanwhile.
            used += path.lstat().st_size
        if path.name.rpartition(".damaged-")[2].isdecimal():
            detail = _("A damaged store was set aside as {path}", path=path)
            yield CheckResult(
                "note", _("store"), detail, _("Salvage it with sqlite3's `.recover`, or delete it.")
            )
    free = shutil.disk_usage(folder).free
    detail = _("{used} used and {free} free in {path}", used=decimal(used), free=decimal(free), path=folder)
    if free < _MIN_FREE_BYTES:
        yield CheckResult("fault", _("disk"), detail, _("Free some disk space."))
    else:
        yield CheckResult("ok", _("disk"), detail)


def _store() -> Iterator[CheckResult]:
    path = Path(places.state_folder(), STORE_NAME)
    if path.exists() and (cause := find_damage(path)):
        fix = _("The hub sets it aside in a few seconds, and keeps what it can read.")
        yield CheckResult("fault", _("store"), _("{path} is damaged: {cause}", path=path, cause=cause), fix)


def _config() -> Iterator[CheckResult]:
    config = ConfigFile(Path(places.config_file()))
    try:
        config.current()
    except Refusal as refusal:
        yield from_refusal(_("config"), refusal)
        return
    yield CheckResult(
        "ok", _("config"), str(config.path) if config.path.exists() else _("None, so the defaults hold.")
    )


def chosen_reviewers() -> list[str]:
    """A broken config is reported by itself."""
    with suppress(Refusal):
        return [
            each
            for each in ConfigFile(Path(places.config_file())).current().chosen_reviewers()
            if each != CHECKS
        ]
    return []


def check_reviewers(choices: Sequence[str]) -> tuple[list[CheckResult], list[str]]:
    """With those whose login only a prompt can try. The hub starts them, since it knows authors' logins."""
    try:
        answer = _hub_answer(["doctor", "reviewers", "--json", "--", *choices], _REVIEWERS_SECONDS)
    except (NoHub, TimeoutError):
        return [CheckResult("fault", _("hub"), _("It isn't answering."), _("Run `handoff hub stop`."))], []
    if error := answer.get("error"):
        return [CheckResult("fault", _("reviewers"), error["message"], error["next"])], []
    lines = [from_check(Check(**each)) for each in answer["checks"]]
    lines += [from_check(Check(**each), otherwise="note") for each in answer["refused"]]
    return lines, answer["untried_logins"]


def _launcher() -> Iterator[CheckResult]:
    if os.path.exists(places.launcher()) and launcher.plan_install():
        detail = _("Agents run another install of Handoff Review, or one that has moved.")
        yield CheckResult("note", _("launcher"), detail, _("Run `handoff setup` to point them at this one."))


def _git() -> CheckResult:
    if version := version_of("git"):
        return CheckResult("ok", "git", version)
    return CheckResult("fault", "git", not_on_path("git"), _("Install git."))


def _sandbox(facts: HubHealthJson) -> Iterator[CheckResult]:
    """A missing sandbox is only a note: an agent whose tools can be restricted reviews without one."""
    try:
        name = find_sandbox(os.environ).name
    except NoSandbox as refusal:
        detail = f"{refusal.message} {_('Without one, the lab runs no command, proof or test.')}"
        yield CheckResult("note", _("sandbox"), detail, refusal.next_step)
        return
    yield CheckResult("ok", _("sandbox"), _("{name} stopped a write outside its folder.", name=name))
    if lab := facts.get("lab"):
        yield from_check(Check(**lab), otherwise="note")


def _unknown_shapes() -> Iterator[CheckResult]:
    sources = {
        "event": _("an event"),
        "reply": _("a reviewer's message"),
        "transcript": _("a transcript's row"),
    }
    seen = unknown_shapes.saved()
    for agent in sorted({shape.agent for shape in seen}):
        own = {shape: sightings for shape, sightings in seen.items() if shape.agent == agent}
        kinds = [f"{each.times} × {shape.name or sources[shape.source]}" for shape, each in own.items()]
        detail = _(
            "{agent} sent what we can't read, last {when}: {kinds}.",
            agent=agent,
            when=ago(max(each.last for each in own.values())),
            kinds=", ".join(kinds),
        )
        fix = _("Its format may have changed. Update Handoff Review, or use the agent's tested version.")
        yield CheckResult("note", _("unknown shapes"), detail, fix)
