"""Posting a review's kept findings to its pull request, through the person's own `gh`."""

import asyncio
from collections.abc import Collection
from contextlib import suppress

from pydantic import Field

from handoff_review.lab.model.contents import File
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review
from handoff_review.reviews.model.placed import Placed
from handoff_review.reviews.model.review import Finding, Review
from handoff_review.reviews.placement import by_path, place_in_text
from handoff_review.reviews.publish.comments import Comment, Draft, draft_review, keys_in, keys_of
from handoff_review.reviews.scope.briefed_files import last_briefed
from handoff_review.reviews.services import ReviewServices
from handoff_review.runtime.arguments import Result
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import one_line
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.github import GitHub, PullRequest, Unprocessable


class Publish(OfReview):
    pr: int | None = Field(
        None, ge=1, title="N", description="the pull request; by default the review's, or this branch's"
    )
    with_output: bool = Field(False, description="also post what the proofs printed")
    dry_run: bool = Field(False, description="show what would be posted, and post nothing")
    yes: bool = Field(False, description="post without asking")


class Publication(Result):
    review: str
    pr: int
    url: str  # of the review once it is posted, else of the pull request
    body: str
    comments: list[Comment]
    already_there: int
    left_over: int
    posted: bool = False

    def sentence(self) -> str:
        count, said = len(self.comments), []
        if self.posted:
            said.append(
                ngettext("Posted {n} finding: {url}", "Posted {n} findings: {url}", count, url=self.url)
            )
        elif count:
            said.append(ngettext("{n} finding for {url}", "{n} findings for {url}", count, url=self.url))
        else:
            said.append(_("Nothing new to post to {url}", url=self.url))
        said += [_("Already there: {n}.", n=self.already_there)] if self.already_there else []
        said += (
            [_("No room for {n} more: publish again for those.", n=self.left_over)] if self.left_over else []
        )
        return "\n".join(said)

    @property
    def preview(self) -> str:
        inline = (f"## {each.path}:{each.line}\n\n{each.body}" for each in self.comments if each.path)
        return "\n\n".join([self.body, *inline])


async def publish(
    services: ReviewServices, caller: Caller, asked: Publish, shown: Publication | None = None
) -> Publication:
    """Posts only with `asked.yes`, or if it is exactly what the person was `shown`."""
    review = await choose_review(services, caller, asked)
    github = GitHub(review.workspace, caller.env)
    # What is there already is read from GitHub, so two commands mustn't both find a finding missing.
    async with services.publishing:
        pull = await asyncio.to_thread(github.pull_request, asked.pr or _own_pull_request(review))
        files, posted = await asyncio.gather(
            asyncio.to_thread(github.files, pull), asyncio.to_thread(github.own_comments, pull)
        )
        review = services.reviews.get(review.id)
        patches = {each["filename"]: each.get("patch") or "" for each in files}
        await _require_reviewed_head(services, review, pull, patches)
        keys = keys_of(review.findings)
        there = keys_in(posted)  # Anyone can write a mark, so other accounts' don't count.
        new = await _placed(
            services, review, pull, [each for each in review.kept if keys[each.id] not in there]
        )

        def result(draft: Draft, url: str | None = None) -> Publication:
            return Publication(
                review=review.id,
                pr=pull.number,
                url=url or pull.url,
                body=draft.body,
                comments=[*draft.comments],
                already_there=len(review.kept) - len(new),
                left_over=len(new) - len(draft.comments),
                posted=bool(url),
            )

        draft = draft_review(new, keys, patches, with_output=asked.with_output)
        if shown and shown != result(draft):
            raise Refusal(
                Code.STALE,
                _("The findings or the pull request have changed since you saw them. Nothing was posted."),
                _("Run `handoff publish` again."),
            )
        if asked.dry_run or not new or not (asked.yes or shown):
            return result(draft)
        if any(each.path for each in draft.comments):
            # If GitHub won't take a line, it takes nothing. The body can hold the same findings.
            with suppress(Unprocessable):
                return result(draft, await _post(github, pull, draft))
            # Only those: one that had no room wasn't shown, and might fit now.
            drafted = {each.finding for each in draft.comments}
            same = [each for each in new if each.finding.id in drafted]
            draft = draft_review(same, keys, {}, with_output=asked.with_output)
        return result(draft, await _post(github, pull, draft))


def _own_pull_request(review: Review) -> int | None:
    return int(review.revision.name) if review.revision and review.revision.kind == "pr" else None


async def _post(github: GitHub, pull: PullRequest, draft: Draft) -> str:
    try:
        return await asyncio.to_thread(github.post_review, pull, draft.payload(pull.head))
    except Refusal as refusal:
        refusal.next_step += " " + _("`handoff publish` adds only what hasn't arrived.")
        raise


async def _placed(
    services: ReviewServices, review: Review, pull: PullRequest, findings: list[Finding]
) -> list[Placed]:
    """In the pull request's files, worst first."""
    placed = []
    for path, group in by_path(findings).items():
        text = await services.timelines.read_at(review.workspace, pull.head, path) if path else None
        placed += await place_in_text(services.reviews.texts, group, path, text)
    return sorted(placed, key=lambda each: (each.finding.priority, int(each.finding.id[1:])))


async def _require_reviewed_head(
    services: ReviewServices, review: Review, pull: PullRequest, changed: Collection[str]
) -> None:
    """Judged by content, since the work is usually committed after its review."""
    if not review.snapshots or review.round.unfinished:
        raise Refusal(Code.BUSY, _("The reviewer is still working."), _("Wait, or run `handoff cancel`."))
    if (reported := review.last_reported_round.snapshot) and reported.commit == pull.head:
        return
    git = Git(review.workspace)
    if not await asyncio.to_thread(git.commit, pull.head):
        raise _other_head(pull, _("this repository doesn't have that commit"))
    briefed = last_briefed(review.snapshots[: review.last_reported_round.number])
    for path, (file, _at) in briefed.items():
        text = await services.timelines.read_at(review.workspace, pull.head, path)
        if text != services.reviews.texts.get_optional(file.after):
            raise _other_head(pull, _("{path} differs", path=one_line(path)))
    around, _before = await services.labs.sides(review, review.last_reported_round.number)
    if (others := set(changed) - briefed.keys()) and (commit := around.commits.get("")):
        if not await asyncio.to_thread(git.commit, commit):
            # `git gc` took it. What no brief held or named was as in the base.
            commit = review.selection.base_commit or commit
        moved = await asyncio.to_thread(git.run, "diff-tree", "-r", "-z", "--name-only", commit, pull.head)
        for path in sorted(others.intersection(fields(moved))):
            if path not in around.files or await _differs(git, pull, path, around.files[path]):
                raise _other_head(pull, _("{path} differs", path=one_line(path)))


async def _differs(git: Git, pull: PullRequest, path: str, held: object) -> bool:
    """A file outside the review that was uncommitted when the reviewer was briefed."""
    if not isinstance(held, File):
        return False
    now = await asyncio.to_thread(git.run, "cat-file", "blob", f"{pull.head}:{path}", ok=(0, 128))
    return now.replace(b"\r\n", b"\n") != held.data.replace(b"\r\n", b"\n")


def _other_head(pull: PullRequest, cause: str) -> Refusal:
    return Refusal(
        Code.STALE,
        _(
            "The head of pull request {n} ({commit}) isn't what was reviewed: {cause}. Nothing was posted.",
            n=pull.number,
            commit=pull.head[:10],
            cause=cause,
        ),
        _("Push the reviewed work, or review what was pushed with `handoff revision`."),
    )
