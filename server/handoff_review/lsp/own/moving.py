"""Taking the person to a finding, an item or a document."""

from handoff_review.app.command import Arguments
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor import steps, threads
from handoff_review.app.reviews.editor.comparisons import no_document
from handoff_review.app.reviews.editor.marks import Mark
from handoff_review.app.reviews.editor.window import neighbour
from handoff_review.app.views import Address, Notice, Place
from handoff_review.core.markup import one_line
from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _
from handoff_review.lsp.talk import Talk


class OfReview(Arguments):
    review: str | None = None


class Open(Arguments):
    uri: str | None = None
    line: int | None = None
    document: Address | None = None
    finding: str | None = None


async def step(talk: Talk, review: str | None, *, backwards: bool) -> None:
    place, window = talk.place, talk.editor.window
    if place and not review and (batch := talk.sheets.batch_in(place.document)):
        lines = [block.line + 1 for block in talk.sheets.read(batch).blocks][:: -1 if backwards else 1]
        beyond = [
            line for line in lines if (line < (place.line or 1) if backwards else line > (place.line or 1))
        ]
        talk.editor.show_uri(talk.sheets.uri_of(batch), next(iter(beyond + lines), None))
        return
    kept = [mark for mark in await window.marks() if mark.finding.kept and review in (None, mark.review)]
    if not kept:
        raise Refusal(Code.NOT_FOUND, _("There are no open findings."), _("See the Reviews view."))
    start = None if review else place
    await _visit(talk, neighbour(kept, start, None if review else window.visited, backwards=backwards))


async def next_finding(talk: Talk, asked: OfReview) -> None:
    await step(talk, asked.review, backwards=False)


async def previous_finding(talk: Talk, asked: OfReview) -> None:
    await step(talk, asked.review, backwards=True)


async def advance(talk: Talk) -> None:
    """After a verdict: on to the next undecided finding, or to sending them."""
    window, book = talk.editor.window, talk.editor.app.service(Book)
    marks = await window.marks()
    if any(mark.undecided for mark in marks):
        await _visit(talk, neighbour(marks, talk.place, window.visited, backwards=False))
    elif review := (await window.current(talk.place)).review:
        offers = tuple(steps.next_steps(book.standing(review))[:1])
        talk.editor.say(Notice(_("Every finding has your verdict."), offers=offers))


async def _visit(talk: Talk, mark: Mark) -> None:
    talk.editor.window.visited = mark.key
    await talk.editor.show(mark.place)
    talk.editor.say(Notice(f"{threads.label(mark)}: {one_line(mark.title, 100)}"), routine=True)


async def open_document(talk: Talk, asked: Open) -> None:
    editor = talk.editor
    if asked.finding:
        await _visit(talk, await editor.window.mark(asked.finding))
    elif document := asked.document or editor.document_of(asked.uri or ""):
        await editor.show(Place(document, None if asked.line is None else asked.line + 1))
    else:
        raise no_document()
