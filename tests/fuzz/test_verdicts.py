"""What people write about a batch: sheets and files of verdicts."""

import json

import pytest
from hypothesis import strategies as st

from handoff_review.items.files import items_in
from handoff_review.items.model.answer import readable
from handoff_review.items.model.batch import Batch, BatchState, Decision, Item, Verdict, proposals
from handoff_review.items.model.sheet import read_sheet, with_verdicts, write_sheet
from handoff_review.items.model.submission import settle, verdicts_in
from tests.fuzz.inputs import damaged, fuzz, or_refused, text_of

pytestmark = pytest.mark.slow

SHEET_TEXT = text_of("accept ", "[a]", "]", "%5D", "note:", "#", "\n", "\r", "    ", "\t", "\ufeff", "x")
ITEMS = st.lists(
    st.builds(Item, SHEET_TEXT, SHEET_TEXT.map("{}.".format), SHEET_TEXT), min_size=1, max_size=3
)
VERDICTS = {
    "items": [{"id": "a", "decision": "edit", "finalTitle": "t", "finalDetail": "d", "annotation": "n"}]
}


def batch_of(*items):
    return Batch("B1", "Title", proposals(items), "key", None, "/r", 0)


@fuzz(ITEMS, st.sampled_from(["\n", "\r\n", "\r", " \n"]), SHEET_TEXT)
def test_any_items_come_back_from_their_sheet_unedited(items, ending, note):
    with or_refused():
        batch = batch_of(*items)
        accepted = [Verdict(item.id, Decision.ACCEPT, annotation=note) for item in batch.items]
        marked = with_verdicts(batch, write_sheet(batch, "An agent"), accepted)
        sheet = read_sheet(batch, marked.replace("\n", ending))
        assert sheet.problems == []
        assert [(each.id, each.decision) for each in sheet.verdicts] == [(v.id, v.decision) for v in accepted]


@fuzz(SHEET_TEXT)
def test_marking_an_item_puts_it_on_any_sheet(text):
    batch = batch_of(Item("a", "Title"))
    [verdict] = read_sheet(batch, with_verdicts(batch, text, [Verdict("a", Decision.REJECT)])).verdicts
    assert verdict.decision is Decision.REJECT


@fuzz(damaged(VERDICTS).map(json.dumps).map(str.encode) | st.binary())
def test_a_file_of_verdicts_is_refused_or_gives_one_line_of_verdict_for_each_item(content):
    batch = batch_of(Item("a", "Title"))
    with or_refused():
        batch.verdicts, batch.state = settle(batch, verdicts_in(items_in(content))), BatchState.SETTLED
        assert readable(batch).encode().count(b"\n- ") == 1
