"""The sheet: a batch as one text that the person edits, like a rebase to-do list.

    accept [item-1] The title
        The detail, indented.
    note: The person's note,
    which goes on until the next item, indented or not.

An agent's text never starts a line, so it can't pass for a verdict or a note. Lines count from 0.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import takewhile

from handoff_review.items.model.batch import Batch, BatchState, Decision, Item, Verdict
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line, printable

_INDENT = "    "
_HEADER_LINES = 4
_LINE_END = re.compile(r"\r\n|\r|\n")
_HEAD = re.compile(r"([^\s\[]*)[ \t]*\[([^\]]*)\](.*)", re.DOTALL)
_NOTE = re.compile(r"note[ \t]*[:：](.*)", re.IGNORECASE | re.DOTALL)
_MARGIN = re.compile(r"\A(?: {1,4}|\t)")
_UNFIT_FOR_LABEL = re.compile(r"[\]%\\]|[^\S ]")
_WORDS = {word: decision for decision in Decision for word in (decision.value, decision.value[0])}


@dataclass(frozen=True)
class Problem:
    line: int
    message: str
    blocks: bool = True  # False: a warning, which doesn't stop Submit

    def __str__(self) -> str:
        return _("Line {n} of the sheet: {cause}", n=self.line + 1, cause=self.message)


@dataclass(frozen=True)
class LineEdit:
    """Replaces the first `length` characters of a line. An empty range inserts."""

    line: int
    length: int
    text: str


@dataclass
class Block:
    """One item as the sheet now has it."""

    item: Item
    line: int
    end_line: int  # its last line that isn't blank
    word: str
    title: str
    detail: list[str] = field(default_factory=list)
    note: list[str] = field(default_factory=list)
    has_margin: bool = True  # False after an unindented line of the note: indentation is then the note's own

    @property
    def rewritten(self) -> bool:
        return (_flat(self.title), _joined(self.detail)) != shown(self.item)

    @property
    def untouched(self) -> bool:
        """Whether no verdict was tried. A misspelt one counts as undecided, but may be a rejection."""
        return not self.word or _WORDS.get(self.word.lower()) is Decision.PENDING

    @property
    def decision(self) -> Decision:
        """Accepting an item whose text was rewritten counts as an edit."""
        said = _WORDS.get(self.word.lower(), Decision.PENDING)
        return Decision.EDIT if said is Decision.ACCEPT and self.rewritten else said

    @property
    def verdict(self) -> Verdict:
        """The verdict, including any rewritten text, whatever the decision."""
        note, detail = _joined(self.note).strip() or None, _joined(self.detail)
        if not self.rewritten:
            return Verdict(self.item.id, self.decision, annotation=note)
        final_detail = detail if detail or self.item.detail.strip() else None
        return Verdict(self.item.id, self.decision, self.title.strip(), final_detail, note)


@dataclass(frozen=True)
class Sheet:
    blocks: list[Block]
    problems: list[Problem]
    undecided: int

    @property
    def verdicts(self) -> list[Verdict]:
        return [block.verdict for block in self.blocks]

    @property
    def errors(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.blocks]

    @property
    def untouched(self) -> set[str]:
        """The ids of the items that Accept all and Reject all decide."""
        return {block.item.id for block in self.blocks if block.untouched}

    def block_at(self, line: int) -> Block | None:
        return next((block for block in reversed(self.blocks) if block.line <= line), None)

    def edits(self, decision: Decision, ids: Collection[str] | None = None) -> list[LineEdit]:
        """Edits that set these items' decision, or the untouched ones'. Rewritten text and notes stay."""
        ids = self.untouched if ids is None else ids
        return [
            LineEdit(block.line, len(block.word), decision.value if block.word else f"{decision.value} ")
            for block in self.blocks
            if block.item.id in ids and block.word != decision.value
        ]


def write_sheet(batch: Batch, author: str, verdicts: Sequence[Verdict] = ()) -> str:
    given = {verdict.id: verdict for verdict in verdicts}
    blocks = [write_block(item, given.get(item.id) or Verdict(item.id)) for item in batch.items]
    return "\n\n".join([_header(batch, author), *blocks]) + "\n"


def with_header(batch: Batch, author: str, draft: str) -> str:
    """The draft under a header that fits the batch's present state."""
    lines = lines_of(draft)
    old = list(takewhile(lambda line: line.startswith("#"), lines[:_HEADER_LINES]))
    return "\n".join([_header(batch, author), *lines[len(old) :]])


def _header(batch: Batch, author: str) -> str:
    if batch.waiting:
        guide = _(
            "Change each `pending` to accept or reject, or rewrite the item's text and make it edit.\n"
            "A note runs from `note:` to the next item. Nothing is sent until you submit."
        )
    else:
        guide = closed_notice(batch)
    comments = [f"{batch.id}: {batch.title}", one_line(author), *guide.split("\n")]
    return "\n".join(f"# {line}" for line in comments if line)


def closed_notice(batch: Batch) -> str:
    if batch.state is BatchState.DISMISSED:
        return _("{id} was dismissed, so nothing on its sheet is sent.", id=batch.id)
    return _("{id} was submitted. Its verdicts can no longer be changed.", id=batch.id)


