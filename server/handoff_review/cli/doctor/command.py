"""`handoff doctor`: test each connection, and say how to fix a broken one."""

import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict

from handoff_review.cli import console, syntaxes
from handoff_review.cli.doctor import core_checks, live_review, target_checks
from handoff_review.cli.doctor.result import CheckResult, Level
from handoff_review.cli.targets import SetupTarget, attempt, for_each, load_targets
from handoff_review.text.i18n import _, ngettext

SYNTAX = syntaxes.DOCTOR
_MARKS = {"ok": ("  ✓ ", "green"), "note": ("  ! ", "yellow"), "fault": ("  ✗ ", "bold red")}


def run(names: Sequence[str] = (), *, live: bool = False, yes: bool = False, as_json: bool) -> int:
    every = load_targets(names)
    if live:
        live_review.require_consent_possible(yes=yes, as_json=as_json)
    targets = [target for target in every if names or target.program]
    found: list[tuple[str, CheckResult]] = []

    def report(name: str, title: str, lines: list[CheckResult]) -> None:
        found.extend((name, line) for line in lines)
        if lines and not as_json:
            _show(title, lines)

    core, facts = core_checks.check()
    report("handoff", "Handoff Review", core)
    checked = for_each(targets, lambda target: target_checks.check(target, facts, bool(names)))
    for target, lines in zip(targets, checked, strict=True):
        report(target.name, target.title, lines)
    reviewers = _reviewers(every, facts) if facts else []
    lines, untried = core_checks.check_reviewers(reviewers) if reviewers else ([], [])
    report("handoff", _("Reviewers"), lines)
    if live and facts:
        installed = [target.name for target in targets if target.agent and (names or target.program)]
        if not (wanted := installed if names else reviewers or installed):
            report("live", _("A real review"), [live_review.no_reviewer()])
        for name in wanted:
            if yes or live_review.is_wanted(name):
                report(f"live:{name}", _("A real review by {name}", name=name), live_review.check(name))
                untried = [each for each in untried if each != name]
    levels = Counter(line.level for _name, line in found)
    if as_json:
        checks = [{"target": name, "ok": line.level != "fault", **asdict(line)} for name, line in found]
        print(json.dumps({"ok": not levels["fault"], "checks": checks}))
    else:
        _conclude(levels, targets, [target.title for target in every if target not in targets], untried)
    return 1 if levels["fault"] else 0


def _reviewers(targets: list[SetupTarget], facts: core_checks.HubHealthJson) -> list[str]:
    """Those in the config, and the agents that are in use, since each reviews its own work by default."""

    def is_used(target: SetupTarget) -> bool:
        is_connected = attempt(lambda: bool(target.program and target.installer.plan_removal(target.site)))
        return is_connected is True or bool(facts["agents"][target.name]["in_use"])

    used = [target.name for target in targets if target.agent and is_used(target)]
    return list(dict.fromkeys([*core_checks.chosen_reviewers(), *used]))


def _show(title: str, lines: list[CheckResult]) -> None:
    paint = console.painter()
    console.say(paint(title, "bold"))
    for line in lines:
        found = paint.item(_MARKS[line.level], text=console.shorten_home(f"{line.subject}: {line.detail}"))
        fix = paint.prose(console.shorten_home(line.fix), "cyan", indent=4) if line.level != "ok" else []
        console.say(*found, *fix)
    console.say("")


def _conclude(
    levels: Counter[Level], checked: list[SetupTarget], absent: list[str], untried: list[str]
) -> None:
    paint = console.painter()
    if absent:
        console.say(*paint.prose(_("Not on PATH: {titles}.", titles=", ".join(absent)), "dim"))
    if absent and not any(target.agent for target in checked):
        advice = _(
            "With no agent, only `handoff review --base REF` works. Install one, then run `handoff setup`."
        )
        console.say(*paint.prose(advice, "yellow"))
    if untried:
        advice = _("Only `handoff doctor --live` can try the login of {names}.", names=", ".join(untried))
        console.say(*paint.prose(advice, "yellow"))
    if faults := levels["fault"]:
        console.say(paint(ngettext("{n} thing to mend.", "{n} things to mend.", faults), "bold red"))
    elif notes := levels["note"]:
        ending = ngettext(
            "{n} thing to look at, marked with !.", "{n} things to look at, marked with !.", notes
        )
        console.say(paint(ending, "yellow"))
    elif not untried:
        console.say(paint(_("Nothing is broken."), "green"))
