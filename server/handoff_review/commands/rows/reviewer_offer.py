"""Offering an installed agent, in a terminal, for a review that no model would otherwise read."""

import asyncio
from contextlib import suppress

from handoff_review.agents import registry
from handoff_review.agents.interface import Agent
from handoff_review.agents.shared.programs import find_agent
from handoff_review.commands.front_ends import TerminalUI
from handoff_review.commands.rows.review_waiting import require_waiting
from handoff_review.refusal import Refusal
from handoff_review.reviews.commands.draft import Start, has_changes_and_no_author
from handoff_review.reviews.model.review import CHECKS
from handoff_review.sessions.callers import calling_agent
from handoff_review.text.i18n import _

_SETTING = "review.base_reviewers"


async def prepare_review(terminal: TerminalUI, asked: Start) -> Start:
    await require_waiting(terminal, asked)
    app, caller = terminal.app, terminal.caller
    can_ask = not terminal.as_json and {0, 2} <= terminal.connection.terminals
    if not can_ask or asked.reviewer or asked.dry_run or app.config.current().review.base_reviewers:
        return asked
    agents = [agent for agent in registry.load_all() if find_agent(agent, caller.env)]
    if agents and calling_agent(app.sessions, caller) is None:
        is_unread = False
        with suppress(Refusal):  # the command itself then says it
            is_unread = await has_changes_and_no_author(app.reviews, caller, asked)
        if is_unread and (choice := await _choose(terminal, agents)):
            await asyncio.to_thread(app.config.set, _SETTING, [choice])
            saved = _("Saved. To change it: `handoff config set {key} NAME`", key=_SETTING)
            terminal.warn(*terminal.err.prose(saved, "dim"), "")
    return asked


async def _choose(terminal: TerminalUI, agents: list[Agent]) -> str | None:
    """None for Enter, which sends nothing and decides nothing."""
    paint = terminal.err
    why = _(
        "No reviewer is chosen for changes that have no author's session. An agent that you choose is sent "
        "the code, can read the project, and spends tokens on your login. The answer is remembered."
    )
    terminal.warn(*paint.prose(why))
    answers = {"n": CHECKS, "no": CHECKS} | {agent.name: agent.name for agent in agents}
    answers |= {str(number): agent.name for number, agent in enumerate(agents, 1)}
    if len(agents) == 1:
        answers |= dict.fromkeys(("y", "yes"), agents[0].name)
        prompt = _("Have {title} review it? [y/n, Enter for not now] ", title=agents[0].title)
    else:
        terminal.warn(*paint.table([[f"{n}.", each.title] for n, each in enumerate(agents, 1)], indent=2))
        prompt = _("Which one? [1-{n}, n for none, Enter for not now] ", n=len(agents))
    while answer := (await terminal.ask(prompt)).strip().lower():
        if answer in answers:
            return answers[answer]
    return None
