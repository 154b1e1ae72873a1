"""This job's rows in the command table, and its views."""

from handoff_review.app.command import Arguments, Command, Job
from handoff_review.app.records import pages, reading, tree, wording
from handoff_review.app.records.keeper import Keeper
from handoff_review.core.words import N_, _


def filters() -> dict[str, tuple[str, dict[str, str]]]:
    """What the tree can be filtered by: each name's title, and its values with their labels."""
    risks = {risk: wording.risk(risk) for risk in wording.RISKS} | {reading.NO_RISK_GIVEN: _("no risk given")}
    decisions = {decision: wording.decision(decision) for decision in wording.DECISIONS}
    return {"risk": (_("Risk"), risks), "decision": (_("Decision"), decisions)}


JOB = Job(
    commands=(
        Command(
            "records.list",
            N_("List auto-review records"),
            reading.Listing,
            reading.list_records,
            default=True,
        ),
        Command("records.show", N_("Show an auto-review record"), reading.OfRecord, reading.show),
        Command("records.about", N_("Show the auto-review policy"), Arguments, reading.about),
    ),
    services=(Keeper,),
    trees={"records": tree.nodes},
    documents={"records": pages.document},
)
