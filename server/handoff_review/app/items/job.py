"""The items job's rows in the command table, and its views."""

from typing import Any

from handoff_review.app.command import Command, Job, always
from handoff_review.app.items import commands, views
from handoff_review.app.items.calls import Calls
from handoff_review.core.words import N_

_COMMANDS: tuple[Command[Any], ...] = (
    Command("items.list", N_("List waiting batches"), commands.Listing, commands.list_batches, default=True),
    Command("items.show", N_("Show a batch"), commands.OfBatch, commands.show),
    Command("items.decide", N_("Decide a batch's items"), commands.Decide, commands.decide, always),
    Command("items.submit", N_("Submit a batch's verdicts"), commands.Submit, commands.submit, always),
    Command("items.dismiss", N_("Dismiss a batch undecided"), commands.OfBatch, commands.dismiss, always),
    Command("items.resend", N_("Send a batch's verdicts again"), commands.Resend, commands.resend, always),
)

JOB = Job(_COMMANDS, (Calls,), {"items": views.tree}, {"items": views.document})
