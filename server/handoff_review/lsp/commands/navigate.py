"""Taking the person to a finding, an item or a document."""

from handoff_review.lsp.commands.context import CommandContext
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions, threads
from handoff_review.views.editor.comparisons import no_document
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.window import neighbour
from handoff_review.views.elements import Address, Notice, Place


class GoToFinding(Arguments):
    review: str | None = None


class OpenDocument(Arguments):
    uri: str | None = None
    line: int | None = None
    document: Address | None = None
    finding: str | None = None


async def step(context: CommandContext, review: str | None, *, backwards: bool) -> None:
    place, window = context.place, context.editor.window
    if place and not review and (batch := context.sheets.batch_in(place.document)):
        lines = [block.line + 1 for block in context.sheets.read(batch).blocks][:: -1 if backwards else 1]
        beyond = [
            line for line in lines if (line < (place.line or 1) if backwards else line > (place.line or 1))
        ]
        context.editor.show_uri(context.sheets.uri_of(batch), next(iter(beyond + lines), None))
        return
    kept = [mark for mark in await window.marks() if mark.finding.kept and review in (None, mark.review)]
    if not kept:
        raise Refusal(Code.NOT_FOUND, _("There are no open findings."), _("See the Reviews view."))
    start = None if review else place
    await _visit(context, neighbour(kept, start, None if review else window.visited, backwards=backwards))


async def next_finding(context: CommandContext, asked: GoToFinding) -> None:
    await step(context, asked.review, backwards=False)


async def previous_finding(context: CommandContext, asked: GoToFinding) -> None:
    await step(context, asked.review, backwards=True)


async def advance(context: CommandContext) -> None:
    """After a verdict: on to the next undecided finding, or to sending them."""
    window, review_repo = context.editor.window, context.editor.app.reviews.reviews
    marks = await window.marks()
    if any(mark.undecided for mark in marks):
        await _visit(context, neighbour(marks, context.place, window.visited, backwards=False))
    elif review := (await window.current(context.place)).review:
        offers = tuple(actions.next_steps(review_repo.status_of(review))[:1])
        context.editor.say(Notice(_("Every finding has your verdict."), offers=offers))


async def _visit(context: CommandContext, mark: Mark) -> None:
    context.editor.window.visited = mark.key
    await context.editor.show(mark.place)
    context.editor.say(Notice(f"{threads.label(mark)}: {one_line(mark.title, 100)}"), routine=True)


async def open_document(context: CommandContext, asked: OpenDocument) -> None:
    editor = context.editor
    if asked.finding:
        await _visit(context, await editor.window.mark(asked.finding))
    elif document := asked.document or editor.document_of(asked.uri or ""):
        await editor.show(Place(document, None if asked.line is None else asked.line + 1))
    else:
        raise no_document()
