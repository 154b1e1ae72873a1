"""Giving a model one turn as a read-only reviewer: which agent, with what environment, for how long."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import Assignment, Env, Reply, Reviewer, ReviewerProgress
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.protection import Protection
from handoff_review.sessions.model.session import Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.sessions.reviewer_login import AnotherAccount, Login, choose_login, choose_program
from handoff_review.settings import ReviewerSpec, Settings
from handoff_review.store.config import ConfigFile
from handoff_review.text.i18n import _
from handoff_review.text.nearest import nearest
from handoff_review.usage import Usage
from handoff_review.workspace.git.roots import linked_worktrees, main_worktree, require_folder
from handoff_review.workspace.secrets import history_folders

_SUMMARY_SECONDS = 120


def spec_named(choice: str, settings: Settings, author: Session | None = None) -> ReviewerSpec:
    """`NAME[:MODEL]`, from config or a known agent. The author's own agent defaults to its model."""
    name, _colon, model = settings.spelled(choice).partition(":")
    spec = settings.reviewers.get(name) or ReviewerSpec(agent=name or "?")
    if spec.agent and spec.agent not in registry.names():
        known = registry.names()
        if name not in settings.reviewers:
            known = list(dict.fromkeys([*settings.reviewers, *known, "checks"]))
        near = nearest(spec.agent, known)
        guess = _("Did you mean {key}?", key=near) if near and near != spec.agent else ""
        raise Refusal(
            Code.NO_AGENT,
            _("There is no reviewer or agent named {name}.", name=spec.agent),
            f"{guess} {_('Choose one of: {names}.', names=', '.join(known))}".lstrip(),
        )
    if model:
        spec = spec.model_copy(update={"model": model})
    if author and spec.agent == author.agent and not spec.provider:
        inherited = {"model": spec.model or author.traits.model, "provider": author.traits.provider}
        spec = spec.model_copy(update=inherited)
    return spec


def require_configured(choices: Iterable[str], settings: Settings, own_agents: Iterable[str]) -> None:
    """For an agent's request. Even another model may be another vendor's, so it must be listed too."""
    review = settings.review
    allowed = dict.fromkeys(
        [*review.reviewers, *review.base_reviewers, *settings.reviewers, *own_agents, "checks"]
    )
    if unknown := next((choice for choice in choices if choice not in allowed), None):
        raise Refusal(
            Code.WRONG_SESSION,
            _(
                "An agent can ask only for reviewers that the person configured, and {name} isn't one.",
                name=unknown,
            ),
            _(
                "Choose one of: {names}. The person can add others to `review.reviewers`.",
                names=", ".join(allowed),
            ),
        )


def reviewer_for(spec: ReviewerSpec) -> Reviewer:
    if spec.agent:
        return registry.load(spec.agent).reviewer
    from handoff_review.agents.shared.acp.reviewer import AcpReviewer  # would slow the hub's start

    return AcpReviewer()


async def _run_in_time(assignment: Assignment, progress: ReviewerProgress, seconds: float) -> Reply:
    try:
        async with asyncio.timeout(seconds):
            return await reviewer_for(assignment.spec).run(assignment, progress)
    except TimeoutError:
        raise Refusal(
            Code.REVIEW_FAILED,
            _("The reviewer timed out: it gave no report within {n:g} seconds.", n=seconds),
            _("Run `handoff retry`, or raise `review.timeout_seconds`."),
        ) from None


@dataclass(frozen=True)
class _UsageOnlyProgress:
    sessions: SessionRepository
    count: Callable[[Usage], None]

    def started(self, session: str, protection: Protection) -> None:
        self.sessions.log.claim(session, "")

    def doing(self, activity: str) -> None:
        pass

    def spent(self, usage: Usage) -> None:
        self.count(usage)


class ReviewerLauncher:
    def __init__(
        self, folder: Path, sessions: SessionRepository, timelines: Timelines, config: ConfigFile
    ) -> None:
        self._folder = folder
        self._sessions = sessions
        self._timelines = timelines
        self._config = config
        self._running = 0
        self._turn_ended = asyncio.Event()

    async def take_turn(self, assignment: Assignment, progress: ReviewerProgress, seconds: float) -> Reply:
        """Each turn is a process, and the hub has one limit for them. Waiting doesn't count as its time."""
        while self._running >= self._config.current().review.max_processes:
            progress.doing(_("waiting for another reviewer to finish"))
            await self._turn_ended.wait()
            progress.doing("")
        self._running += 1
        try:
            return await _run_in_time(assignment, progress, seconds)
        finally:
            self._running -= 1
            self._turn_ended.set()
            self._turn_ended.clear()

    def login_for(
        self, spec: ReviewerSpec, author: Session | None, asker: Env, *, follows_author: bool
    ) -> Login:
        """With `follows_author`, a login that may not be the author's is refused."""
        login = choose_login(spec, asker, self._sessions.contact(author) if author else None)
        if author and follows_author and login.in_doubt:
            raise AnotherAccount(registry.load(author.agent), login.projects_settings)
        return login

    async def assignment_for(
        self,
        spec: ReviewerSpec,
        workspace: str,
        scratch: Path,
        login: Login,
        title: str,
        files: str | None = None,
    ) -> Assignment:
        """With an empty prompt, for the caller to fill in. `files` is read in the workspace's place."""
        require_folder(workspace)
        scratch.mkdir(parents=True, exist_ok=True)
        sockets = [path for agent in registry.load_all() for path in agent.sockets(login.env)]
        folders = filter(None, (workspace, files))
        secrets = [Path(path) for folder in folders for path in await self._timelines.secret_files(folder)]
        checkouts, histories = await asyncio.to_thread(_repository_of, workspace)
        program, env = await asyncio.to_thread(choose_program, spec, login, (workspace, *checkouts))
        return Assignment(
            prompt="",
            title=title,
            spec=spec,
            workspace=Path(files or workspace),
            stands_for=Path(workspace) if files else None,
            scratch=scratch,
            env=env,
            program=program,
            hidden=(self._folder, Path(places.config_file()), *sockets, *secrets),
            checkouts=(*checkouts, Path(workspace)) if files else checkouts,
            histories=histories,
            read_only=self._config.current().review.read_only,
        )

    async def ask_once(
        self,
        spec: ReviewerSpec,
        workspace: str,
        login: Login,
        prompt: str,
        spent: Callable[[Usage], None],
        files: str | None = None,
    ) -> str:
        """A short answer from a session that is never resumed, such as a summary."""
        folder = self._folder / "reviewers"
        folder.mkdir(exist_ok=True)
        scratch = Path(tempfile.mkdtemp(prefix="once-", dir=folder))
        try:
            assignment = await self.assignment_for(
                spec, workspace, scratch, login, "Handoff Review: summary", files
            )
            seconds = min(_SUMMARY_SECONDS, self._config.current().review.timeout_seconds)
            assignment = replace(assignment, prompt=prompt, once=True)
            return (await self.take_turn(assignment, _UsageOnlyProgress(self._sessions, spent), seconds)).text
        finally:
            await remove_scratch(scratch)


def _repository_of(workspace: str) -> list[tuple[Path, ...]]:
    """The other checkouts, and version control's folders."""
    checkouts = {main_worktree(workspace), *linked_worktrees(workspace)} - {workspace}
    return [tuple(map(Path, group)) for group in (checkouts, history_folders(workspace))]


async def remove_scratch(scratch: Path) -> None:
    for folder in list(scratch.parent.glob(f"{scratch.name}*")):
        await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)
