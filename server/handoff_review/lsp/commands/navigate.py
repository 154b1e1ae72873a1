"""Taking the person to a finding, an item or a document."""

from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.rpc import to_lsp
from handoff_review.lsp.rpc.converter import CONVERTER
from handoff_review.refusal import Code, Refusal
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import actions, threads
from handoff_review.views.editor.comparisons import no_document
from handoff_review.views.editor.current_finding import after, rank
from handoff_review.views.editor.marks import Mark
from handoff_review.views.elements import Address, Notice, Place


class GoToFinding(Arguments):
    review: str | None = None


class OpenDocument(Arguments):
    uri: str | None = None
    line: int | None = None
    document: Address | None = None
    finding: str | None = None


async def step(context: CommandContext, review: str | None, *, backwards: bool) -> None:
    place = context.place
    if place and not review and (batch := context.sheets.batch_in(place.document)):
        lines = [block.line + 1 for block in context.sheets.read(batch).blocks][:: -1 if backwards else 1]
        beyond = [
            line for line in lines if (line < (place.line or 1) if backwards else line > (place.line or 1))
        ]
        context.editor.show_uri(context.sheets.uri_of(batch), next(iter(beyond + lines), None))
        return
    route = await context.editor.finding.route(review)
    if not route:
        raise Refusal(Code.NOT_FOUND, _("There are no open findings."), _("See the Reviews view."))
    here = [] if review else await context.findings_meant()
    start = next((mark.key for mark in here if mark.finding.status == "open"), None)
    ruled = context.editor.finding.just_ruled if backwards and start == context.editor.finding.key else None
    if start is None:
        target = min(route, key=lambda mark: rank(mark)[:2])
    else:
        ring = after(route[::-1] if backwards else route, start)
        target = next((mark for mark in ring if mark.key == ruled), ring[0])
    await visit(context, target)


async def next_finding(context: CommandContext, asked: GoToFinding) -> None:
    await step(context, asked.review, backwards=False)


async def previous_finding(context: CommandContext, asked: GoToFinding) -> None:
    await step(context, asked.review, backwards=True)


async def advance(context: CommandContext, route: list[Mark]) -> None:
    """After a verdict: on to the next undecided finding, or to sending them. `route` is from before it."""
    editor, ruled = context.editor, context.editor.finding.key
    undecided = {mark.key: mark for mark in await editor.finding.route() if mark.undecided}
    if key := next((mark.key for mark in after(route, ruled) if mark.key in undecided), None):
        await visit(context, undecided[key])
        editor.finding.just_ruled = ruled if ruled != key else None
    elif review := (await editor.window.current(context.place)).review:
        offers = tuple(actions.next_steps(editor.app.reviews.reviews.status_of(review))[:1])
        editor.say(Notice(_("Every finding has your verdict."), offers=offers))


async def visit(context: CommandContext, mark: Mark, *, edit: bool = False) -> None:
    editor = context.editor
    editor.finding.choose(mark.key)
    if editor.client.shows_findings:
        review = editor.app.reviews.reviews.get(mark.review)
        shown = {"id": mark.key, "uri": editor.uri_of(mark.document), "text": threads.hover(review, mark)}
        shown_at = {"range": CONVERTER.unstructure(to_lsp.range_of(mark, editor.client.columns))}
        editing = {"edit": {"advance": context.extras.advance}} if edit else {}
        editor.client.notify("handoff/showFinding", {**shown, **shown_at, **editing})
    else:
        await editor.show(mark.place)
    editor.say(Notice(f"{threads.label(mark)}: {one_line(mark.title, 100)}"), routine=True)


async def open_document(context: CommandContext, asked: OpenDocument) -> None:
    editor = context.editor
    if asked.finding:
        await visit(context, await editor.window.mark(asked.finding))
    elif document := asked.document or editor.document_of(asked.uri or ""):
        await editor.show(Place(document, None if asked.line is None else asked.line + 1))
    else:
        raise no_document()
