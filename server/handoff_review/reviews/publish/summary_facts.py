"""Collecting what a pull request's description says."""

import asyncio

from handoff_review.reviews.model.changed_files.kinds import kinds_of
from handoff_review.reviews.model.changed_files.order import in_reading_order
from handoff_review.reviews.model.coverage import Edit
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.pipeline.build_brief import change_times
from handoff_review.reviews.publish.summary import Facts
from handoff_review.reviews.scope.briefed_files import last_briefed
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.model.session import LogKind
from handoff_review.sessions.model.verification import checks_in


async def summary_facts(services: ReviewServices, review: Review, *, with_prompts: bool) -> Facts:
    """A session's title isn't used, since agents make it from the first prompt."""
    load = services.coverage.load
    edits = [
        Edit(load(file.origin), load(file.result)) for file, _at in last_briefed(review.snapshots).values()
    ]
    files = await asyncio.to_thread(lambda: [e.as_change(certain=True) for e in edits if not e.is_empty])
    log = [line for line in services.briefs.log_of(review) if line.at > (review.selection.since or 0)]
    first_brief = review.snapshots[0].taken_at if review.snapshots else review.created
    accounts = [line.text for line in log if line.kind is LogKind.REPLY and line.at <= first_brief]
    subjects = [
        message.partition("\n")[0] for message in reversed(await services.briefs.commit_messages(review))
    ]
    paths = {file.path for file in files}
    return Facts(
        goal=subjects or [text.strip().partition("\n\n")[0] for text in accounts[-1:]],
        prompts=[line.text for line in log if line.kind is LogKind.PROMPT] if with_prompts else [],
        files=in_reading_order(files, kinds_of(files, parses=False)),
        checks=checks_in(log),
        last_change=(await asyncio.to_thread(change_times, review.workspace, paths))[0],
    )
