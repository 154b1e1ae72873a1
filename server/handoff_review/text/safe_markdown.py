"""A model's Markdown, shown as it was written but without HTML, images or links that aren't web addresses.

The text is parsed and written out again, not filtered. Renderers disagree about odd Markdown, so only
a plain form of it is safe in all of them.
"""

import re
from collections.abc import Iterable
from functools import cache, lru_cache
from typing import TYPE_CHECKING

from handoff_review.text.markup import code_span, escaped, fenced, markdown_text, printable

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.tree import SyntaxTreeNode as Node

_MAX_CHARS = 20_000  # a longer text is shown plainly, since the parser would hold up the hub
_MAX_NESTING = 20  # the parser drops what is deeper
_WEB_ADDRESS = re.compile(r"https?://[^/@]+(/|$)", re.IGNORECASE)
_BLOCK_MARKER = re.compile(r"^(\d*)([-+.):=]|~~~)")  # would start a list, an underline or a fence
_ENDS_IN_CODE = re.compile(r"[A-Za-z0-9/]")
# VS Code or GitHub would draw such a block, which can hide its text.
_NOT_SHOWN_AS_CODE = {"math", "mermaid", "geojson", "topojson", "stl"}
_ALIGNMENTS = {"text-align:left": ":--", "text-align:center": ":-:", "text-align:right": "--:"}


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt  # here, so that the hub starts without it

    class Parser(MarkdownIt):
        def validateLink(self, url: str) -> bool:  # noqa: N802
            return bool(_WEB_ADDRESS.match(url))

    # What isn't parsed stays text: HTML, entities and link definitions.
    return Parser("js-default", {"maxNesting": _MAX_NESTING}).disable(["entity", "reference"])


@lru_cache(maxsize=1024)
def safe_markdown(text: str, lead: str = "") -> str:
    """Whole blocks, to be placed at the start of a line. `lead` is our own Markdown, such as a name."""
    from markdown_it.tree import SyntaxTreeNode

    tokens = _parser().parse(printable(text)) if len(text) <= _MAX_CHARS else []
    levels = [each.level for token in tokens for each in (token, *(token.children or ()))]
    if not levels or max(levels) >= _MAX_NESTING - 1:
        return f"{lead} {markdown_text(text)}".strip()
    gap = " " if tokens[0].type == "paragraph_open" else "\n\n"
    return gap.join(filter(None, (lead, _blocks(SyntaxTreeNode(tokens).children))))


def _blocks(nodes: Iterable["Node"], gap: str = "\n\n") -> str:
    return gap.join(map(_block, nodes))


def _block(node: "Node") -> str:
    match node.type:
        case "paragraph":
            lines = filter(str.strip, _inline(node).split("\n"))  # A blank one would end the paragraph.
            return "\n".join(_BLOCK_MARKER.sub(r"\1\\\2", line, 1) for line in lines) or "&nbsp;"
        case "heading":  # A real one could pass for a part of the page around it.
            return f"**{' '.join(_inline(node).split())}**"
        case "fence" | "code_block":
            language = "".join(re.findall(r"^[\w+#-]+", node.info.strip()))
            return fenced(node.content, "text" if language.lower() in _NOT_SHOWN_AS_CODE else language)
        case "blockquote":
            return "> " + _blocks(node.children).replace("\n", "\n> ")
        case "bullet_list" | "ordered_list":
            return _list(node)
        case "table":
            return _table([row.children for part in node.children for row in part.children])
    return "***"


def _list(node: "Node") -> str:
    is_tight = all(
        each.hidden for item in node.children for each in item.children if each.type == "paragraph"
    )
    items = []
    for item in node.children:
        marker = f"{item.info}{item.markup} "
        # Without a blank line, what follows a table or a quote would be read as part of it.
        is_simple = all(each.type in ("paragraph", "fence") for each in item.children[:-1])
        body = _blocks(item.children, "\n" if is_tight and is_simple else "\n\n")
        items.append(marker + body.replace("\n", "\n" + " " * len(marker)))
    return ("\n" if is_tight else "\n\n").join(items)


def _table(rows: list[list["Node"]]) -> str:
    head, *body = ([_inline(cell, in_table=True) for cell in row] for row in rows)
    rule = [_ALIGNMENTS.get(str(cell.attrs.get("style")), "---") for cell in rows[0]]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (head, rule, *body))


def _inline(node: "Node", *, in_table: bool = False) -> str:
    inner = "".join(_inline(child, in_table=in_table) for child in node.children)
    match node.type:
        case "text":  # The parser decodes an address's %1b, to show it.
            return escaped(printable(node.content))
        case "code_inline" if not in_table:
            return code_span(node.content)
        case "code_inline":  # Renderers disagree about a backslash before a cell's bar.
            return (
                escaped(node.content)
                if "\\|" in node.content
                else code_span(node.content).replace("|", "\\|")
            )
        case "softbreak":
            return "\n"
        case "hardbreak":
            return "  \n"
        case "strong" | "em" if _is_code(node, inner):
            return f"{escaped(node.markup)}{inner}{escaped(node.markup)}"
        case "strong" | "em" | "s":
            return f"{node.markup}{inner}{node.markup}"
        case "link" if node.attrs["href"]:
            return f"[{inner}](<{node.attrs['href']}>)"
        case "link":
            return rf"\[{inner}\]()"
        case "image":
            return rf"\!\[{inner}\]({escaped(str(node.attrs['src']))})"
    return inner


def _is_code(emphasis: "Node", inner: str) -> bool:
    """Models leave out backticks, and `__init__`, `a*b*c` or two globs must keep their marks."""
    before = emphasis.previous_sibling.content if emphasis.previous_sibling else ""
    return emphasis.markup == "__" or inner.startswith((".", "/")) or bool(_ENDS_IN_CODE.match(before[-1:]))
