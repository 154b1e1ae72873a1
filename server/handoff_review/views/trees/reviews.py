"""The Reviews tree: sessions, their changed files, and their reviews' rounds.

A node's id is its workspace's key, its kind and the names that rebuild it, joined by slashes. A later page
of a long list has its start after the kind, as in `changes+200`.
"""

import os
from functools import cached_property

from handoff_review.changes.model.change_set import ChangeSet, FileChange, LeftOut
from handoff_review.reviews.commands import rejections
from handoff_review.reviews.export import terms
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.status import CheckedStatus, ReviewState
from handoff_review.reviews.storage.index import ReviewSummary
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.sessions.model.session import Session
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import fit, one_line
from handoff_review.text.redaction.secret_files import is_secret_file
from handoff_review.views.editor import actions as steps
from handoff_review.views.editor import addresses, names, status_bar
from handoff_review.views.editor.cache import key_of
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.editor.window import review_of
from handoff_review.views.elements import Action, Node, TreeQuery
from handoff_review.views.trees.files import PAGE, file_row, paged, size, viewed_count
from handoff_review.views.trees.rounds import RoundRows, tokens

_ENDED_SHOWN = 3


async def nodes(services: EditorServices, caller: Caller, query: TreeQuery) -> list[Node]:
    """`caller.cwd` is a workspace."""
    kind, _slash, name = (query.parent or "").partition("/")[2].partition("/")
    kind, _plus, start = kind.partition("+")
    rows = _Rows(services, caller, query.session, int(start) if start.isdecimal() else 0)
    session = rows.sessions.get(name)
    match kind:
        case "":
            return await rows.top()
        case "earlier":
            return rows.earlier()
        case "session" if session:
            return await rows.of_session(session)
        case "changes" if session:
            return await rows.files(session)
        case "review":
            return await rows.rounds.of(rows.review_repo.get(name))
        case "rejections":
            return await rows.rejections()
    return await rows.rounds.below(kind, name)


