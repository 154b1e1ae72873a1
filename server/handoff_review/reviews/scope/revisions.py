"""Reviews of what git holds: a commit, a range of commits, the index or a pull request."""

import asyncio
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache

from pydantic import Field

from handoff_review.changes.service import Timelines
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import Review, Revision, Selection
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.workspace.files.disk import is_settled, settled_stamp
from handoff_review.workspace.git.fetching import fetch_pull_request
from handoff_review.workspace.git.github import GitHub
from handoff_review.workspace.git.index_commit import commit_of_index
from handoff_review.workspace.git.refs import Refs
from handoff_review.workspace.git.roots import git_folders, relative_to

Env = Mapping[str, str]


class OfGit(Arguments):
    base: str | None = Field(
        None, title="REF", description="take everything since this git ref instead, or the commits in A..B"
    )
    commit: str | None = Field(None, title="REV", description="take this commit instead")
    staged: bool = Field(False, description="take what is staged instead")
    pr: int | None = Field(None, ge=1, title="N", description="take this GitHub pull request instead")

    @property
    def git_options(self) -> list[str]:
        given = {"--base": self.base, "--commit": self.commit is not None, "--staged": self.staged}
        return [name for name, value in (*given.items(), ("--pr", self.pr)) if value]

    @property
    def names_revision(self) -> bool:
        """Whether the working tree plays no part."""
        return self.commit is not None or bool(self.staged or self.pr or ".." in (self.base or ""))


async def select_revision(timelines: Timelines, workspace: str, asked: OfGit, env: Env) -> Selection:
    return await asyncio.to_thread(_select, workspace, timelines.refs_of(workspace), asked, env)


async def as_of_now(
    timelines: Timelines, workspace: str, selection: Selection, env: Env | None = None
) -> Selection:
    """A range and the index move by themselves. A commit and a pull request stay as they were last taken."""
    if not selection.revision or selection.revision.kind in ("commit", "pr"):
        return selection
    return await asyncio.to_thread(_moved, workspace, timelines.refs_of(workspace), selection, env or {})


async def taken_again(timelines: Timelines, review: Review, env: Env) -> Selection:
    """For the next round. For a pull request this reaches GitHub, so only the person may ask."""
    if not review.revision:
        return review.selection
    refs = timelines.refs_of(review.workspace)
    return await asyncio.to_thread(_moved, review.workspace, refs, review.selection, env)


async def is_checked_out(timelines: Timelines, review: Review, path: str) -> bool:
    """Whether the file on disk is the review's, but for edits that aren't committed."""
    revision = review.revision
    if not revision or revision.kind == "staged":
        return True
    return await asyncio.to_thread(timelines.refs_of(review.workspace).has_checked_out, revision.commit, path)


def _select(workspace: str, refs: Refs, asked: OfGit, env: Env) -> Selection:
    if not git_folders(workspace):
        refs.require("HEAD")
    if asked.pr:
        return _moved(
            workspace, refs, Selection(f"--pr {asked.pr}", revision=Revision("pr", str(asked.pr))), env
        )
    if asked.staged:
        staged = Revision("staged", "index")
        return _moved(workspace, refs, Selection("--staged", refs.merge_base("HEAD"), revision=staged), env)
    if asked.commit is not None:
        commit = Revision("commit", _lasting(refs, asked.commit))
        return _moved(
            workspace, refs, Selection(f"--commit {refs.require(asked.commit)[:10]}", revision=commit), env
        )
    first, last = _ends(asked.base or "")
    start = refs.merge_base(first, last)
    return _moved(
        workspace, refs, Selection(asked.base, start, revision=Revision("range", _lasting(refs, last))), env
    )


def _ends(text: str) -> tuple[str, str]:
    """Of `A..B` or `A...B`. As for git, a missing end is HEAD."""
    first, _dots, last = text.partition("..")
    return first or "HEAD", last.removeprefix(".") or "HEAD"


