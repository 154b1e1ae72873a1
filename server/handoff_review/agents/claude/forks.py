"""Finding the session that a fork was made from. Its hooks don't say."""

from collections.abc import Sequence
from pathlib import Path

from handoff_review.agents.claude import command_line
from handoff_review.agents.shared.json_lines import newest_first, read_rows
from handoff_review.sessions.model.session import Session

_SESSIONS_SEARCHED = 30


def parent_of(session: Session, others: Sequence[Session]) -> str | None:
    """For `--fork-session`, which writes no transcript until its first prompt."""
    return _by_transcript(session, others) or _by_command_line(session, others)


def _by_transcript(session: Session, others: Sequence[Session]) -> str | None:
    """A fork's rows keep the ids that they had."""
    rows = read_rows(Path(session.traits.transcript), '"uuid"') if session.traits.transcript else ()
    if not (first := next((row["uuid"] for row in rows if isinstance(row.get("uuid"), str)), None)):
        return None
    earlier = (each for each in others if each.started < session.started)
    for other in sorted(earlier, key=lambda each: -each.last_activity)[:_SESSIONS_SEARCHED]:
        path = other.traits.transcript
        if path and any(row.get("uuid") == first for row in read_rows(Path(path), first)):
            return other.id
    return None


def _by_command_line(session: Session, others: Sequence[Session]) -> str | None:
    words = command_line.words_of(session)
    named = command_line.value_of(words, "-r", "--resume")
    if not {"-c", "--continue"}.isdisjoint(words) and session.traits.transcript:
        dated = newest_first(Path(session.traits.transcript).parent.glob("*.jsonl"))
        at, latest = next(((at, path.stem) for at, path in dated if path.stem != session.id), (0, None))
        if at > session.started:
            return None  # Which was the latest then can no longer be told.
        # An attended session passes over unattended ones.
        fitting = (each for each in others if each.traits.attended or not session.traits.attended)
        return next((each.id for each in fitting if each.id == latest), None)
    return next((each.id for each in others if each.id == named), None)
