"""What a round would be, without starting it: its prompts and its size."""

import asyncio
from dataclasses import replace

from handoff_review.reviews.commands.draft import Start, choose_subject
from handoff_review.reviews.export.parts import part_views, size_of_round
from handoff_review.reviews.export.terms import line_count
from handoff_review.reviews.messages.brief_diff import unredacted_sizes
from handoff_review.reviews.model.changed_files.parts import first_split
from handoff_review.reviews.model.review import Review
from handoff_review.reviews.model.transitions import rounds
from handoff_review.reviews.pipeline.build_brief import PreparedBrief, limit_of
from handoff_review.reviews.results import BriefResult
from handoff_review.reviews.services import ReviewServices
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import ngettext


async def dry_run(
    services: ReviewServices, caller: Caller, review: Review, brief: PreparedBrief
) -> BriefResult:
    """The prompt of each part's first reviewer. `review` has the brief's round open."""
    review = rounds.set_snapshot(replace(review, findings=brief.findings), brief.snapshot)
    texts = []
    for part, text in brief.by_part.items():
        reviewer = next((each for each in review.reviewers if each.part == part), None)
        prompt = await services.reviewer_sessions.round_prompt(review, reviewer, caller.env, unstored=text)
        texts.append(f"===== Part {part} =====\n\n{prompt.text}" if brief.snapshot.parts else prompt.text)
    return BriefResult(
        brief="\n".join(texts), parts=part_views(review, review.round), size=size_of_round(brief.snapshot)
    )


async def describe_size(services: ReviewServices, caller: Caller, asked: Start) -> str:
    """For choosing reviewers, each of whom gets every part."""
    files = (await choose_subject(services, caller, asked)).changes.files
    limits = services.config.current().review
    sizes = await asyncio.to_thread(unredacted_sizes, files)
    parts = len(first_split(sizes, limit_of(limits), limits.max_parts, asked.parts))
    lines = line_count(sum(size.lines for size in sizes.values()))
    return ngettext("{size} in {n} part", "{size} in {n} parts", parts, size=lines)