def _lasting(refs: Refs, name: str) -> str:
    """What later rounds follow. By then `HEAD~2` may be another commit, and `HEAD` another branch."""
    if name in ("HEAD", "@"):
        branch = refs.head()[0]
        return f"refs/heads/{branch}" if branch and refs.commit(name) else "HEAD"
    return name if refs.is_branch(name) else refs.require(name)


def _moved(workspace: str, refs: Refs, selection: Selection, env: Env) -> Selection:
    revision, start = selection.revision, selection.base_commit
    assert revision
    if revision.kind == "pr":
        pull = GitHub(workspace, env).pull_request(int(revision.name))
        fetch_pull_request(workspace, refs, pull, env)
        revision = replace(revision, commit=pull.head, description=f"{pull.title}\n\n{pull.body or ''}")
        return replace(selection, base_commit=refs.merge_base(pull.base, pull.head), revision=revision)
    # Not GIT_AUTHOR_EMAIL: in a hook, git sets that to the author of whatever was just picked.
    email = env.get("GIT_COMMITTER_EMAIL", "")
    if revision.kind == "staged":
        assert start
        # The index also holds whatever has been pulled or checked out since the review began.
        is_own = (head := refs.commit("HEAD")) in (None, start) or refs.are_own(start, head or "", email)
        # In a hook of `git commit -a`, what is about to be committed is in another index.
        index = os.path.join(workspace, env.get("GIT_INDEX_FILE", "."))
        name = relative_to(_git_folder(workspace), os.path.realpath(index)) or revision.name
        commit = _staged(workspace, refs, name, start)
        return replace(selection, revision=replace(revision, name=name, commit=commit, is_own=is_own))
    # A branch that has been deleted stays where it was.
    commit = refs.commit(revision.name) or refs.require(revision.commit or revision.name)
    if revision.kind == "range":
        first = _ends(selection.base or "")[0]
        # After a rebase, what the base branch has gained is no part of the change. Once it has all, it is.
        latest = refs.merge_base(first if refs.is_branch(first) else start or first, commit)
        start = start if latest == commit and revision.commit else latest
    elif not (start and _builds_on(refs, commit, start, revision.commit)):
        start = refs.parent(commit)
    assert start
    if (start, commit) == (selection.base_commit, revision.commit):
        return selection
    is_own = refs.are_own(start, commit, email)
    return replace(selection, base_commit=start, revision=replace(revision, commit=commit, is_own=is_own))


def _builds_on(refs: Refs, commit: str, start: str, reviewed: str) -> bool:
    """Whether fixes were committed on top of the reviewed commit, which wasn't amended or rebased."""
    with suppress(Refusal):
        shared = refs.merge_base(reviewed, commit)
        return shared != start and refs.merge_base(start, shared) == start
    return False


def _git_folder(workspace: str) -> str:
    folders = git_folders(workspace)
    return os.path.realpath(folders.own if folders else f"{workspace}/.git")


def _staged(workspace: str, refs: Refs, name: str, start: str) -> str:
    index = os.path.join(_git_folder(workspace), name)
    index = index if os.path.exists(index) else os.path.join(_git_folder(workspace), "index")
    stamp = settled_stamp(index)
    commit = _commit_of(workspace, index, start, stamp if is_settled(stamp) else object())
    return commit if refs.commit(commit) else commit_of_index(workspace, index, start)  # `git gc` took it


@lru_cache(maxsize=32)
def _commit_of(workspace: str, index: str, start: str, _stamp: object) -> str:
    return commit_of_index(workspace, index, start)


def require_alone(asked: OfGit, others: Mapping[str, object]) -> None:
    """`others` are the options that make no sense without the working tree."""
    given = [*asked.git_options, *(name for name in others if others[name] and asked.names_revision)]
    if len(given) > 1:
        first = "--base A..B" if given[0] == "--base" and ".." in (asked.base or "") else given[0]
        raise Refusal(
            Code.INVALID,
            _("{first} doesn't go with {second}.", first=first, second=given[1]),
            _("Drop one of them."),
        )
