"""Commands about the batches of items that agents put up for a decision."""

from handoff_review.commands.command import Command, always, drawn_by, say_in_passing, show_overview, using
from handoff_review.commands.front_ends import EditorUI
from handoff_review.commands.rows import items_dialogue
from handoff_review.items import commands
from handoff_review.items.results import BatchResult
from handoff_review.text.i18n import N_
from handoff_review.views.terminal import items as draw

run = using(lambda app: app.items)


async def _show_sheet(editor: EditorUI, _asked: commands.OfBatch, result: BatchResult) -> None:
    await editor.show_sheet(result.batch.id)


async def _show_decided(editor: EditorUI, asked: commands.DecideItems, result: BatchResult) -> None:
    if asked.model_fields_set <= {"batch", "session"}:
        await editor.show_sheet(result.batch.id)
    else:
        await say_in_passing(editor, asked, result)


SHOW = Command(
    "items.show",
    N_("Show a batch"),
    commands.OfBatch,
    run(commands.show),
    description=N_("Print a batch's items, with your verdicts so far."),
    example="items show B3",
    slash="named",
    in_agent=draw.batch,
    in_terminal=drawn_by(draw.batch),
    in_editor=_show_sheet,
)
ROWS = (
    Command(
        "items.list",
        N_("List waiting batches"),
        commands.ListBatches,
        run(commands.list_batches),
        description=N_("List the batches of items that agents want you to decide."),
        example="items list --all",
        slash="named",
        in_agent=draw.whole_batches,
        default=True,
        in_terminal=drawn_by(draw.batches),
        in_editor=show_overview,
    ),
    SHOW,
    Command(
        "items.decide",
        N_("Decide a batch's items"),
        commands.DecideItems,
        run(commands.decide),
        description=N_(
            "Accept, reject or edit a batch's items. Unless options give the verdicts, it asks about each."
        ),
        example="items decide --accept-all --reject item-2 --submit",
        slash="named",
        people_only=always,
        in_terminal=items_dialogue.decide,
        applies=lambda state: state.has_batches,
        in_editor=_show_decided,
    ),
    Command(
        "items.submit",
        N_("Submit a batch's verdicts"),
        commands.SubmitBatch,
        run(commands.submit),
        description=N_("Send a batch's verdicts to the agent that asked for them."),
        example="items submit B3 verdicts.json",
        slash="named",
        people_only=always,
        prepare_in_terminal=items_dialogue.read_piped_verdicts,
        prepare_in_editor=items_dialogue.stop_if_submitted,
        applies=lambda state: state.has_batches,
    ),
    Command(
        "items.dismiss",
        N_("Dismiss a batch undecided"),
        commands.OfBatch,
        run(commands.dismiss),
        description=N_("Close a batch without deciding its items."),
        example="items dismiss B3",
        slash="named",
        people_only=always,
        prepare_in_editor=items_dialogue.confirm_dismissal,
        applies=lambda state: state.has_batches,
    ),
    Command(
        "items.resend",
        N_("Send a batch's verdicts again"),
        commands.ResendVerdicts,
        run(commands.resend),
        description=N_(
            "Send a submitted batch's verdicts again, as a message. It may go to another session."
        ),
        example="items resend B3 --to 4f2a",
        people_only=always,
    ),
)
