"""Tab completion for a command that is typed in an editor."""

from handoff_review.commands.parser import members_of, syntax_of
from handoff_review.commands.syntax import JSON
from handoff_review.commands.table import LISTED
from handoff_review.lsp.commands.table import TYPED
from handoff_review.lsp.editor import Editor
from handoff_review.views.editor.pickers import reviewer_choices, session_choices


async def completions(editor: Editor, words: list[str]) -> list[str]:
    """The candidates for the word that follows `words`."""
    if not words:
        return sorted({*TYPED, *(name.partition(".")[0] for name in LISTED)})
    command = LISTED.get(".".join(words[:2])) or LISTED.get(words[0])
    if not command:
        return list(members_of(words[0]))
    window = editor.window
    if words[-1] == "--reviewer":
        return [each.id for each in reviewer_choices(window)]
    if words[-1] in ("--session", "--to"):
        return [each.id for each in session_choices(window, window.workspace_at(None), None)]
    if words[-1] == "--review":
        return [review.id for review in window.reviews()]
    options = [each.option for each in syntax_of(command).options if each != JSON]
    marks = await window.marks() if command.finding else []
    several = len({mark.review for mark in marks}) > 1
    return [
        mark.key if several else mark.finding.id for mark in marks if mark.finding.status == "open"
    ] + options
