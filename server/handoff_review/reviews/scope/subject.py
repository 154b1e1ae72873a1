"""Which session's changes, or which range, a command means."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from pydantic import Field

from handoff_review.changes.model.change_set import ChangeSet, LeftOut, Scope, Tally
from handoff_review.changes.service import Timelines
from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.reviews.model.coverage import changed_lines
from handoff_review.reviews.model.review import Review, Selection
from handoff_review.reviews.model.status import has_passed
from handoff_review.reviews.model.transitions import rounds
from handoff_review.reviews.repository import ReviewRepository
from handoff_review.reviews.scope.coverage import Checkout
from handoff_review.reviews.scope.paths import require_known, require_no_wider_exclusion, workspace_paths
from handoff_review.reviews.scope.revisions import OfGit, require_alone, select_revision, taken_again
from handoff_review.reviews.scope.target import Target, TargetChanges
from handoff_review.reviews.scope.unreviewed import UnreviewedWork, Work
from handoff_review.reviews.storage.index import ReviewSummary
from handoff_review.sessions.callers import Caller, calling_session, is_person, refuse_if_agent
from handoff_review.sessions.model.session import LogKind, Session
from handoff_review.sessions.repository import SessionRepository
from handoff_review.text.i18n import _

# "current": what the open review holds too, until it has passed and new work has begun.
# "next": nothing that an open review has passed. "again": all that the open review holds, even then.
Piece = Literal["current", "next", "again"]


class OfChanges(OfGit):
    session: list[str] = Field([], title="ID", description="whose changes; repeat it to join tasks")
    since: Literal["start", "session", "turn"] | None = Field(
        None,
        description="from the task's start, this session's or the last turn, with what was reviewed before",
    )
    unreviewed: bool = Field(False, description="only the lines that no reviewer has seen")
    include: list[str] = Field([], title="PATH", description="count these changes, whoever made them")
    exclude: list[str] = Field([], title="PATH", description="leave these changes out")


@dataclass(frozen=True)
class Subject:
    """What is to be reviewed, and the changes that it has now."""

    author: Session | None
    target: Target
    work: Work

    @property
    def changes(self) -> ChangeSet:
        return self.work.changes


class Subjects:
    def __init__(
        self,
        reviews: ReviewRepository,
        targets: TargetChanges,
        unreviewed: UnreviewedWork,
        sessions: SessionRepository,
        timelines: Timelines,
    ) -> None:
        self._reviews = reviews
        self._targets = targets
        self._unreviewed = unreviewed
        self._sessions = sessions
        self._timelines = timelines

    async def choose(
        self, caller: Caller, asked: OfChanges, piece: Piece = "current", *, no_author: bool = False
    ) -> Subject:
        here = await caller.workspace(self._timelines)
        require_alone(asked, {"--session": asked.session, "--since": asked.since, "--include": asked.include})
        options = await self._options(caller, here, asked)
        named = self.named_session(caller, asked.session)
        options = replace(options, joined=self._joined(named, asked))
        if options.revision:
            subject = await self._of_range(here, None, replace(options, joined=()), piece)
        elif asked.base:
            if named and asked.session:
                author = self._sessions.current(named.id)
            else:
                asker = named and self._sessions.current(named.id)
                author = None if no_author else await self._writer(here, options, asker)
            subject = await self._of_range(here, author, options, piece)
        else:
            session = named or await self._session_meant(here, asked, options, piece)
            subject = await self.of_session(session, here, asked, options, piece)
        self._require_includable(subject.target, options.include)
        paths = workspace_paths(caller.cwd, here, (*asked.include, *asked.exclude))
        await require_known(self._timelines, paths, subject.changes, options.base_commit, options.commit)
        return subject

    async def again(self, caller: Caller, review: Review, asked: OfChanges) -> Subject:
        """All that an open review holds, with the paths that are asked for counted in or out."""
        options = await self._options(caller, await caller.workspace(self._timelines), asked)
        paths, review = _with_paths_of(review, options), await self.moved_on(caller, review)
        target = replace(
            Target.of(review),
            selection=replace(review.selection, include=paths.include, exclude=paths.exclude),
        )
        self._require_includable(target, options.include)
        work = await self._unreviewed.for_first_brief(target, [review.id])
        ends = target.selection.base_commit, target.selection.commit
        await require_known(self._timelines, (*options.include, *options.exclude), work.changes, *ends)
        return Subject(self._reviews.author_of(review), target, work)

    async def moved_on(self, caller: Caller, review: Review) -> Review:
        """With what has been committed, staged or pushed since its last round."""
        if not review.revision:
            return review
        if review.revision.kind == "pr":
            refuse_if_agent(self._sessions, caller)
        taken = await taken_again(self._timelines, review, caller.env)
        await self._complete_clone(caller, review.workspace, taken)
        return rounds.move_to(review, taken)

    async def _complete_clone(self, caller: Caller, workspace: str, selection: Selection) -> None:
        if selection.base_commit and is_person(self._sessions, caller):
            await self._timelines.fetch_missing(workspace, selection.base_commit, selection.commit)

    def _require_includable(self, target: Target, paths: Sequence[str]) -> None:
        stored = set(self._targets.scope(target).exclude).difference(target.selection.exclude)
        require_no_wider_exclusion(paths, sorted(stored))

    async def _options(self, caller: Caller, here: str, asked: OfChanges) -> Selection:
        include, exclude = (
            workspace_paths(caller.cwd, here, paths) for paths in (asked.include, asked.exclude)
        )
        if (include or asked.git_options) and not is_person(self._sessions, caller):
            # An agent can't get round an exclusion, by naming its path or by reviewing a range.
            flagged = tuple(
                path for review in self._reviews.open_in(here) for path in review.selection.exclude
            )
            stored = self._targets.scope(Target(await self._checkout(here), None, Selection())).exclude
            if not {*flagged, *stored}.isdisjoint(include):
                refuse_if_agent(self._sessions, caller)
            exclude += flagged if asked.git_options else ()
        if asked.pr:
            refuse_if_agent(self._sessions, caller)
        if asked.names_revision:
            selection = await select_revision(self._timelines, here, asked, caller.env)
        else:
            start = await self._timelines.resolve(here, asked.base) if asked.base else None
            selection = Selection(asked.base, start)
        await self._complete_clone(caller, here, selection)
        return replace(
            selection,
            skip_merged=asked.since is None,
            skip_reviewed=asked.unreviewed or not (asked.git_options or asked.since),
            include=include,
            exclude=exclude,
        )

    def named_session(self, caller: Caller, names: Sequence[str]) -> Session | None:
        """Of those named, the one whose task the person used last. Else the one that the command is from."""
        sessions = self._sessions
        if names:
            named = map(sessions.named, names)
            return max(named, key=lambda each: (sessions.current(each.id) or each).precedence)
        return sessions.get(caller.session) or calling_session(sessions, caller)

    def _joined(self, author: Session | None, asked: OfChanges) -> tuple[str, ...]:
        """The other tasks that are named."""
        named = list(map(self._sessions.named, asked.session))
        if len({each.id for each in named}) > 1 and asked.since in ("session", "turn"):
            raise Refusal(
                Code.INVALID,
                _("--since {since} goes with one --session.", since=asked.since),
                _("Drop one of them."),
            )
        return tuple(sorted({each.task for each in named} - {author and author.task}))

    async def has_uncommitted(self, session: Session) -> bool:
        """Whether its task has lines that are neither reviewed nor committed."""
        for workspace in filter(os.path.isdir, (session.workspace, *session.elsewhere)):
            own = (await self._in_workspace(session, workspace, OfChanges(), Selection(), "next")).changes
            if own.empty:
                continue
            if not (await self._timelines.head(workspace))[1]:
                return True
            if _overlap(own, await self._timelines.range_changes(workspace, "HEAD", Scope())):
                return True
        return False

    async def of_session(
        self, session: Session, here: str, asked: OfChanges, options: Selection, piece: Piece
    ) -> Subject:
        """Its changes here; with none, those in the tree where it went on to work."""
        if asked.since == "session":
            without = tuple(each for each in self._sessions.ids_in_task(session.id) if each != session.id)
            options = replace(options, without=without)
        else:
            session = self._sessions.current(session.id) or session
        team = [each for key in (session.id, *options.joined) for each in self._sessions.of_task(key)]
        latest = await self._timelines.workspaces_of(session.id)
        rest = (workspace for each in team for workspace in (each.workspace, *each.elsewhere))
        subjects = [
            await self._in_workspace(session, workspace, asked, options, piece)
            for workspace in dict.fromkeys([here, *latest, *rest])
            if any(each.works_in(workspace) for each in team) and os.path.isdir(workspace)
        ]
        if not subjects:
            target = Target(await self._checkout(here), session.id, options)
            return Subject(session, target, Work(ChangeSet(here, session.last_activity)))
        chosen, *others = [subject for subject in subjects if not subject.changes.empty] or subjects[:1]
        reason = _("the session also changed this workspace: review it from there")
        left_out = (*chosen.changes.left_out, *(LeftOut(other.changes.workspace, reason) for other in others))
        return replace(chosen, work=replace(chosen.work, changes=replace(chosen.changes, left_out=left_out)))

    async def tallies(
        self,
        workspace: str,
        sessions: Sequence[Session],
        asked: OfChanges,
        options: Selection,
        piece: Piece = "current",
    ) -> dict[str, Tally]:
        """By session, the size of its changes there. It is quick even for hundreds of ended sessions."""
        checkout, found, scopes = await self._checkout(workspace), {}, {}
        has_coverage = options.skip_reviewed and self._reviews.coverage.has_any(checkout.repository)
        history = self._reviews.index.in_workspace(workspace) if has_coverage else []
        reported = (each for each in reversed(history) if each.reported_at and not each.replaced)
        last = {self._sessions.task_of(each.session): each for each in reported}
        for session in sessions:
            latest = last.get(session.task)
            if has_coverage and (session.live or (latest and not (latest.closed and latest.is_whole))):
                changes = (await self._in_workspace(session, workspace, asked, options, piece)).changes
                found[session.id] = Tally(len(changes.files), changes.empty)
            else:
                # A review that held all of a session's work leaves only what came after it.
                since = latest.reported_at if latest else self._start(session, asked)
                scopes[session.id] = self._targets.scope(
                    Target(checkout, session.id, replace(options, since=since))
                )
        return found | await self._timelines.tallies(workspace, scopes)

    async def _checkout(self, workspace: str) -> Checkout:
        return Checkout(workspace, await self._timelines.repository_of(workspace))

    async def _of_range(
        self, workspace: str, author: Session | None, options: Selection, piece: Piece
    ) -> Subject:
        session = author.id if author else None
        if (opened := self._reviews.open_for(workspace, session, options.base)) and piece != "current":
            options = _with_paths_of(opened, options)
        target = Target(await self._checkout(workspace), session, options)
        ignoring = [opened.id] if opened and piece == "again" else []
        return Subject(author, target, await self._unreviewed.for_first_brief(target, ignoring))

    async def _writer(self, workspace: str, options: Selection, asker: Session | None) -> Session | None:
        """The one live session that wrote lines of the range, if there is just one."""
        live = [asker] if asker else [each for each in self._sessions.in_workspace(workspace) if each.live]
        if not live:
            return None
        in_range = await self._targets.changes(Target(await self._checkout(workspace), None, options))
        own = []
        for session in live:
            first, *also = self._sessions.ids_in_task(session.id)
            scope = Scope(skip_merged=False, also=tuple(also))
            own.append(await self._timelines.changes(workspace, first, scope))
        writers = [session for session, changes in zip(live, own, strict=True) if _overlap(changes, in_range)]
        return writers[0] if len(writers) == 1 else None

    async def _session_meant(self, here: str, asked: OfChanges, options: Selection, piece: Piece) -> Session:
        """Live ones come before ended ones, and those with changes before those without."""
        candidates = self._sessions.in_workspace(here)
        if not candidates:
            raise Refusal(
                Code.NO_SESSION,
                _("No agent's session has been seen in {workspace}.", workspace=here),
                _(
                    "Go to the folder where your agent works. If this is it, run `handoff setup` and restart "
                    "the agent, or take the uncommitted changes with --base HEAD."
                ),
            )
        for live in (True, False) if len(candidates) > 1 else ():
            group = [session for session in candidates if session.live == live]
            changed = await self._with_changes(group, here, asked, options, piece)
            if piece == "next":
                reviews = {key: self._reviews.open_for(workspace, key) for key, workspace in changed.items()}
                changed = {
                    key: changed[key] for key, each in reviews.items() if not each or has_passed(each)
                } or changed
            if len(fitting := [session for session in group if session.id in changed]) > 1:
                raise several_sessions(fitting)
            if fitting:
                return fitting[0]
        in_review = {review.session for review in self._reviews.open_in(here)}
        return next((each for each in candidates if each.id in in_review), candidates[0])

    async def _with_changes(
        self, group: Sequence[Session], here: str, asked: OfChanges, options: Selection, piece: Piece
    ) -> dict[str, str]:
        """By session: a workspace that it has changed, which is this one if it is among them."""
        others = {workspace for session in group for workspace in (session.workspace, *session.elsewhere)}
        changed: dict[str, str] = {}
        for workspace in filter(os.path.isdir, [here, *sorted(others - {here})]):
            rest = [session for session in group if session.works_in(workspace) and session.id not in changed]
            tallies = await self.tallies(workspace, rest, asked, options, piece)
            changed |= {session: workspace for session, tally in tallies.items() if not tally.empty}
        return changed

    async def _in_workspace(
        self, session: Session, workspace: str, asked: OfChanges, options: Selection, piece: Piece
    ) -> Subject:
        checkout, opened = await self._checkout(workspace), self._reviews.open_for(workspace, session.id)
        history = [each for each in self._reviews.written_in_task(session.id) if each.workspace == workspace]
        options = replace(options, since=self._start(session, asked))
        if opened and piece != "current":
            options = _with_paths_of(opened, options)

        async def subject(selection: Selection, *ignoring: str) -> Subject:
            target = Target(checkout, session.id, selection)
            return Subject(session, target, await self._unreviewed.for_first_brief(target, ignoring))

        if not options.skip_reviewed:
            return await subject(options)
        if (
            opened
            and opened.reported_snapshots
            and (asked.unreviewed or (has_passed(opened) and piece != "again"))
        ):
            after = replace(_with_paths_of(opened, options), reviewed_until=_reviewed_until(history))
            # A range's or a turn's briefs may build on lines of the session's that no reviewer has seen.
            is_narrower = opened.base or opened.selection.since
            new = await subject(replace(after, follows=None if is_narrower else opened.id))
            if piece == "next" or asked.unreviewed or not new.changes.empty:
                return new
        until = _reviewed_until([each for each in history if each.closed])
        follows = opened.selection.follows if opened else None
        return await subject(
            replace(options, reviewed_until=until, follows=follows), *([opened.id] if opened else [])
        )

    def _start(self, session: Session, asked: OfChanges) -> float | None:
        if asked.since == "session":
            return session.started - 0.001
        if asked.since != "turn":
            return None
        log = (
            line for each in self._sessions.ids_in_task(session.id) for line in self._sessions.log.read(each)
        )
        prompts = [line.at for line in log if line.kind is LogKind.PROMPT]
        return max(prompts) - 0.001 if prompts else None


def _reviewed_until(history: Sequence[ReviewSummary]) -> float | None:
    own = (each for each in history if not each.replaced)
    return max((each.reported_at for each in own if each.reported_at), default=None)


def _with_paths_of(review: Review, options: Selection) -> Selection:
    """A review that takes an open one's place keeps its paths and tasks, unless it is told otherwise."""
    earlier = review.selection
    include = (*(path for path in earlier.include if path not in options.exclude), *options.include)
    exclude = (*(path for path in earlier.exclude if path not in options.include), *options.exclude)
    return replace(
        options,
        include=tuple(dict.fromkeys(include)),
        exclude=tuple(dict.fromkeys(exclude)),
        joined=tuple(sorted({*earlier.joined, *options.joined})),
    )


def _overlap(own: ChangeSet, in_range: ChangeSet) -> bool:
    files = {file.path: file for file in in_range.files}
    named = {entry.path for entry in in_range.left_out if entry.unseen_work}
    return any(entry.unseen_work and entry.path in named for entry in own.left_out) or any(
        file.path in files
        and (not (file.added or file.removed) or changed_lines(file) & changed_lines(files[file.path]))
        for file in own.files
    )


def several_sessions(sessions: Sequence[Session], option: str = "session") -> Ambiguous:
    choices = {session.id: f"{session.title} ({session.agent}, {session.activity})" for session in sessions}
    return Ambiguous(
        _("Several sessions fit: {ids}.", ids=", ".join(list(choices)[:10])),
        _("Choose one with --{option} ID.", option=option),
        option,
        choices,
    )
