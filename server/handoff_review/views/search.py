"""Finding past findings, notes and journal entries by their words."""

import asyncio
import json
from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from pydantic import Field

from handoff_review.journal.repository import JournalRepository
from handoff_review.reviews.checks.wording import CheckMessage, translated
from handoff_review.reviews.export.terms import term, verdict_term
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Arguments, Positional, Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line

_BEFORE_THE_MATCH = 30  # characters


class Search(Arguments):
    words: Annotated[list[str], Positional("WORDS")] = Field(min_length=1, description="all must occur")
    all: bool = Field(False, description="in every repository")
    limit: int = Field(30, ge=1, title="N", description="show at most this many")


class Match(Result):
    kind: Literal["finding", "journal"]
    id: str  # for `handoff show`, or a journal entry's
    title: str
    state: str
    path: str | None
    excerpt: str  # empty if the title has every word
    repository: str
    at: float


class Matches(Result):
    matches: list[Match]  # newest first

    def sentence(self) -> str:
        lines = (f"{each.id}: {each.title}" for each in self.matches)
        return "\n".join(lines) or _("No finding, note or journal entry has all of those words.")


async def search(
    services: ReviewServices, journals: JournalRepository, caller: Caller, asked: Search
) -> Matches:
    """Words match anywhere and in any case, since Chinese has no spaces to split at."""
    words = [word.casefold().strip() for word in asked.words if word.strip()] or asked.words
    here = None if asked.all else await journals.repository_of(await caller.workspace(services.timelines))
    found: list[Match] = []
    # The checks' findings are stored in English, so a word of their translations needn't be in the JSON.
    translations = "\n".join(_(each.value) for each in CheckMessage)
    needed = [word for word in words if word.isascii() or word not in translations]
    stored = [json.dumps(word, ensure_ascii=False)[1:-1] for word in needed]
    for number, summary in enumerate(services.reviews.index.in_repository(here)):
        if len(found) >= asked.limit:
            break
        if _has_all(services.reviews.stored_json(summary.id), stored):  # Parsing it costs far more.
            review = services.reviews.get(summary.id)
            found += filter(None, (_in_finding(review, each, words) for each in review.findings))
        if not number % 20:
            await asyncio.sleep(0)
    for entry in journals.stored.all():
        fields = entry.translated
        texts = [fields.title, fields.done, fields.result, fields.next]
        if here in (None, entry.repository) and not entry.cleared and _has_all("\n".join(texts), words):
            found.append(
                Match(
                    kind="journal",
                    id=entry.id,
                    title=fields.title,
                    state=_("journal"),
                    path=None,
                    excerpt=_excerpt(texts, words),
                    repository=entry.repository,
                    at=entry.updated,
                )
            )
    return Matches(matches=sorted(found, key=lambda each: -each.at)[: asked.limit])


def _in_finding(review: Review, finding: Finding, words: Sequence[str]) -> Match | None:
    texts = [
        translated(finding.title),
        translated(finding.detail),
        *(each.text for each in review.thread(finding)),
        finding.path or "",
    ]
    if not _has_all("\n".join([*texts, finding.title, finding.detail]), words):
        return None
    return Match(
        kind="finding",
        id=f"{review.id}.{finding.id}",
        title=texts[0],
        state=verdict_term(finding) if finding.status == "open" else term(finding.status),
        path=finding.path,
        excerpt=_excerpt(texts, words),
        repository=review.repository,
        at=review.created,
    )


def _has_all(text: str, words: Iterable[str]) -> bool:
    folded = text.casefold()
    return all(word in folded for word in words)


def _excerpt(texts: Sequence[str], words: Sequence[str]) -> str:
    """Around the first word that the title, which comes first, doesn't have."""
    for word in (word for word in words if word not in texts[0].casefold()):
        for text in texts[1:]:
            if (at := text.casefold().find(word)) >= 0:
                start = max(at - _BEFORE_THE_MATCH, 0)
                return "…" * bool(start) + one_line(text[start:], 120)
    return ""
