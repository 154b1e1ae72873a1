"""This job's rows in the command table, and its views."""

from typing import Any

from handoff_review.commands.command import Command, using
from handoff_review.records import commands
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_, _
from handoff_review.views.records import wording


def filters() -> dict[str, tuple[str, dict[str, str]]]:
    """What the tree can be filtered by: each name's title, and its values with their labels."""
    risks = {risk: wording.risk(risk) for risk in wording.RISKS} | {
        commands.NO_RISK_GIVEN: _("no risk given")
    }
    decisions = {decision: wording.decision(decision) for decision in wording.DECISIONS}
    return {"risk": (_("Risk"), risks), "decision": (_("Decision"), decisions)}


run = using(lambda app: app.records)

ROWS: tuple[Command[Any], ...] = (
    Command(
        "records.list",
        N_("List auto-review records"),
        commands.ListRecords,
        run(commands.list_records),
        default=True,
    ),
    Command("records.show", N_("Show an auto-review record"), commands.OfRecord, run(commands.show)),
    Command("records.about", N_("Show the auto-review policy"), Arguments, run(commands.about)),
)
