"""The two choices that `setup` offers. Each sends code or spends tokens, so Enter declines."""

from collections.abc import Sequence
from pathlib import Path

from handoff_review import places
from handoff_review.agents.interface import Agent
from handoff_review.cli import console
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _


def offer_models(agents: Sequence[Agent], ask: bool) -> None:
    """Without `ask`, says how to choose later."""
    config = ConfigFile(Path(places.config_file()))
    settings = config.current()
    cheap = [f"{agent.name}:{agent.cheap_model}" for agent in agents if agent.cheap_model]
    if agents and not settings.review.base_reviewers:
        why = _(
            "`handoff review --base REF` has no author whose agent could review it, so it runs only the "
            "built-in checks. An agent that you choose for it is sent the code."
        )
        later = f"""handoff config set review.base_reviewers '["{agents[0].name}"]'"""
        if choice := _choose(why, [agent.name for agent in agents], later, ask):
            config.set("review.base_reviewers", [choice])
    if cheap and settings.journal.enabled and not settings.journal.summarizer:
        why = _(
            "The journal is written by rules, which cost nothing. A cheap model writes better summaries; "
            "it is sent each session's prompts and replies."
        )
        if choice := _choose(why, cheap, f"handoff config set journal.summarizer {cheap[0]}", ask):
            config.set("journal.summarizer", choice)


def _choose(why: str, choices: list[str], later: str, ask: bool) -> str | None:
    paint = console.painter()
    console.say("", *paint.prose(why))
    if ask:
        numbers = [str(number) for number in range(1, len(choices) + 1)]
        console.say(
            *paint.table([[f"{n}.", each] for n, each in zip(numbers, choices, strict=True)], indent=2)
        )
        if answer := console.ask(_("Which one? [Enter for none]"), numbers):
            return choices[int(answer) - 1]
    console.say(f"  {paint(_('To choose one later:'), 'dim')} {paint(later, 'cyan')}")
    return None
