"""Short names for sessions and reviews, which differ even where their titles don't."""

import time
from collections import defaultdict
from collections.abc import Iterable
from functools import lru_cache

from handoff_review.reviews.model.review import Review
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.model.session import Session
from handoff_review.text.markup import fit

WIDTH = 24  # leaves a row in a side bar of the default width room for its state


@lru_cache(4096)
def _start_of(title: str) -> str:
    """What shows of it beside a number."""
    return fit(title, WIDTH - 3)


def numbers(sessions: Iterable[Session]) -> dict[str, int]:
    """Sessions whose titles start alike are numbered, oldest first. By id."""
    alike = defaultdict(list)
    for session in sorted(sessions, key=lambda each: each.started):
        alike[_start_of(session.title)].append(session.id)
    return {key: n for keys in alike.values() if len(keys) > 1 for n, key in enumerate(keys, 1)}


def numbered(session: Session, known: dict[str, int], width: int = WIDTH) -> str:
    return fit(f"#{known[session.id]} {session.title}" if session.id in known else session.title, width)


def started(session: Session) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(session.started))


def of_session(services: ReviewServices, session: Session) -> str:
    return numbered(session, numbers(services.sessions.in_workspace(session.workspace)))


def of_review(services: ReviewServices, review: Review) -> str:
    author = services.reviews.author_of(review)
    return of_session(services, author) if author else fit(services.reviews.title_of(review), WIDTH)


def heading(services: ReviewServices, review: Review) -> str:
    """What a message about it starts with, where it could be taken for another's."""
    here = review.workspace
    others = [each for each in services.reviews.open() if each.id != review.id]
    neighbours = [
        each for each in services.sessions.in_workspace(here) if each.live and each.id != review.session
    ]
    return (
        f"{of_review(services, review)}:"
        if neighbours or any(each.workspace == here for each in others)
        else ""
    )
