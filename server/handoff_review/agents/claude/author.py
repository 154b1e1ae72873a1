"""Claude Code as the author of the work."""

from collections.abc import AsyncIterator, Iterator, Sequence
from pathlib import Path

from handoff_review.agents.claude import delivery, forks, history, home, hooks, login, transcript
from handoff_review.agents.claude.home import PROGRAM
from handoff_review.agents.interface import Author, Contact, Env, Handover, HookAnswer, Observation, Payload
from handoff_review.sessions.model.events import Continued
from handoff_review.sessions.model.session import Activity, PastSession, Session

# `bypassPermissions` is left out: only the person's own command line may ask for it.
_MODE_FLAGS = {"default": "manual", **{mode: mode for mode in ("acceptEdits", "auto", "dontAsk", "plan")}}


class ClaudeAuthor(Author):
    def parse(self, payload: Payload, env: Env, parent_pid: int) -> Observation | None:
        return hooks.parse(payload, env)

    def format_answer(self, payload: Payload, answer: HookAnswer) -> Payload | None:
        return hooks.format_answer(payload, answer)

    async def deliver(self, contact: Contact, text: str) -> Handover:
        return await delivery.deliver(contact.session, text)

    def parent_of(self, session: Session, how: Continued, others: Sequence[Session]) -> str | None:
        before = super().parent_of(session, how, others)
        return before or (forks.parent_of(session, others) if how.how == "fork" else None)

    async def notify(self, contact: Contact, text: str) -> bool:
        return bool(contact.session.traits.attended) and await delivery.show_notice(contact.session.id, text)

    def follow(self, contact: Contact) -> AsyncIterator[Observation] | None:
        path = contact.session.traits.transcript
        return transcript.follow(contact.session, Path(path)) if path else None

    def has_received(self, contact: Contact, delivery: str) -> bool:
        path = contact.session.traits.transcript
        return transcript.has_received(Path(path), delivery) if path else False

    def was_deleted(self, contact: Contact) -> bool:
        session = contact.session
        if session.activity is not Activity.ENDED or not session.traits.transcript:
            return False  # a live session may not have written its transcript yet
        path = Path(session.traits.transcript)
        projects = path.parent.parent
        # A transcript moves when its session moves to a worktree.
        return projects.is_dir() and not path.exists() and not any(projects.glob(f"*/{path.name}"))

    def hides_login(self, session: Session, env: Env, *, seen: bool) -> bool:
        return login.is_hidden(env, seen=seen)

    def projects_login(self, folder: Path, env: Env) -> Path | None:
        return login.projects_own(folder, env)

    def resume_command(self, session: Session) -> list[str]:
        # Without the flag it would open in auto mode, whatever mode the session had.
        mode = _MODE_FLAGS.get(session.traits.mode or "", "manual")
        return [PROGRAM, "--resume", session.id, "--permission-mode", mode]

    def history(self, env: Env) -> Iterator[PastSession]:
        return history.past_sessions(home.config(env))
