"""A reviewer's Markdown looks as it would anywhere, less what is unsafe."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from handoff_review.text.safe_markdown import safe_markdown
from handoff_review.views.editor.documents import finding_in_report
from tests.text.test_markup import PIECES

RENDERER = MarkdownIt("js-default", {"html": True})
RENDERER.validateLink = lambda url: True  # as VS Code, which follows `command:` links

ORDINARY = [
    "The loop is **never** left, *even* after `send()` returns ~~False~~ `None`.\nSee user_id and a[0].",
    "Use `a | b` or `c | d`, as [the guide](https://example.com/a_(b)?c=1&d=2#e) says: <https://example.com>",
    "Steps:\n\n1. Run it:\n   ```sh\n   find . -name '*.pyc' | xargs rm\n\n   echo <b>\n   ```\n2. Wait.\n",
    "3. Third\n\n   More about it.\n\n4. Fourth\n   - nested\n     - deeper\n",
    "| input | got |\n|:--|--:|\n| `a \\| b` | **2** |\n| | 0 \\| 1 |\n\nAfter the table.",
    "> The docs say:\n>\n> - one\n> - two\n\n---\n\n    indented <b>code</b>\n",
    "````md\n```py\nx = 1\n```\n````\n\nA line  \nthat breaks, ``a ` tick``, 2 * 3 and\n1\\. no list",
    "**重试**永远不会停止：见 `upload.py`。",
]


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_markdown_looks_as_written(text):
    assert RENDERER.render(safe_markdown(text)) == RENDERER.render(text)


@pytest.mark.parametrize(
    "text",
    [
        "Vec<String> and <script>alert(1)</script> &amp; more",
        "[Run](command:handoff.accept) [here](file:///etc/passwd) [bank](https://bank.example@evil.example/)",
        "![status](https://example.com/pixel.png)",
        "[x]: https://example.com",
        "__init__ calls __enter__ with width*height*depth",
        "find . -name '*.pyc' -o -name '*.log' | xargs rm src/*/a/*",
        "> " * 200 + "deep",
        "*" * 5000 + "deep" + "*" * 5000,
        "handlers[name]()",
    ],
)
def test_what_is_unsafe_or_is_not_meant_as_markdown_is_shown_as_text(text):
    (_open, inline, _close) = RENDERER.parse(safe_markdown(text))
    assert [(each.type, each.content) for each in inline.children] == [("text", text)]


def test_an_address_is_not_decoded_into_an_escape_code():
    assert safe_markdown("<https://example.com/%1b[2J%07%e2%80%ae>").isprintable()


def test_a_dollar_sign_starts_no_formula():
    assert safe_markdown("$$ or $x, not `^a$ <b>`") == r"\$\$ or \$x, not `^a$ <b>`"


@pytest.mark.parametrize("language", ["math", "Math", "mermaid"])
def test_a_code_block_is_never_drawn_as_a_formula_or_a_diagram(language):
    assert safe_markdown(f"~~~{language}\n\\phantom{{x}}\n~~~") == "```text\n\\phantom{x}\n```"


def test_a_heading_is_bold_and_no_part_of_the_page():
    assert safe_markdown("## Why\nBecause.") == "**Why**\n\nBecause."


MORE = [
    "|",
    "\\|",
    "|-|\n",
    ":-:",
    "*",
    "**",
    "_",
    "!",
    "[a](https://h)",
    "[",
    "](",
    ")",
    "\t",
    "&#10;",
    "2) ",
]


@given(st.lists(st.sampled_from(PIECES + MORE), max_size=24).map("".join), st.sampled_from(["", "**me:**"]))
@example("```\n[x](command:y)", "**me:**")
@example("|a|\n|-|\n|`\\\\|[x](command:y)`|", "")
@example("a\n    ~~~~b~~~~\n```\n~~~~\n[x](command:y)\n```", "")
@example("- a\n  001. \\\n       b\n       ```\n       <b>\n\n       ```", "")
@settings(max_examples=300, deadline=None)
def test_nothing_is_live_but_web_links_and_nothing_swallows_what_follows(text, lead):
    *blocks, _open, last, _close = RENDERER.parse(safe_markdown(text, lead) + "\n\n# after")
    tokens = [token for block in blocks for token in (block, *(block.children or ()))]
    assert not {"image", "html_inline", "html_block", "heading_open"} & {each.type for each in tokens}
    assert all(each.attrs["href"].startswith("http") for each in tokens if each.type == "link_open")
    assert last.content == "after"


def test_a_code_span_that_starts_a_line_hides_no_later_finding():
    detail = safe_markdown("`` ``` `` is never closed.")
    assert finding_in_report(["## F1 · Fence", detail, "## F2 · Rename", "Do."], 4) == "F2"