def write_block(item: Item, verdict: Verdict, unread: Sequence[str] = ()) -> str:
    """Lines that couldn't be read go above the note, which would otherwise take them in."""
    detail = item.detail if verdict.final_detail is None else verdict.final_detail
    title, detail = shown(Item(item.id, verdict.final_title or item.title, detail))
    first, *more = _tidy(verdict.annotation or "").split("\n")
    lines = [
        f"{verdict.decision} [{_label(item.id)}] {title}",
        *_indented(detail.split("\n") if detail else []),
    ]
    return "\n".join([*lines, *unread, f"note: {first}".rstrip(), *_indented(more)])


def read_sheet(batch: Batch, text: str) -> Sheet:
    items = {_label(item.id): item for item in batch.items}
    blocks: dict[str, Block] = {}
    problems = []
    block: Block | None = None
    lines = lines_of(text)
    heads = _heads(lines, items)
    for number, line in enumerate(lines):
        head = heads.get(number)
        if block and (not line or line[0].isspace()):
            (block.note or block.detail).append(_MARGIN.sub("", line) if block.has_margin else line)
        elif block and (note := _NOTE.match(line)):
            block.note.append(note[1].strip())
        elif head and head[2] in items and head[2] not in blocks:
            block = blocks[head[2]] = Block(items[head[2]], number, number, head[1], head[3])
        elif block and block.note and not head and not _is_mistyped_head(line, items):
            block.note.append(line)
            block.has_margin = False
        elif line.startswith("#"):
            if block:
                problems.append(Problem(number, _("This line isn't sent. Move it below `note:`."), False))
        elif line.strip():
            problems.append(Problem(number, _why_unreadable(head, blocks)))
        if block and line.strip():
            block.end_line = number
    problems += [problem for block in blocks.values() if (problem := _problem_of(block))]
    problems += [
        Problem(0, _("[{id}] is missing. Put its line back; to refuse it, make it reject.", id=label))
        for label in items
        if label not in blocks
    ]
    decided = sum(block.decision is not Decision.PENDING for block in blocks.values())
    return Sheet(list(blocks.values()), sorted(problems, key=lambda each: each.line), len(items) - decided)


def _heads(lines: Sequence[str], labels: Collection[str]) -> dict[int, re.Match[str]]:
    """The lines that are meant to start an item, unlike a note's "see [item-2]" or "a [link](…)"."""
    found = {n: head for n, line in enumerate(lines) if line[:1] != "#" and (head := _HEAD.match(line))}
    with_verdict = {head[2] for head in found.values() if head[1].lower() in _WORDS}

    def is_meant(word: str, label: str) -> bool:
        if label in labels:
            return word in _WORDS or label not in with_verdict
        return len(word) > 1 and word in _WORDS

    return {n: head for n, head in found.items() if is_meant(head[1].lower(), head[2])}


def _is_mistyped_head(line: str, items: Mapping[str, Item]) -> bool:
    """Such as "reject pending [item-2] Its title". In a note, its verdict would be lost."""
    named = (item for label, item in items.items() if label in line)
    return line[0] != "#" and any(_flat(line).endswith(_flat(item.title)) for item in named)


def with_verdicts(batch: Batch, text: str, verdicts: Sequence[Verdict]) -> str:
    """The sheet with these items written anew. Every other line stays as the person left it."""
    lines, changed = lines_of(text), {verdict.id: verdict for verdict in verdicts}
    sheet = read_sheet(batch, text)
    unread = {problem.line for problem in sheet.problems}
    for block in reversed(sheet.blocks):
        if verdict := changed.pop(block.item.id, None):
            inside = range(block.line + 1, block.end_line + 1)
            others = [lines[n] for n in inside if n in unread]
            lines[block.line : block.end_line + 1] = [write_block(block.item, verdict, others)]
    restored = [f"{write_block(item, changed[item.id])}\n" for item in batch.items if item.id in changed]
    return "\n".join([*lines, *restored])


def lines_of(text: str) -> list[str]:
    return _LINE_END.split(text.removeprefix("\ufeff"))


def shown(item: Item) -> tuple[str, str]:
    """Its title and detail as a sheet holds them."""
    return _flat(item.title), _tidy(item.detail)


def _why_unreadable(head: re.Match[str] | None, seen: Collection[str]) -> str:
    if head and head[2] in seen:
        return _("[{id}] is on the sheet twice.", id=head[2])
    if head:
        return _("This batch has no item [{id}].", id=one_line(head[2], 60))
    return _("This line can't be read. Indent it to make it part of the item or note above it.")


def _problem_of(block: Block) -> Problem | None:
    if block.word.lower() not in _WORDS:
        return Problem(block.line, _("Start this line with accept, reject, edit or pending."))
    if block.decision is Decision.EDIT and not block.title.strip():
        return Problem(block.line, _("An edit needs a title. Write one after the id."))
    if block.decision is Decision.EDIT and not block.rewritten:
        return Problem(block.line, _("An edit needs your own text. Rewrite the item, or make it accept."))
    if block.decision is Decision.REJECT and block.rewritten:
        return Problem(
            block.line, _("Your text isn't sent with a rejection. Make it edit, or a note."), False
        )
    return None


def _label(name: str) -> str:
    return printable(_UNFIT_FOR_LABEL.sub(lambda found: f"%{ord(found[0]):02X}", name))


def _flat(text: str) -> str:
    return printable(" ".join(text.split()))


def _tidy(text: str) -> str:
    return _joined(lines_of(text))


def _joined(lines: Sequence[str]) -> str:
    """Join lines without their trailing whitespace, which editors trim on saving."""
    return printable("\n".join(line.rstrip() for line in lines)).strip("\n")


def _indented(lines: Sequence[str]) -> list[str]:
    return [_INDENT + line if line else "" for line in lines]
