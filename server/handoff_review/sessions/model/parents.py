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
    if not last or last.activity is Activity.BUSY or (last.live and last.last_activity > session.started):
        return None
    return last.id


def may_be_allowed_more(session: Session, parent: Session | None) -> bool:
    """Whether it took over a task in another mode, or an unknown one, and the person has yet to use it."""
    if not session.joined or session.last_used or not parent:
        return False
    if session.traits.mode is None:
        return not share_a_process(session, parent)
    return session.traits.mode != parent.traits.mode
