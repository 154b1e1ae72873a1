"""`handoff setup`: plan what each agent and editor needs, show it, then do it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, field

from handoff_review.agents.interface import SetupStep
from handoff_review.agents.shared.versions import too_old, version_of
from handoff_review.cli import console, syntaxes
from handoff_review.cli.setup import launcher, model_offers
from handoff_review.cli.targets import SetupTarget, attempt, for_each, load_targets, not_on_path
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

SYNTAX = syntaxes.SETUP


@dataclass
class _TargetPlan:
    name: str
    title: str
    steps: list[SetupStep] = field(default_factory=list)
    note: str = ""
    error: Refusal | None = None
    works: bool = True

    def as_json(self) -> dict[str, object]:
        steps = [step.description for step in self.steps]
        return {
            "name": self.name,
            "steps": steps,
            "note": self.note,
            "error": self.error and self.error.as_json(),
        }


def run(
    names: Sequence[str] = (),
    *,
    remove: bool = False,
    dry_run: bool = False,
    yes: bool = False,
    as_json: bool,
) -> int:
    targets = load_targets(names)
    if not names and not remove:
        targets = _found(targets)
    plans = (_plan_removal if remove else _plan_install)(targets, bool(names))
    to_do = any(plan.steps for plan in plans)
    asks = to_do and console.can_ask() and not (as_json or yes or dry_run)
    if not as_json:
        _show(plans)
    if asks and console.ask(_("Go ahead? [Y/n]"), ["y", "yes", "n", "no"]).startswith("n"):
        console.say(_("Nothing was changed."))
        return 0
    if not dry_run:
        _apply(plans, remove)
    error = next((plan.error for plan in plans if plan.error), None)
    if as_json:
        result = {"dry_run": dry_run, "targets": [plan.as_json() for plan in plans]}
        print(json.dumps(result | ({"error": error.as_json()} if error else {})))
        return 2 if error else 0
    if error:
        failed = ", ".join(plan.title for plan in plans if plan.error)
        raise Refusal(
            error.code, _("Not done for {names}: {cause}", names=failed, cause=error.message), error.next_step
        )
    console.say(*console.painter().prose(_ending(plans, dry_run, remove)))
    if not (remove or dry_run):
        model_offers.offer_models(
            [target.agent for target in targets if target.agent and target.program], ask=asks
        )
        for target in targets:
            _make_offers(target, ask=console.can_ask() and not yes)
    return 0


def _make_offers(target: SetupTarget, ask: bool) -> None:
    """Without `ask`, says what to change by hand."""
    offers, paint = attempt(lambda: target.installer.offers(target.site)), console.painter()
    for offer in () if isinstance(offers, Refusal) else offers:
        what = console.shorten_home(offer.step.description)
        console.say("", *paint.prose(offer.why), *paint.prose(what, "cyan", indent=2))
        if ask and console.ask(_("Do that now? [y/N]"), ["y", "yes", "n", "no"]).startswith("y"):
            if isinstance(failure := attempt(offer.step.apply), Refusal):
                raise failure
            console.say(_("Done."))


def _found(targets: list[SetupTarget]) -> list[SetupTarget]:
    if found := [target for target in targets if target.program]:
        return found
    raise Refusal(
        Code.NO_AGENT,
        _("No agent or editor that we know is on PATH."),
        _("Install one of: {titles}.", titles=", ".join(target.title for target in targets)),
    )


def _plan_install(targets: list[SetupTarget], named: bool) -> list[_TargetPlan]:
    def plan(target: SetupTarget) -> _TargetPlan:
        steps = attempt(lambda: target.installer.plan_install(target.site))
        if isinstance(steps, Refusal):
            return _refused(target, steps, matters=named or bool(target.agent))
        old = too_old(target.agent, version_of(target.program)) if target.agent and target.program else None
        if obstacle := old or target.installer.obstacle(target.site):
            return _TargetPlan(
                target.name, target.title, steps, f"{obstacle.detail} {obstacle.fix}", works=False
            )
        if not target.program:
            return _TargetPlan(target.name, target.title, steps, not_on_path(target.programs[0]))
        return _TargetPlan(target.name, target.title, steps, "" if steps else _("Already connected."))

    return [_launcher_plan(launcher.plan_install()), *for_each(targets, plan)]


def _plan_removal(targets: list[SetupTarget], named: bool) -> list[_TargetPlan]:
    """Plans for every target, because the launcher is removed only when none still uses it."""

    def plan(target: SetupTarget) -> _TargetPlan:
        steps = attempt(lambda: target.installer.plan_removal(target.site))
        if isinstance(steps, Refusal):
            return _refused(target, steps, matters=bool(target.agent or target.program))
        return _TargetPlan(
            target.name, target.title, steps, _("Not connected.") if named and not steps else ""
        )

    plans, names = for_each(load_targets(), plan), {target.name for target in targets}
    still_needed = any(each.error or (each.steps and each.name not in names) for each in plans)
    chosen = [each for each in plans if each.name in names and (named or each.steps or each.error)]
    return [*chosen, _launcher_plan([] if still_needed else launcher.plan_removal())]


def _launcher_plan(steps: list[SetupStep]) -> _TargetPlan:
    return _TargetPlan("handoff", "Handoff Review", steps)


def _refused(target: SetupTarget, refusal: Refusal, matters: bool) -> _TargetPlan:
    note = f"{refusal.message} {refusal.next_step}"
    return _TargetPlan(target.name, target.title, note=note, error=refusal if matters else None)


def _apply(plans: list[_TargetPlan], removing: bool) -> None:
    """Stops early rather than leave an agent pointing at a missing launcher."""
    for plan in plans:
        if plan.name == "handoff" and removing and any(each.error for each in plans):
            return
        for step in plan.steps:
            if isinstance(failure := attempt(step.apply), Refusal):
                plan.error = failure
                break
        if plan.name == "handoff" and plan.error:
            return


def _show(plans: list[_TargetPlan]) -> None:
    paint = console.painter()
    for plan in plans:
        if plan.steps or plan.note:
            steps = [
                line
                for step in plan.steps
                for line in paint.item(("  • ", "green"), text=console.shorten_home(step.description))
            ]
            note = paint.prose(
                console.shorten_home(plan.note), "red" if plan.error or not plan.works else "dim", indent=2
            )
            console.say(paint(plan.title, "bold"), *steps, *note, "")


def _ending(plans: list[_TargetPlan], dry_run: bool, removing: bool) -> str:
    if not any(plan.steps for plan in plans):
        return _("Nothing to change.")
    if dry_run:
        return _("Nothing was changed. Run it again without --dry-run.")
    if removing:
        return _("Disconnected. Restart any agent that is running. Your reviews and config were kept.")
    if stuck := ", ".join(plan.title for plan in plans if not plan.works):
        return _("Set up, but {names} won't work until you mend what is named above.", names=stuck)
    return _("Connected. Restart any agent that is running; `handoff doctor` checks each link.")
