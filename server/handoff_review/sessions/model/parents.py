"""What a session's process and mode say about the session that it came from."""

from collections.abc import Sequence

from handoff_review.sessions.model.session import Activity, Session

_CLOSE_SECONDS = 2


def share_a_process(one: Session, other: Session) -> bool:
    started_apart = abs((one.pid_started or 0) - (other.pid_started or 0))
    return one.traits.pid == other.traits.pid and started_apart < _CLOSE_SECONDS


def last_in_process(session: Session, others: Sequence[Session]) -> str | None:
    """The session that its window showed before. One that goes on working beside it is other work."""

    def fits(other: Session) -> bool:
        just_ended = not other.live and abs(session.started - other.last_activity) < _CLOSE_SECONDS
        is_known = bool(session.traits.pid) or (just_ended and other.cwd == session.cwd)
        return is_known and share_a_process(session, other) and other.started <= session.started

    last = max(filter(fits, others), key=lambda each: each.last_activity, default=None)
    if not last or last.activity is Activity.BUSY:
        return None
    # The old one's end may be reported just after the new one's start.
    return None if last.last_activity > session.started + (0 if last.live else _CLOSE_SECONDS) else last.id


def may_be_allowed_more(session: Session, task: Sequence[Session]) -> bool:
    """Whether it took over a task in a process or mode in which the person hasn't worked on that."""
    if not session.joined or session.last_used:
        return False
    return not any(
        each.last_used and share_a_process(session, each) and session.traits.mode in (None, each.traits.mode)
        for each in task
    )
