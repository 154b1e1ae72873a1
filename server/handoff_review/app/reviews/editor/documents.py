"""The text of a review's virtual documents, and the findings that show in them."""

import re
from collections.abc import Iterator

from handoff_review.app.command import Call
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor.comparisons import comparison, no_document
from handoff_review.app.reviews.editor.marks import Mark, marks_for
from handoff_review.app.reviews.markdown import finding_markdown, report_markdown
from handoff_review.app.reviews.placing import place_in_text
from handoff_review.app.reviews.results import result_for
from handoff_review.app.services import App
from handoff_review.app.views import Address
from handoff_review.core.markup import fenced, markdown_text, printable
from handoff_review.core.review.model import Review
from handoff_review.core.words import _

_NAMES_FINDING = re.compile(r"(?:##|-) (F\d+) ")


async def text_at(call: Call, address: Address) -> str:
    app = call.app
    match address[3:]:
        case ("changes.diff",):
            return (await comparison(app, address[:3])).patch()
        case ("before" | "after" as which, *parts):
            pairs = (await comparison(app, address[:3])).pairs
            if pair := next((each for each in pairs if each.path == "/".join(parts)), None):
                text = pair.before if which == "before" else pair.after
                return text() if text else ""
        case (name,) if address[0] == "reviews":
            return await _page(app, app.service(Book).get(address[1]), address[2], name)
    raise no_document()


async def _page(app: App, review: Review, part: str, name: str) -> str:
    if not part.isdecimal():
        key = review.finding(part).id
        view = next(each for each in (await result_for(app, review.id)).review.findings if each.id == key)
        return f"# {key} · {markdown_text(view.title)}\n\n{finding_markdown(view)}\n"
    if name == "report.md":
        return report_markdown((await result_for(app, review.id, number=int(part))).review)
    if name == "brief.md" and (packet := review.round_numbered(int(part)).packet):
        return quoted_page(_("Brief"), app.service(Book).texts.get(packet.brief))
    raise no_document()


def quoted_page(title: str, text: str) -> str:
    """A model's Markdown, word for word. Fenced, so that a preview loads no image and offers no link."""
    return f"# {title}\n\n{fenced(printable(text), 'markdown')}\n"


async def marks_in_side(app: App, address: Address) -> list[Mark]:
    """The findings that a round's diff shows, on its after side."""
    book, path = app.service(Book), "/".join(address[4:])
    review = book.stored.get(address[1]) if address[:1] == ("reviews",) and len(address) > 4 else None
    if not review or address[3] != "after" or not address[2].isdecimal():
        return []
    shown = review.round_numbered(int(address[2]))
    file = next((each for each in shown.packet.files if each.path == path), None) if shown.packet else None
    if not file or not file.after:
        return []
    names = {path, file.old_path or path}
    findings = [each for each in review.findings if each.path in names and each.round <= shown.number]
    text = book.texts.get(file.after)
    placed = await place_in_text(app, findings, path, text)
    return marks_for(review, [each for each in placed if not each.outdated], address, text)


def outside_fences(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines of our own Markdown that aren't quoted text, numbered from 0."""
    fence = ""
    for number, line in enumerate(lines):
        if fence:
            fence = "" if line == fence else fence
        elif line.startswith("```"):
            fence = line[: len(line) - len(line.lstrip("`"))]
        else:
            yield number, line


def finding_in_report(lines: list[str], line: int) -> str | None:
    """The finding whose section holds that line, or that the line lists as settled."""
    above = [text for _number, text in outside_fences(lines[:line])]
    heading = next((text for text in reversed(above) if text.startswith("## ")), "")
    named = _NAMES_FINDING.match(heading) or (_NAMES_FINDING.match(above[-1]) if heading else None)
    return named[1] if named else None
