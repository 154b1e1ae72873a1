"""Checks of the connection to one agent or editor."""

import json
import select
import subprocess
from collections.abc import Iterator

from handoff_review import places
from handoff_review.agents.interface import Agent
from handoff_review.agents.shared.versions import is_newer, too_old, version_of
from handoff_review.cli.doctor.core_checks import HubHealthJson
from handoff_review.cli.doctor.result import (
    TIMEOUT_SECONDS,
    CheckResult,
    from_check,
    from_refusal,
)
from handoff_review.cli.targets import SetupTarget, attempt, not_on_path
from handoff_review.refusal import Refusal
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.terminal.paint import ago


def check(target: SetupTarget, facts: HubHealthJson, named: bool) -> list[CheckResult]:
    if not target.program:
        detail = not_on_path(target.programs[0])
        return [CheckResult("fault", _("program"), detail, _("Install {title}.", title=target.title))]
    lines = [_version(target.agent, target.program)] if target.agent else []
    rest = attempt(lambda: list(_connection(target, facts, named)))
    return lines + ([from_refusal(_("settings"), rest)] if isinstance(rest, Refusal) else rest)


def _version(agent: Agent, program: str) -> CheckResult:
    version = version_of(program)
    if version is None:
        detail = _("`{program} --version` failed.", program=program)
        return CheckResult("fault", _("version"), detail, _("Install {title} again.", title=agent.title))
    if old := too_old(agent, version):
        return from_check(old)
    if not is_newer(version, agent.tested_version):
        return CheckResult("ok", _("version"), version)
    detail = _("{version}; we are tested with {tested}.", version=version, tested=agent.tested_version)
    return CheckResult("note", _("version"), detail, _("If something below fails, try that version."))


def _connection(target: SetupTarget, facts: HubHealthJson, named: bool) -> Iterator[CheckResult]:
    """A target that was never set up is a fault only if the person named it."""
    if not target.installer.plan_removal(target.site):
        fix = _("Run `handoff setup {name}`.", name=target.name)
        yield CheckResult("fault" if named else "note", _("setup"), _("Not connected."), fix)
        return
    if target.agent and facts:
        yield _check_launcher(target.name)
    yield from map(from_check, target.installer.diagnose(target.site))
    if target.agent and facts:
        yield from _activity(target.agent, facts["agents"][target.name])


def _check_launcher(agent: str) -> CheckResult:
    try:
        answered = json.loads(_send_test_event(agent))["id"] == 1
    except (OSError, ValueError):
        answered = False
    if answered:
        return CheckResult("ok", _("launcher"), _("A test event reached the hub through it."))
    detail = _("No event reaches the hub through {path}", path=places.launcher())
    return CheckResult("fault", _("launcher"), detail, _("Run `handoff setup {name}`.", name=agent))


def _send_test_event(agent: str) -> bytes:
    """Uses --stream, because a plain hook prints nothing whether or not it reached the hub."""
    command, pipe = [places.launcher(), "hook", agent, "--stream"], subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(b'{"id": 1, "knock": true}\n')
            return (
                child.stdout.readline() if select.select([child.stdout], [], [], TIMEOUT_SECONDS)[0] else b""
            )
        finally:
            child.kill()


def _activity(agent: Agent, facts: HubHealthJson) -> Iterator[CheckResult]:
    if facts["last_event"]:
        yield CheckResult("ok", _("last event"), ago(facts["last_event"]))
    else:
        fix = _("Start {title} in a project, or restart it if it was running.", title=agent.title)
        yield CheckResult("note", _("last event"), _("None yet."), fix)
    seen, missed = facts["judgements"], facts["unreadable_judgements"]
    detail = ngettext("{n} decision since the hub started.", "{n} decisions since the hub started.", seen)
    if missed:
        detail += " " + _("Near misses, which made no record: {n}.", n=missed)
        fix = _("Its format may have changed; we are tested with {tested}.", tested=agent.tested_version)
        yield CheckResult("note", _("auto-review"), detail, fix)
    elif seen:
        yield CheckResult("ok", _("auto-review"), detail)
