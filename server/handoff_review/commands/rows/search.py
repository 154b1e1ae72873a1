"""The command that searches findings and the journal."""

from handoff_review.commands.command import Command, drawn_by
from handoff_review.text.i18n import N_, _
from handoff_review.views.elements import Prompt
from handoff_review.views.search import Search, search
from handoff_review.views.terminal import lists

ROWS = (
    Command(
        "search",
        N_("Search findings and the journal"),
        Search,
        lambda app, caller, asked: search(app.reviews, app.journal.journals, caller, asked),
        description=N_("Find past findings, notes and journal entries by their words."),
        example="search retry timeout",
        in_terminal=drawn_by(lists.matches),
        prompts={"words": lambda _id: Prompt(_("Search findings and the journal"))},
    ),
)
