"""Gemini CLI as a reviewer, over ACP, with only our tools."""

import asyncio

from handoff_review.agents.gemini import private_home, transcript
from handoff_review.agents.gemini.home import NAME, TITLE, transcripts
from handoff_review.agents.interface import Assignment, Env, Opening
from handoff_review.agents.shared.acp.reviewer import AcpReviewer, TurnAccount
from handoff_review.agents.shared.acp.session import AcpSession
from handoff_review.agents.shared.process import Launch, confine
from handoff_review.sandbox.policy import Confinement
from handoff_review.settings import ReviewerSpec
from handoff_review.usage import Usage


class GeminiReviewer(AcpReviewer):
    title = TITLE
    login = NAME
    tools_limited = True
    checks_login_at_start = True

    async def launch(self, assignment: Assignment) -> Launch:
        return await _launch(assignment, "--acp", "--extensions=none")

    async def opening(self, assignment: Assignment) -> Opening:
        return (await _launch(assignment, f"--resume={assignment.session}")).as_opening()

    def login_kind(self, spec: ReviewerSpec, env: Env) -> str:
        return private_home.login_kind(spec, env)

    def choices(self, spec: ReviewerSpec) -> dict[str, str | None]:
        return {}  # all are set when it starts

    def account(self, acp: AcpSession, assignment: Assignment, since: float) -> TurnAccount:
        """Read from the transcript: ACP's count leaves out thinking tokens, and failed turns."""
        private_home.forget_login(assignment)
        usage = Usage()
        for path in transcripts(private_home.folder_of(assignment), acp.id):
            usage += transcript.spent_since(path, since)
            transcript.set_title(path, assignment.title)
        return TurnAccount(usage)


async def _launch(assignment: Assignment, *words: str) -> Launch:
    env = await asyncio.to_thread(private_home.prepare, assignment)
    model = [f"--model={assignment.spec.model}"] if assignment.spec.model else []
    needs = Confinement(writable=[private_home.folder_of(assignment).parent])
    return await confine(assignment, TITLE, [NAME, *words, *model], needs, env=env)
