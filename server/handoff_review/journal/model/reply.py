"""An agent's reply as an entry's fields."""

from handoff_review.journal.model.fields import clean, sentences
from handoff_review.text.markup import well_formed
from handoff_review.text.redaction import redact
from handoff_review.text.statements import statements


def split_reply(reply: str) -> tuple[str, str]:
    """What was said and what is left to do, both redacted."""
    parts = list(statements(redact(well_formed(reply[:30_000]))))
    said = sentences(text for text, is_left in parts if not is_left)
    left = sentences(text for text, is_left in parts if is_left)
    return clean(said, 3000), clean(left, 1000)
