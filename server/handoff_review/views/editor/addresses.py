"""The names of a review's virtual documents.

A set of changes is a session's, a round's or a suggested fix. Under its address are its patch and
each file's two sides.
"""

from typing import Literal

from handoff_review.views.editor.cache import key_of
from handoff_review.views.elements import Address, Document


def of_session(session: str, workspace: str) -> Address:
    return ("sessions", session, key_of(workspace))


def of_round(review: str, number: int) -> Address:
    return ("reviews", review, str(number))


def of_fix(review: str, finding: str) -> Address:
    return ("reviews", review, finding)


def patch(changes: Address) -> Address:
    return (*changes, "changes.diff")


def side(changes: Address, which: Literal["before", "after"], path: str) -> Address:
    return (*changes, which, *path.split("/"))


def side_of(document: Document) -> str | None:
    """Which side of a file it is, if it is one."""
    return document[3] if isinstance(document, tuple) and len(document) > 4 else None


def fix_shown_in(address: Address) -> str | None:
    """The finding, if this is its suggested fix, or that fix's patch or one of its sides."""
    is_fix = len(address) > 2 and address[0] == "reviews" and not address[2].isdecimal()
    is_page = len(address) == 4 and address[3] != "changes.diff"
    return f"{address[1]}.{address[2]}" if is_fix and not is_page else None


def is_final(address: Address) -> bool:
    """What a review stored never changes. Its report and its findings' pages do."""
    return address[0] == "reviews" and (len(address) > 4 or address[-1] in ("changes.diff", "brief.md"))


def is_page(address: Address) -> bool:
    """Markdown that is only read, so an editor may render it. A finding's own page holds its thread."""
    if address[0] in ("reviews", "results"):
        return not side_of(address) and address[-1] in ("report.md", "brief.md")
    return address[0] in ("records", "journal")


def brief(review: str, number: int) -> Address:
    return (*of_round(review, number), "brief.md")


def report(review: str, number: int) -> Address:
    return (*of_round(review, number), "report.md")


def finding(review: str, key: str) -> Address:
    return (*of_fix(review, key), f"{key}.md")
