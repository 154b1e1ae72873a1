"""What the person decided and what the author admitted, picked out of a task's log."""

import re
from collections.abc import Iterator, Sequence

from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.text.markup import shorten
from handoff_review.text.statements import statements

_QUESTION_CHARS = 1000
_BARE_ANSWER_CHARS = 40
_LAST_CHARS = 4000  # of a reply, in which its question is looked for
_REPLIES_READ = 200

_QUESTION = re.compile(r"[?？][*_\"”')）]*(\s|$)|？")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_CHOICE = re.compile(r"\b(which|or|prefer|choose|pick|options?)\b|哪|[还還]是|[选選]", re.IGNORECASE)
_OPTION = re.compile(r"^\W*\w[).:：、]\W*\s*\S|\b[Oo]ption \w\b|\b[A-Da-d1-4]\)|方案")
_GOES_ON = re.compile(
    r"\b(continue|go (on|ahead)|carry on|keep going|proceed|next|the rest|(step|part|phase) \w+)\b"
    r"|[继繼][续續]|下一步",
    re.IGNORECASE,
)
_GAP = re.compile(
    r"\b(not sure|unsure|un(tested|verified|handled|implemented)|TODO|assum\w+|known (gap|issue|bug)s?"
    r"|limitations?|caveats?|stubbed|hard-?coded for now|workaround|still (fail|need|broken|missing)\w*"
    r"|(could|did|have|was) ?n[o']t|unable to|skipped the|left (out|for later)"
    r"|(not|\w+n't) (yet|handled?|implemented|tested|supported|covered|verified))\b"
    r"|不[确確]定|假[设設]|[没沒未]有?([测測][试試]|[处處]理|[实實][现現]|[验驗][证證])",
    re.IGNORECASE,
)


def persons_words(log: Sequence[LogLine], since: float) -> list[str]:
    """Each prompt and answer after `since`, with the question that it answers."""
    words, reply = [], ""
    for line in log:
        if line.kind is LogKind.REPLY:
            reply = line.text
        elif line.kind in (LogKind.PROMPT, LogKind.ANSWER):
            text = line.text.strip()
            if line.at > since:
                question = line.output if line.kind is LogKind.ANSWER else _question_in(reply, text)
                asked = shorten(question.strip(), _QUESTION_CHARS)
                words.append(f"{text}\n\n(In answer to the author's question: {asked})" if asked else text)
            reply = ""
    return words


def earlier_request(log: Sequence[LogLine], since: float) -> str:
    """The task's first prompt, if it came before `since` and the work after that goes on with it."""
    prompts = [line for line in log if line.kind is LogKind.PROMPT]
    if not prompts or prompts[0].at > since:
        return ""
    later = next((line.text for line in prompts if line.at > since), None)
    has_plan = any(line.kind is LogKind.PLAN and line.at <= since for line in log)
    return prompts[0].text if has_plan or later is None or _GOES_ON.search(later[:200]) else ""


def _question_in(reply: str, answer: str) -> str:
    """The question and its options, without the claims around them."""
    lines = [line for line in reply[-_LAST_CHARS:].splitlines() if line.strip()]
    asking = [number for number, line in enumerate(lines) if _QUESTION.search(line)]
    is_choice = any(_CHOICE.search(lines[number]) for number in asking)
    if not asking and (len(answer) > _BARE_ANSWER_CHARS or not _CHOICE.search("\n".join(lines))):
        return ""
    kept = []
    for number, line in enumerate(lines):
        is_near = any(abs(number - each) <= 4 for each in asking)
        if _OPTION.search(line) or (is_choice and is_near):
            kept.append(shorten(line, _QUESTION_CHARS // 3) if len(lines) > 1 else line)
        elif number in asking:
            kept += filter(_QUESTION.search, _SENTENCE_END.split(line))
    text = "\n".join(kept)
    return text if len(text) <= _QUESTION_CHARS else "…" + text[1 - _QUESTION_CHARS :]


def admissions(log: Sequence[LogLine]) -> list[str]:
    """The gaps and doubts in any reply, and the questions in the last. The newest reply's come first."""
    replies = [line.text for line in reversed(log) if line.kind is LogKind.REPLY][:_REPLIES_READ]
    found = (each for age, reply in enumerate(replies) for each in _open_points(reply, is_last=not age))
    return list(dict.fromkeys(found))


def _open_points(reply: str, *, is_last: bool) -> Iterator[str]:
    for text, is_left in statements(reply):
        if is_left or _GAP.search(text.replace("’", "'")) or (is_last and text.endswith(("?", "？"))):
            yield text
