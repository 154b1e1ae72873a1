"""The text of a review's virtual documents, and the findings that show in them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from handoff_review.reviews.export.markdown import finding_markdown, report_markdown
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.placement import by_path, place_in_text
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import fenced, is_fence, markdown_text, printable
from handoff_review.views.editor import addresses
from handoff_review.views.editor.comparisons import compared_text, comparison, no_document
from handoff_review.views.editor.marks import Mark, marks_for
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.elements import Address, Document
from handoff_review.views.reviews.results import result_for

_NAMES_FINDING = re.compile(r"(?:##|-) (F\d+) ")


async def text_at(services: EditorServices, caller: Caller, address: Address) -> str:
    match address[3:]:
        case ("changes.diff",) | ("before" | "after", *_):
            return compared_text(
                await comparison(services, address[:3], "/".join(address[4:]) or None), address
            )
        case (name,) if address[0] == "reviews":
            return await _page(services, services.reviews.get(address[1]), address[2], name)
    raise no_document()


async def _page(services: EditorServices, review: Review, part: str, name: str) -> str:
    if not part.isdecimal():
        key = review.finding(part).id
        view = next(
            each for each in (await result_for(services, review.id)).review.findings if each.id == key
        )
        return f"# {key} · {markdown_text(view.title)}\n\n{finding_markdown(view)}\n"
    if name == "report.md":
        return report_markdown((await result_for(services, review.id, number=int(part))).review)
    if name == "brief.md" and (snapshot := review.round_numbered(int(part)).snapshot):
        title = " · ".join([_("Brief"), review.id, _("round {n}", n=int(part))])
        return quoted_page(title, services.reviews.texts.get(snapshot.brief))
    raise no_document()


def quoted_page(title: str, text: str) -> str:
    """A model's Markdown, word for word. Fenced, so that a preview loads no image and offers no link."""
    return f"# {title}\n\n{fenced(printable(text), 'markdown')}\n"


async def marks_in_sides(services: EditorServices, documents: Iterable[Document]) -> list[Mark]:
    """The findings in those of the documents that are the after side of a file in a round's diff."""
    review_repo, paths = services.reviews, defaultdict(set)
    for each in documents:
        if addresses.side_of(each) == "after" and each[0] == "reviews" and each[2].isdecimal():
            paths[each[1], int(each[2])].add("/".join(each[4:]))
    marks = []
    for (key, number), wanted in paths.items():
        review = review_repo.find(key)
        if (
            not review
            or not 0 < number <= len(review.rounds)
            or not (snapshot := review.rounds[number - 1].snapshot)
        ):
            continue
        raised = by_path(each for each in review.findings if each.round <= number)
        for file in (each for each in snapshot.files if each.path in wanted):
            findings = raised[file.path] + (raised[file.old_path] if file.old_path else [])
            if findings and file.after:
                text = review_repo.texts.get(file.after)
                placed = [
                    each
                    for each in await place_in_text(review_repo.texts, findings, file.path, text)
                    if not each.outdated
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
        elif is_fence(line):
            fence = line[: len(line) - len(line.lstrip("`"))]
        else:
            yield number, line


def finding_in_report(lines: list[str], line: int) -> str | None:
    """The finding whose section holds that line, or that the line lists as settled."""
    above = [text for _number, text in outside_fences(lines[:line])]
    heading = next((text for text in reversed(above) if text.startswith("## ")), "")
    named = _NAMES_FINDING.match(heading) or (_NAMES_FINDING.match(above[-1]) if heading else None)
    return named[1] if named else None
