"""The items job's rows in the command table, and its views."""

from typing import Any

from handoff_review.commands.command import Command, always, using
from handoff_review.items import commands
from handoff_review.text.i18n import N_

run = using(lambda app: app.items)

ROWS: tuple[Command[Any], ...] = (
    Command(
        "items.list",
        N_("List waiting batches"),
        commands.ListBatches,
        run(commands.list_batches),
        default=True,
    ),
    Command("items.show", N_("Show a batch"), commands.OfBatch, run(commands.show)),
    Command("items.decide", N_("Decide a batch's items"), commands.DecideItems, run(commands.decide), always),
    Command(
        "items.submit", N_("Submit a batch's verdicts"), commands.SubmitBatch, run(commands.submit), always
    ),
    Command(
        "items.dismiss", N_("Dismiss a batch undecided"), commands.OfBatch, run(commands.dismiss), always
    ),
    Command(
        "items.resend",
        N_("Send a batch's verdicts again"),
        commands.ResendVerdicts,
        run(commands.resend),
        always,
    ),
)
