"""The text of a review's virtual documents, and the findings that show in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from handoff_review.app.command import Call
from handoff_review.app.reviews.book import Book
from handoff_review.app.reviews.editor import addresses
from handoff_review.app.reviews.editor.comparisons import comparison, no_document
from handoff_review.app.reviews.editor.marks import Mark, marks_for
from handoff_review.app.reviews.markdown import finding_markdown, report_markdown
from handoff_review.app.reviews.placing import by_path, place_in_text
from handoff_review.app.reviews.results import result_for
from handoff_review.app.services import App
from handoff_review.app.views import Address, Document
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
            path = "/".join(parts)
            pairs = (await comparison(app, address[:3], path)).pairs
            if pair := next((each for each in pairs if each.path == path), None):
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


async def marks_in_sides(app: App, documents: Iterable[Document]) -> list[Mark]:
    """The findings in those of the documents that are the after side of a file in a round's diff."""
    book, paths = app.service(Book), defaultdict(set)
    for each in documents:
        if addresses.side_of(each) == "after" and each[0] == "reviews" and each[2].isdecimal():
            paths[each[1], int(each[2])].add("/".join(each[4:]))
    marks = []
    for (key, number), wanted in paths.items():
        review = book.stored.get(key)
        if (
            not review
            or not 0 < number <= len(review.rounds)
            or not (packet := review.rounds[number - 1].packet)
        ):
            continue
        raised = by_path(each for each in review.findings if each.round <= number)
        for file in (each for each in packet.files if each.path in wanted):
            findings = raised[file.path] + (raised[file.old_path] if file.old_path else [])
            if findings and file.after:
                text = book.texts.get(file.after)
                placed = [
                    each for each in await place_in_text(app, findings, file.path, text) if not each.outdated
                ]
                side = addresses.side(addresses.of_round(key, number), "after", file.path)
                marks += marks_for(review, placed, side, text)
    return marks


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
