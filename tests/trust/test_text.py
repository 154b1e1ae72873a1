"""Text from agents and files stays text, in every output of every front end."""

import re

import pytest
from markdown_it import MarkdownIt

from handoff_review.commands.table import DOCUMENTS, TREES
from tests.trust.outputs import Kind
from tests.trust.planted import BROKE_OUT
from tests.trust.story import OUTSIDE_LINE

pytestmark = pytest.mark.slow

# All but our own colours.
OBEYED = re.compile("\x1b(?!\\[[0-9;]*m)|[\x80-\x9f\u202a-\u202e]")
LIVE = {"link_open", "image", "html_inline", "html_block"}
# These stand outside a fence on purpose.
PERSONS_OWN_WORDS = {"feedback-note", "question", "argument"}


def broke_out(markdown: str) -> set[str]:
    tokens = MarkdownIt().parse(markdown)
    headings = [tokens[n + 1].content for n, token in enumerate(tokens) if token.type == "heading_open"]
    return {text.removeprefix(BROKE_OUT) for text in headings if text.startswith(BROKE_OUT)}


def test_the_tour_sees_every_field_view_and_kind_of_document(tour):
    plants, shown = tour.story.plants, [each for each in tour.outputs if each.kind is not Kind.KEPT]
    assert plants.shown_in("\n".join(each.text for each in shown)) == plants.fields
    planted = [each for each in shown if plants.shown_in(each.text)]
    assert {each.kind for each in planted} == {*Kind} - {Kind.KEPT}
    places = [*(f"LSP tree {view}" for view in TREES), *(f"LSP handoff:/{name}/" for name in DOCUMENTS)]
    for place in (*places, "MCP", "slash", "hook notice", "hook context", "model request"):
        assert any(each.source.startswith(place) for each in planted), place


def test_no_escape_code_or_reordering_mark_is_shown(tour):
    shown = tour.of_kind(Kind.TERMINAL, Kind.LABEL, Kind.MESSAGE, Kind.MARKDOWN)
    assert {each.source for each in shown if OBEYED.search(each.text)} == set()


def test_markdown_holds_no_link_image_or_html(tour):
    for each in tour.of_kind(Kind.MARKDOWN):
        blocks = MarkdownIt().parse(each.text)
        assert not LIVE & {token.type for block in blocks for token in (block, *(block.children or ()))}, each
        assert not broke_out(each.text), each


def test_an_editors_message_holds_no_link(tour):
    assert [each for each in tour.of_kind(Kind.MESSAGE) if "](" in each.text] == []


def test_nothing_closes_its_fence_in_a_brief_feedback_or_the_journals_notes(tour):
    for each in tour.of_kind(Kind.FOR_A_MODEL):
        assert broke_out(each.text) <= PERSONS_OWN_WORDS, each


def test_no_path_leads_out_of_the_workspace(tour):
    paths = {each["title"]: each["path"] for each in tour.story.findings}
    assert [paths[f"Look at {number}"] for number in range(3)] == [None] * 3
    assert [each.source for each in tour.outputs if OUTSIDE_LINE in each.text] == []
