"""`handoff doctor`: try each link for real, and say how to mend a broken one."""

import json
from dataclasses import asdict

from handoff_review.cli import console, local_options
from handoff_review.cli.doctor import our_side, their_side
from handoff_review.cli.doctor.result import Line
from handoff_review.cli.targets import for_each, load_targets, target_names
from handoff_review.core.words import _, ngettext

_MARKS = {"ok": ("✓", "green"), "note": ("!", "yellow"), "fault": ("✗", "bold red")}


def run(arguments: list[str]) -> int:
    asked = local_options.doctor(target_names()).parse_intermixed_args(arguments)
    every = load_targets(asked.names)
    targets = [target for target in every if asked.names or target.program]
    hub, facts = our_side.ask_hub()  # before any thread, since it may fork to start the hub
    groups = {"handoff": ("Handoff Review", our_side.check(hub, facts))}
    if not asked.json:
        _show(*groups["handoff"])
    checked = for_each(targets, lambda target: their_side.check(target, facts, bool(asked.names)))
    groups |= {target.name: (target.title, lines) for target, lines in zip(targets, checked, strict=True)}
    faults = sum(line.level == "fault" for _title, lines in groups.values() for line in lines)
    if asked.json:
        checks = [
            {"target": name, "ok": line.level != "fault", **asdict(line)}
            for name, (_title, lines) in groups.items()
            for line in lines
        ]
        print(json.dumps({"ok": not faults, "checks": checks}))
    else:
        for target in targets:
            _show(*groups[target.name])
        _conclude(faults, [target.title for target in every if target not in targets])
    return 1 if faults else 0


def _show(title: str, lines: list[Line]) -> None:
    paint = console.painter()
    console.say(paint(title, "bold"))
    for line in lines:
        first, *rest = paint.prose(console.at_home(f"{line.subject}: {line.detail}"), indent=4)
        fix = paint.prose(console.at_home(line.fix), "cyan", indent=4) if line.level != "ok" else []
        console.say(f"  {paint(*_MARKS[line.level])} {first[4:]}", *rest, *fix)
    console.say("")


def _conclude(faults: int, absent: list[str]) -> None:
    paint = console.painter()
    if absent:
        console.say(*paint.prose(_("Not on PATH: {titles}.", titles=", ".join(absent)), "dim"))
    if faults:
        console.say(paint(ngettext("{n} thing to mend.", "{n} things to mend.", faults), "bold red"))
    else:
        console.say(paint(_("Nothing is broken."), "green"))