class _Rows:
    def __init__(self, services: EditorServices, caller: Caller, current: str | None, start: int) -> None:
        self.services, self.caller = services, caller
        self.workspace, self.current, self.start = caller.cwd, current, start
        self.review_repo, self.cache = services.reviews, services.cache
        self.sessions = services.sessions
        self.prefix = key_of(self.workspace)
        self.rounds = RoundRows(services, self.prefix, start)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return names.numbers(self.sessions.in_workspace(self.workspace))

    def _split(self) -> tuple[list[Session | ReviewSummary], list[Session | ReviewSummary]]:
        """What is going on, and what is over. Taking a session's changes costs too much to do for all."""
        sessions = self.sessions.in_workspace(self.workspace)
        wanted = {self.current, *(each.session for each in self.review_repo.open_in(self.workspace))}
        wanted |= {each.id for each in [session for session in sessions if not session.live][:_ENDED_SHOWN]}
        known = {each for session in sessions for each in self.sessions.ids_in_task(session.id)}
        present: list[Session | ReviewSummary] = []
        past: list[Session | ReviewSummary] = []
        for session in sessions:
            (present if session.live or session.id in wanted else past).append(session)
        for review in self.review_repo.index.without_sessions(self.workspace, known):
            (past if review.closed else present).append(review)
        return present, past

    async def top(self) -> list[Node]:
        present, past = self._split()
        rows = []
        for each in present:
            if isinstance(each, ReviewSummary):
                rows.append(await self._open_review(self.review_repo.get(each.id)))
            else:
                review = review_of(self.review_repo, each, self.workspace)
                status = await self.cache.status(review) if review else None
                rows.append(
                    self._session(each, await self.cache.changes_on_disk(each, self.workspace), status)
                )
        if not rows:
            hint = _("No agent has worked here yet. Run `handoff setup`, then ask your agent for a change.")
            start = steps.hand_off_uncommitted(self.workspace)
            rows.append(
                Node(f"{self.prefix}/empty", hint, "empty", tooltip=hint, icon="info", actions=(start,))
            )
        if past:
            rows.append(self._group("earlier", _("Earlier"), len(past), "history"))
        if self.review_repo.rejections.has_any() and (rejections := await self.rejections()):
            rows.append(
                self._group("rejections", _("Remembered rejections"), len(rejections), "circle-slash")
            )
        return rows

    def _group(self, kind: str, label: str, count: int, icon: str) -> Node:
        return Node(
            f"{self.prefix}/{kind}", label, kind, str(count), icon=icon, tone="muted", has_children=True
        )

    def earlier(self) -> list[Node]:
        def row(each: Session | ReviewSummary) -> Node:
            return (
                self._closed_review(each)
                if isinstance(each, ReviewSummary)
                else self._session(each, None, None)
            )

        return paged(f"{self.prefix}/earlier", "", self.start, self._split()[1], row)

    def _session(self, session: Session, changes: ChangeSet | None, status: CheckedStatus | None) -> Node:
        facts, tooltip = [terms.term(session.activity), session.agent], one_line(session.title, 400)
        icon, tone = "hubot", "" if session.live else "muted"
        actions: list[Action] = []
        if status:
            facts = [
                status_bar.state(status),
                status_bar.round_term(status),
                session.agent,
                tokens(status.review.usage),
            ]
            tooltip, (icon, tone) = status_bar.details(self.review_repo, status), status_bar.look(status)
            actions = steps.next_steps(status) + steps.other_steps(status)
        elif not changes or not changes.empty:
            facts += [ngettext("{n} file", "{n} files", len(changes.files))] if changes else []
            actions = [steps.hand_off(session.id)]
        pin = {"folder": self.workspace}
        if session.id == self.current:
            icon = "pinned"
            facts.insert(1, _("pinned"))
            actions.append(Action(_("Unpin"), "editor.pin", pin | {"session": ""}))
        else:
            actions.append(
                Action(_("Pin as the current session"), "editor.pin", pin | {"session": session.id})
            )
        return Node(
            f"{self.prefix}/session/{session.id}",
            names.numbered(session, self._numbers),
            "session",
            " · ".join(filter(None, facts)),
            f"{tooltip}\n{session.agent} · {names.started(session)} · {one_line(session.id)}",
            icon,
            tone,
            has_children=True,
            expanded=bool(
                status or (changes and not changes.empty and (session.live or session.id == self.current))
            ),
            actions=tuple(actions),
        )

    def _label(self, review: Review | ReviewSummary) -> str:
        return (
            _("Review {id}", id=review.id)
            if review.session
            else fit(self.review_repo.title_of(review), names.WIDTH)
        )

    async def _open_review(self, review: Review) -> Node:
        status = await self.cache.status(review)
        return Node(
            f"{self.prefix}/review/{review.id}",
            self._label(review),
            "review",
            " · ".join(
                filter(None, (status_bar.state(status), status_bar.round_term(status), tokens(review.usage)))
            ),
            status_bar.details(self.review_repo, status),
            *status_bar.look(status),
            has_children=True,
            expanded=True,
            actions=(*steps.next_steps(status), *steps.other_steps(status)),
        )

    def _closed_review(self, review: ReviewSummary) -> Node:
        """From its row in the index, so that a long history isn't loaded."""
        state = f"{_(terms.STATES[ReviewState.CLOSED])} · {_('round {n}', n=review.round)}"
        return Node(
            f"{self.prefix}/review/{review.id}",
            self._label(review),
            "review",
            " · ".join(filter(None, (state, tokens(review.usage)))),
            one_line(self.review_repo.title_of(review), 400),
            "archive",
            "muted",
            has_children=True,
            actions=(steps.reopen(review.id), steps.show_report(review.id)),
        )

    async def of_session(self, session: Session) -> list[Node]:
        changes = await self.cache.changes_on_disk(session, self.workspace)
        review = review_of(self.review_repo, session, self.workspace)
        key, address = (
            f"{self.prefix}/changes/{session.id}",
            addresses.of_session(session.id, changes.workspace),
        )
        if changes.files or changes.left_out:
            viewed = await self.services.viewed.paths_in(
                changes.workspace, {each.path for each in changes.files}
            )
            facts = [viewed_count(len(viewed), len(changes.files)), size(*changes.files)]
            facts += [os.path.basename(changes.workspace)] if changes.workspace != self.workspace else []
            first = Node(
                key,
                _("Changes"),
                "changes",
                " · ".join(facts),
                icon="diff-multiple",
                has_children=True,
                expanded=not review,
                actions=(steps.show_diff(address),) if changes.files else (),
            )
        else:
            why = Action(_("Say why"), "diff", {"session": session.id})
            first = Node(key, _("No changes to review"), "note", icon="dash", tone="muted", actions=(why,))
        own = self.review_repo.written_in_task(session.id)
        leading = []
        if not self.start:
            leading = [first, *(await self.rounds.of(review) if review else [])]
            others = (self.review_repo.get(each.id) for each in own if not each.closed)
            leading += [await self._open_review(each) for each in others if each is not review]
        return leading + paged(
            f"{self.prefix}/session",
            session.id,
            self.start,
            [each for each in own if each.closed],
            self._closed_review,
        )

    async def files(self, session: Session) -> list[Node]:
        changes = await self.cache.changes_on_disk(session, self.workspace)

        page = {each.path for each in changes.files[self.start : self.start + PAGE]}
        viewed = set(await self.services.viewed.paths_in(changes.workspace, page))

        def row(each: FileChange | LeftOut) -> Node:
            if isinstance(each, LeftOut):
                return self._left_out(session, changes, each)
            return self._file(session, changes, each, is_viewed=each.path in viewed)

        left_out = {entry.path: entry for entry in changes.left_out}
        entries: list[FileChange | LeftOut] = [*changes.files, *left_out.values()]
        return paged(f"{self.prefix}/changes", session.id, self.start, entries, row)

    def _file(self, session: Session, changes: ChangeSet, file: FileChange, *, is_viewed: bool) -> Node:
        whole = os.path.join(changes.workspace, file.path)
        exclude = Action(_("Leave out of the review"), "exclude", {"session": session.id, "paths": [whole]})
        address = addresses.of_session(session.id, changes.workspace)
        key = f"{self.prefix}/file/{session.id}"
        return file_row(key, changes.workspace, address, file, is_viewed, exclude)

    def _left_out(self, session: Session, changes: ChangeSet, entry: LeftOut) -> Node:
        whole = os.path.join(changes.workspace, entry.path)
        include = Action(_("Count as the session's"), "include", {"session": session.id, "paths": [whole]})
        reason = _("left out: {reason}", reason=one_line(entry.reason))
        return Node(
            f"{self.prefix}/left-out/{session.id}/{entry.path}",
            fit(os.path.basename(entry.path) or entry.path, names.WIDTH),
            "left_out",
            reason,
            f"{one_line(entry.path, 400)}\n{reason}",
            "eye-closed",
            "muted",
            actions=() if os.path.isabs(entry.path) or is_secret_file(entry.path) else (include,),
        )

    async def rejections(self) -> list[Node]:
        listed = await rejections.list_rejections(self.services, self.caller, Arguments())
        return [
            Node(
                f"{self.prefix}/rejection/{each.id}",
                one_line(each.title),
                "rejection",
                " · ".join(one_line(part) for part in (each.path, each.reason) if part),
                one_line(each.reason, 400),
                "circle-slash",
                "muted",
                actions=(
                    Action(_("Forget"), "rejections.forget", {"ids": [each.id], "folder": self.workspace}),
                ),
            )
            for each in listed.rejections
        ]
