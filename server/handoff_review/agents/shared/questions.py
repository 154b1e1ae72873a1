"""The person's answers in a question dialog. All the agents describe the questions alike."""

from collections.abc import Iterable, Iterator, Sequence

from handoff_review.agents.interface import Payload
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS
from handoff_review.sessions.model.events import Answered


def answered(questions: Sequence[Payload], answers: Iterable[str | Sequence[str] | None]) -> list[Answered]:
    """`answers` has each question's chosen labels or typed text, and is read only here.

    Answers in a shape that we don't know are dropped, so that the call's end isn't.
    """
    try:
        return list(_answered(questions, answers))
    except SHAPE_ERRORS:
        return []


def _answered(
    questions: Sequence[Payload], answers: Iterable[str | Sequence[str] | None]
) -> Iterator[Answered]:
    for question, answer in zip(questions, answers, strict=False):
        meanings = {each["label"]: each.get("description") for each in question.get("options") or ()}
        chosen = filter(None, [answer] if isinstance(answer, str) else answer or ())
        if text := "; ".join(f"{each} ({meanings[each]})" if meanings.get(each) else each for each in chosen):
            choices = f" [{' | '.join(meanings)}]" if meanings else ""
            yield Answered(f"{question['question']}{choices}", text)
