"""The commands that would review what `gate` found unreviewed."""

import shlex
from collections.abc import Sequence
from contextlib import suppress

from handoff_review.changes.model.change_set import ChangeSet, FileChange
from handoff_review.refusal import Refusal
from handoff_review.reviews.model.coverage import changed_lines
from handoff_review.reviews.model.review import CHECKS, Review, Selection
from handoff_review.reviews.model.status import rounds_since_pass
from handoff_review.reviews.scope.coverage import Checkout
from handoff_review.reviews.scope.subject import OfChanges
from handoff_review.reviews.services import ReviewServices

# A path, an owner of unreviewed lines in it, and all such lines. The last is None for a named file.
Unreviewed = tuple[str, str | None, FileChange | None]


async def next_commands(
    services: ReviewServices, where: Checkout, base: str, unreviewed: Sequence[Unreviewed]
) -> list[str]:
    """With a `base` of the form A..B, they are commands that don't read the working tree."""
    of_commits = ".." in base
    due, commands = {path: change for path, _owner, change in unreviewed}, []

    def offer(command: str, held: ChangeSet) -> None:
        if taken := [path for path in due if _holds(held, path, due[path])]:
            commands.append(command)
            for path in taken:
                del due[path]

    opened = [each for each in services.reviews.open() if each.workspace == where.workspace]
    opened = [each for each in opened if each.revision or not of_commits]
    for review in (each for each in opened if due and each.reviewers and not each.author_gone):
        with suppress(Refusal):  # Its commit may be gone, and then another review has to cover them.
            offer(await _go_on(services, review), (await services.unreviewed.of_review(review)).changes)
    in_review = {each.session for each in opened}
    owners = (
        services.sessions.current(owner)
        for path, owner, _change in unreviewed
        if path in due and not of_commits
    )
    for session in {each.id: each for each in owners if each and each.id not in in_review}.values():
        subject = await services.subjects.of_session(
            session, where.workspace, OfChanges(), Selection(), "next"
        )
        offer(shlex.join(["handoff", "review", "--session", session.id]), subject.changes)
    if due:
        # An open review of the range would refuse a second one, or pass its --exclude on to it.
        if earlier := services.reviews.open_for(where.workspace, None, base):
            commands.append(f"handoff close --review {earlier.id}")
        commands.append(_review_range(services, where, base))
    return commands


def _holds(held: ChangeSet, path: str, change: FileChange | None) -> bool:
    if change is None:
        return any(entry.path == path and entry.unseen_work for entry in held.left_out)
    file = next((each for each in held.files if each.path == path), None)
    return file is not None and changed_lines(change) <= changed_lines(file)


async def _go_on(services: ReviewServices, review: Review) -> str:
    if review.round.unfinished:
        return f"handoff status --review {review.id}"
    if (await services.unreviewed.since_last_brief(review)).changes.empty:
        return f"handoff retry --review {review.id}"
    is_at_limit = rounds_since_pass(review) >= services.config.current().review.max_rounds
    return f"handoff revision --review {review.id}" + " --force" * is_at_limit


def _review_range(services: ReviewServices, where: Checkout, base: str) -> str:
    words = ["handoff", "review", "--base", base, "--unreviewed", "--no-author"]
    settings = services.config.current().review
    if set(settings.base_reviewers) <= {CHECKS}:  # Only the checks would run, and they cover nothing.
        used = (session.agent for session in services.sessions.in_workspace(where.workspace))
        for name in settings.reviewers or [next(used, "AGENT")]:
            words += ["--reviewer", name]
    return shlex.join(words)
