"""The command that posts findings to a pull request, and how it asks first."""

from handoff_review.commands.command import Command, always, any_review
from handoff_review.commands.front_ends import EditorUI, TerminalUI
from handoff_review.commands.rows.reviews import run
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.publish.command import Publication, Publish, publish
from handoff_review.text.i18n import N_, _
from handoff_review.views.elements import Choice, Notice, Prompt


def _is_to_confirm(asked: Publish, shown: Publication) -> bool:
    return bool(shown.comments) and not (shown.posted or asked.dry_run)


def _same(asked: Publish, shown: Publication) -> Publish:
    return asked.model_copy(update={"review": shown.review, "pr": shown.pr})


async def _ask_in_terminal(terminal: TerminalUI, asked: Publish, result: Publication) -> int:
    if result.comments and not (result.posted or terminal.as_json):
        terminal.print(terminal.out(result.preview), "")
    if _is_to_confirm(asked, result):
        if terminal.as_json or 0 not in terminal.connection.terminals:
            raise Refusal(
                Code.INVALID,
                _("Nothing was posted, since there is no terminal to ask in."),
                _("Add --yes to post, or --dry-run to look."),
            )
        terminal.print(*terminal.out.prose(result.sentence()))
        if (await terminal.ask(_("Post this in your name? [y/N] "))).strip().lower() not in ("y", "yes"):
            terminal.print(_("Nothing was posted."))
            return 1
        result = await publish(terminal.app.reviews, terminal.caller, _same(asked, result), result)
    return terminal.show(result, lambda: [terminal.out(result.sentence())])


async def _ask_in_editor(editor: EditorUI, asked: Publish, result: Publication) -> None:
    if result.comments and not result.posted:
        await editor.show_text(f"{result.review}-for-{result.pr}.md", result.preview)
    if _is_to_confirm(asked, result):
        choices = (Choice("no", _("Don't post")), Choice("post", _("Post in my name")))
        if await editor.ask(Prompt(result.sentence().partition("\n")[0], choices=choices)) != "post":
            return
        result = await publish(editor.app.reviews, editor.caller, _same(asked, result), result)
    editor.say(Notice(result.sentence().replace("\n", " ")))


ROWS = (
    Command(
        "publish",
        N_("Post findings to the pull request"),
        Publish,
        run(publish),
        description=N_(
            "Post the kept findings to the pull request, through your gh. "
            "It shows them and asks first, adds only what is new, and never approves."
        ),
        example="publish --pr 42",
        people_only=always,
        in_terminal=_ask_in_terminal,
        applies=any_review(),
        in_editor=_ask_in_editor,
    ),
)
