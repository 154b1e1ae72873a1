"""The links between us and one agent or editor."""

import json
import select
import subprocess
from collections.abc import Iterator

from handoff_review import places
from handoff_review.agents.interface import Agent
from handoff_review.cli.doctor.our_side import Facts
from handoff_review.cli.doctor.result import PATIENCE_SECONDS, Line, from_check, from_refusal, version_of
from handoff_review.cli.targets import Target, attempt, not_on_path
from handoff_review.refusal import Refusal
from handoff_review.text.i18n import _, ngettext
from handoff_review.views.terminal.paint import ago


def check(target: Target, facts: Facts, named: bool) -> list[Line]:
    if not target.program:
        detail = not_on_path(target.programs[0])
        return [Line("fault", _("program"), detail, _("Install {title}.", title=target.title))]
    lines = [_version(target.agent, target.program)] if target.agent else []
    rest = attempt(lambda: list(_connection(target, facts, named)))
    return lines + ([from_refusal(_("settings"), rest)] if isinstance(rest, Refusal) else rest)


def _version(agent: Agent, program: str) -> Line:
    version = version_of(program)
    if version is None:
        detail = _("`{program} --version` failed.", program=program)
        return Line("fault", _("version"), detail, _("Install {title} again.", title=agent.title))
    if version == agent.tested_version:
        return Line("ok", _("version"), version)
    detail = _("{version}; we are tested with {tested}.", version=version, tested=agent.tested_version)
    return Line("note", _("version"), detail, _("If something below fails, try that version."))


def _connection(target: Target, facts: Facts, named: bool) -> Iterator[Line]:
    """One that the person never connected is their choice, and no fault."""
    if not target.installer.plan_removal(target.site):
        fix = _("Run `handoff setup {name}`.", name=target.name)
        yield Line("fault" if named else "note", _("setup"), _("Not connected."), fix)
        return
    if target.agent and facts:
        yield _hook_door(target.name)
    yield from map(from_check, target.installer.diagnose(target.site))
    if target.agent and facts:
        yield from _activity(target.agent, facts["agents"][target.name])


def _hook_door(agent: str) -> Line:
    try:
        answered = json.loads(_knock(agent))["id"] == 1
    except (OSError, ValueError):
        answered = False
    if answered:
        return Line("ok", _("launcher"), _("A test event reached the hub through it."))
    detail = _("No event reaches the hub through {path}", path=places.launcher())
    return Line("fault", _("launcher"), detail, _("Run `handoff setup {name}`.", name=agent))


def _knock(agent: str) -> bytes:
    """The long connection, because a plain hook says nothing whether or not it got through."""
    command, pipe = [places.launcher(), "hook", agent, "--stream"], subprocess.PIPE
    with subprocess.Popen(command, bufsize=0, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL) as child:
        assert child.stdin
        assert child.stdout
        try:
            child.stdin.write(b'{"id": 1, "knock": true}\n')
            return (
                child.stdout.readline() if select.select([child.stdout], [], [], PATIENCE_SECONDS)[0] else b""
            )
        finally:
            child.kill()


def _activity(agent: Agent, facts: Facts) -> Iterator[Line]:
    if facts["last_event"]:
        yield Line("ok", _("last event"), ago(facts["last_event"]))
    else:
        fix = _("Start {title} in a project, or restart it if it was running.", title=agent.title)
        yield Line("note", _("last event"), _("None yet."), fix)
    seen, missed = facts["judgements"], facts["unreadable_judgements"]
    detail = ngettext("{n} decision since the hub started.", "{n} decisions since the hub started.", seen)
    if missed:
        detail += " " + _("Near misses, which made no record: {n}.", n=missed)
        fix = _("Its format may have changed; we are tested with {tested}.", tested=agent.tested_version)
        yield Line("note", _("auto-review"), detail, fix)
    elif seen:
        yield Line("ok", _("auto-review"), detail)
