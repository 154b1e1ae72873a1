"""Listing what waits for the person."""

from handoff_review.commands.application import Application
from handoff_review.commands.command import Command, drawn_by
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import N_
from handoff_review.views import inbox


async def _list_waiting(app: Application, caller: Caller, asked: Arguments) -> inbox.Inbox:
    return await inbox.inbox(app.reviews, app.items)


ROWS = (
    Command(
        "inbox",
        N_("Show what waits for you"),
        Arguments,
        _list_waiting,
        description=N_(
            "List what waits for you, in every workspace. "
            "That is reviews, batches, and finished work that nobody has reviewed."
        ),
        example="inbox",
        in_terminal=drawn_by(inbox.draw),
    ),
)
