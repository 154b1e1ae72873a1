"""An entry of a workspace's journal."""

from collections.abc import Iterable
from contextvars import Context
from dataclasses import dataclass, field, replace
from typing import Literal

from handoff_review.journal.model.facts import SessionFacts, by_rules
from handoff_review.journal.model.fields import MAX_TITLE_CHARS, UNDETERMINED, Fields, joined
from handoff_review.text.markup import one_line

Source = Literal["rules", "model", "history", "note"]


@dataclass(frozen=True)
class JournalEntry:
    id: str
    repository: str
    updated: float
    session: str | None = None  # None for a person's own note
    agent: str | None = None
    source: Source = "note"
    made: Fields = field(default_factory=Fields)  # generated, and replaced at each update
    appended: Fields = field(default_factory=Fields)  # added with `append`, and never replaced
    cleared: float | None = None  # kept for a while, so that the clear can be undone
    calls: tuple[str, ...] = ()  # keys of the last tool calls that changed it, which a relay may repeat
    facts: SessionFacts | None = None  # what `made` was generated from; 0.2.0 didn't store them

    def written_from(self, facts: SessionFacts, source: Source, updated: float) -> "JournalEntry":
        in_english = Context().run(by_rules, facts)  # An empty context has no translations.
        return replace(self, made=in_english, facts=facts, source=source, updated=updated)

    @property
    def fields(self) -> Fields:
        """As a model reads it: the rules' words are English."""
        return self._with_appended(self.made)

    @property
    def translated(self) -> Fields:
        """As a person reads it: the rules' words are in their language."""
        by_model = self.source == "model"
        return self._with_appended(by_rules(self.facts) if self.facts and not by_model else self.made)

    @property
    def is_chatter(self) -> bool:
        """Whether its session only talked: it changed no file, had no review, and nobody added a note."""
        if self.appended != Fields():
            return False
        if self.facts:
            return not (self.facts.files or self.facts.review)
        return self.source != "model" and not self.made.done.startswith("Changed ")

    def _with_appended(self, made: Fields) -> Fields:
        own = self.appended
        judged = "" if own.result and made.result == UNDETERMINED else made.result
        return Fields(
            own.title or made.title or one_line(own.done or own.result or own.next, MAX_TITLE_CHARS),
            joined(own.done, made.done),
            joined(own.result, judged),
            joined(own.next, made.next),
        )


def by_importance(entries: Iterable[JournalEntry]) -> list[JournalEntry]:
    """Notes and work, then chatter, each newest first. Wherever room is short, the last ones go."""
    return sorted(entries, key=lambda entry: (entry.is_chatter, -entry.updated))
