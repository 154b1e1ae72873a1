"""`handoff doctor`: test each connection, and say how to fix a broken one."""

import json
from collections.abc import Sequence
from dataclasses import asdict

from handoff_review.cli import console, syntaxes
from handoff_review.cli.doctor import core_checks, target_checks
from handoff_review.cli.doctor.result import CheckResult
from handoff_review.cli.targets import SetupTarget, for_each, load_targets
from handoff_review.text.i18n import _, ngettext

SYNTAX = syntaxes.DOCTOR
_MARKS = {"ok": ("  ✓ ", "green"), "note": ("  ! ", "yellow"), "fault": ("  ✗ ", "bold red")}


def run(names: Sequence[str] = (), *, as_json: bool) -> int:
    every = load_targets(names)
    targets = [target for target in every if names or target.program]
    core, facts = core_checks.check()
    groups = {"handoff": ("Handoff Review", core)}
    if not as_json:
        _show(*groups["handoff"])
    checked = for_each(targets, lambda target: target_checks.check(target, facts, bool(names)))
    groups |= {target.name: (target.title, lines) for target, lines in zip(targets, checked, strict=True)}
    faults = sum(line.level == "fault" for _title, lines in groups.values() for line in lines)
    if as_json:
        checks = [
            {"target": name, "ok": line.level != "fault", **asdict(line)}
            for name, (_title, lines) in groups.items()
            for line in lines
        ]
        print(json.dumps({"ok": not faults, "checks": checks}))
    else:
        for target in targets:
            _show(*groups[target.name])
        _conclude(faults, targets, [target.title for target in every if target not in targets])
    return 1 if faults else 0


def _show(title: str, lines: list[CheckResult]) -> None:
    paint = console.painter()
    console.say(paint(title, "bold"))
    for line in lines:
        found = paint.item(_MARKS[line.level], text=console.shorten_home(f"{line.subject}: {line.detail}"))
        fix = paint.prose(console.shorten_home(line.fix), "cyan", indent=4) if line.level != "ok" else []
        console.say(*found, *fix)
    console.say("")


def _conclude(faults: int, checked: list[SetupTarget], absent: list[str]) -> None:
    paint = console.painter()
    if absent:
        console.say(*paint.prose(_("Not on PATH: {titles}.", titles=", ".join(absent)), "dim"))
    if absent and not any(target.agent for target in checked):
        advice = _(
            "With no agent, only `handoff review --base REF` works. Install one, then run `handoff setup`."
        )
        console.say(*paint.prose(advice, "yellow"))
    if faults:
        console.say(paint(ngettext("{n} thing to mend.", "{n} things to mend.", faults), "bold red"))
    else:
        console.say(paint(_("Nothing is broken."), "green"))
