"""What a person can do with batches."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field

from handoff_review.items.files import items_in, read_file
from handoff_review.items.model.batch import Batch, Decision, Verdict
from handoff_review.items.model.sheet import Sheet
from handoff_review.items.model.submission import invalid, verdicts_in
from handoff_review.items.results import BatchList, BatchResult, result_of, view_of
from handoff_review.items.services import ItemServices
from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.runtime.arguments import Arguments, Positional
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _


class BatchFilter(Arguments):
    session: str | None = Field(None, title="ID", description="only this session's batches")


class ListBatches(BatchFilter):
    all: bool = Field(False, description="settled and dismissed batches too")


class OfBatch(BatchFilter):
    batch: Annotated[str | None, Positional("BATCH")] = Field(None, description="the batch, such as B3")


class DecideItems(OfBatch):
    accept: list[str] = Field([], title="ITEM", description="accept this item")
    reject: list[str] = Field([], title="ITEM", description="reject this item")
    accept_all: bool = Field(False, description="accept every item that is still undecided")
    reject_all: bool = Field(False, description="reject every item that is still undecided")
    note: str | None = Field(None, title="TEXT", description="a note on the items that this decides")
    submit: bool = Field(False, description="submit the batch afterwards")
    editor: bool = Field(False, description="open the sheet in $VISUAL or $EDITOR")


class SubmitBatch(OfBatch):
    file: Annotated[str | None, Positional("FILE")] = Field(
        None, description="the verdicts as JSON, or - for standard input; without it, those on the sheet"
    )
    items: Any = None  # the verdicts themselves, from an editor


class ResendVerdicts(OfBatch):
    to: str | None = Field(None, title="SESSION", description="send them to this session instead")


async def list_batches(services: ItemServices, caller: Caller, asked: ListBatches) -> BatchList:
    batches = [batch for batch in await _candidates(services, caller, asked) if asked.all or batch.waiting]
    return BatchList(batches=[view_of(services, batch) for batch in batches])


async def show(services: ItemServices, caller: Caller, asked: OfBatch) -> BatchResult:
    if asked.batch:
        return result_of(services, services.batches.get(asked.batch))
    batches = await _candidates(services, caller, asked)
    return result_of(services, _only([batch for batch in batches if batch.waiting] or batches[-1:]))


async def decide(services: ItemServices, caller: Caller, asked: DecideItems) -> BatchResult:
    """Set verdicts on the sheet. With none given, only pick the batch, for a front end that prompts."""
    batch = await waiting_batch(services, caller, asked)
    if decisions := _decisions(batch, services.batches.sheet(batch), asked):
        before = [verdict for verdict in services.batches.verdicts_so_far(batch) if verdict.id in decisions]
        after = [verdict.decided(decisions[verdict.id], asked.note) for verdict in before]
        services.batches.mark(batch, after)
    return await _submitted(services, batch, None) if asked.submit else result_of(services, batch)


def _decisions(batch: Batch, sheet: Sheet, asked: DecideItems) -> dict[str, Decision]:
    ids = [item.id for item in batch.items]
    if unknown := [name for name in (*asked.accept, *asked.reject) if name not in ids]:
        raise invalid(_("Unknown item: {ids}.", ids=", ".join(unknown)))
    if (asked.accept_all and asked.reject_all) or set(asked.accept) & set(asked.reject):
        raise invalid(_("An item can't be both accepted and rejected."))
    rest = Decision.ACCEPT if asked.accept_all else Decision.REJECT
    for_all = asked.accept_all or asked.reject_all
    differing = {each.id for each in sheet.verdicts if each.decision is not rest}
    if for_all and not sheet.untouched and differing - {*asked.accept, *asked.reject}:
        # It can only be a change of mind, and --submit would send the opposite.
        raise invalid(_("No item is pending. To change a verdict, name its item with --accept or --reject."))
    return {
        **dict.fromkeys(sheet.untouched if for_all else (), rest),
        **dict.fromkeys(asked.accept, Decision.ACCEPT),
        **dict.fromkeys(asked.reject, Decision.REJECT),
    }


async def submit(services: ItemServices, caller: Caller, asked: SubmitBatch) -> BatchResult:
    batch, given = await waiting_batch(services, caller, asked), asked.items
    if asked.file is not None:
        file = Path(caller.cwd, asked.file)
        given = await asyncio.to_thread(lambda: items_in(read_file(file)))
    return await _submitted(services, batch, None if given is None else verdicts_in(given))


async def dismiss(services: ItemServices, caller: Caller, asked: OfBatch) -> BatchResult:
    return result_of(services, services.batches.dismiss((await waiting_batch(services, caller, asked)).id))


async def resend(services: ItemServices, caller: Caller, asked: ResendVerdicts) -> BatchResult:
    """Send a batch's verdicts again. The default is the batch that was settled last."""
    batches = (
        [services.batches.get(asked.batch)] if asked.batch else await _candidates(services, caller, asked)
    )
    batch = max((each for each in batches if each.verdicts), key=lambda each: each.closed or 0, default=None)
    if not batch:
        raise Refusal(Code.NOT_FOUND, _("There are no verdicts to send."), _("Submit the batch first."))
    session = services.sessions.named(asked.to).id if asked.to else services.batches.recipient_of(batch)
    if not session:
        raise Refusal(
            Code.NO_SESSION,
            _("The session that proposed these items is unknown."),
            _("Name one with --to SESSION, or give the agent the output of `handoff items show`."),
        )
    await services.waiting_calls.resend(batch, session)
    return result_of(services, services.batches.get(batch.id))


async def _submitted(services: ItemServices, batch: Batch, verdicts: list[Verdict] | None) -> BatchResult:
    services.batches.submit(batch.id, verdicts)
    await services.waiting_calls.handed_over(batch.id)
    return result_of(services, services.batches.get(batch.id))


async def _candidates(services: ItemServices, caller: Caller, asked: BatchFilter) -> list[Batch]:
    if not asked.session:
        return await services.batches.in_workspace(await caller.workspace(services.timelines))
    return services.batches.of_task(services.sessions.named(asked.session).id)


async def waiting_batch(services: ItemServices, caller: Caller, asked: OfBatch) -> Batch:
    if asked.batch:
        return services.batches.get_waiting(asked.batch)
    waiting = [batch for batch in await _candidates(services, caller, asked) if batch.waiting]
    return _only([batch for batch in waiting if not batch.released] or waiting)


def _only(batches: list[Batch]) -> Batch:
    if not batches:
        raise Refusal(
            Code.NO_PENDING_REVIEW,
            _("No items are waiting."),
            _("They come when an agent calls review_items. Ask yours to use it for a list of proposals."),
        )
    if len(batches) > 1:
        choices = {batch.id: batch.title for batch in batches}
        message = _("Several batches are waiting: {ids}.", ids=", ".join(list(choices)[:10]))
        raise Ambiguous(message, _("Name one of them."), "batch", choices)
    return batches[0]
