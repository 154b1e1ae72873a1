import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handoff_review.text.markup import code_span, fenced, markdown_text, printable

PIECES = [
    "`",
    "```",
    "\n",
    "\n\n",
    "\r",
    " ",
    "\\",
    "a",
    "[x](command:y)",
    "![x](//h/i)",
    "<b>",
    "<http://h>",
]
PIECES += ["# ", "===", "---", "~~~", "> ", "- ", "1. ", "    ", "[x]: //h", "[x]"]
tricky = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)
LIVE = {"link_open", "image", "html_inline", "html_block", "heading_open"}


def kinds(markdown):
    blocks = MarkdownIt().parse(markdown)
    return [token.type for block in blocks for token in (block, *(block.children or ()))]


@given(tricky)
@example("a\n- ")
@example("`a`\n```\n[x](command:y)")
def test_prose_holds_nothing_live(text):
    assert not LIVE & set(kinds(markdown_text(text)))


@given(tricky)
def test_nothing_closes_a_fence(text):
    assert kinds(fenced(text) + "\n\n# after") == ["fence", "heading_open", "inline", "text", "heading_close"]


@given(tricky.filter(str.strip))
def test_a_code_span_stays_one(text):
    assert kinds(f"x {code_span(text)}") == [
        "paragraph_open",
        "inline",
        "text",
        "code_inline",
        "paragraph_close",
    ]


def test_a_great_many_unclosed_fences_stay_prose():
    assert markdown_text("```a\n" * 100_000) == "\\`\\`\\`a\n" * 100_000


def test_code_in_prose_stays_readable():
    assert markdown_text("Use `a[0]` in snake_case:\n- one") == "Use `a[0]` in snake_case:\n- one"
    assert markdown_text("`a | b` or `c | d` *") == "`a | b` or `c | d` \\*"


@pytest.mark.parametrize("code", ["\x1b[2J", "\x9b2J", "\x07", "a\rb", "\u202e", "\ud800"])
def test_control_characters_are_shown_not_obeyed(code):
    assert printable(code).isascii()
    assert printable(code).isprintable()
