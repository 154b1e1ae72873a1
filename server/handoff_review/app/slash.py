"""`/handoff-review` typed in an agent."""

from typing import Any

from handoff_review.agents.interface import Env
from handoff_review.app.command import Call, Command
from handoff_review.app.command_line import read_words
from handoff_review.app.dispatch import dispatch
from handoff_review.app.jobs import COMMANDS
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Intake
from handoff_review.core.markup import printable
from handoff_review.core.refusal import Refusal

# A focus may well start with one of these, so each is a sub-command only when it stands alone.
_ALONE = ("stop", "cancel", "retry")


class SlashCommands(Service):
    def __init__(self, app: App) -> None:
        super().__init__(app)
        app.service(Intake).run_typed = self._run

    async def _run(self, typed: str, session: str, cwd: str, env: Env) -> str:
        try:
            command, given = read_typed(typed)
            result = await dispatch(Call(self.app, "slash", cwd, env, session=session), command, given)
        except Refusal as refusal:
            return printable(f"{refusal.code}: {refusal.message}\n{refusal.next_step}")
        return printable(result.sentence())


def read_typed(typed: str) -> tuple[Command[Any], dict[str, Any]]:
    """This is prose, not a shell's line: quotes mean nothing, and options come first or not at all."""
    words = typed.split()
    command = COMMANDS["review"]
    named = COMMANDS.get(words[0]) if words else None
    if named and (named.slash or (len(words) == 1 and named.name in _ALONE)):
        command, words = named, words[1:]
    if not words or words[0].startswith("--"):
        if command.name == "feedback" and "--note" in words:
            at = words.index("--note") + 1
            words = [*words[: at - 1], f"--note={' '.join(words[at:])}"]
        return command, read_words(command, words)
    if command.name == "feedback":
        return command, {"note": typed.split(maxsplit=1)[1].strip()}
    return command, read_words(command, ["--", *words])
