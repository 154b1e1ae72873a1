"""An agent's reply, usually Markdown, as plain statements: what it says, and what it labels as left to do."""

import re
from collections.abc import Iterator

_CODE_BLOCK = re.compile(r"^[ \t]*(```|~~~).*?(^[ \t]*\1|\Z)", re.MULTILINE | re.DOTALL)
_MARKUP = re.compile(r"^\s*(#+|[-*+>•]|\d+[.)])\s+(\[[ xX]\]\s+)?|^\s*\d+、|\*\*")
_HEADING = re.compile(r"(#+)\s|\*\*[^*]+\*\*[:：]?\s*$")
_ITEM = re.compile(r"\s+\S|[-*+•]\s|\d+([.)]\s|、)")
_UNTICKED = re.compile(r"\s*[-*+] \[ \]")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")
_BOLD_LEVEL, _LEAD_IN_LEVEL = 7, 8  # below Markdown's six levels of heading

# A label must be one of these as a whole: "Remaining work" is, and "Fixed the remaining issues" isn't.
_LEFT = re.compile(
    r"((here|there) (is|are) |here's )?(the |some |a few |what('s| is| was)? )?((\w+ )?things? )?"
    r"(suggested |recommended |possible |optional )?(still )?"
    r"(next( steps?| up)?|to[- ]?dos?|follow[- ]?ups?|future|remain(s|ing)|outstanding|pending|unfinished"
    r"|unresolved|incomplete|deferred|left( to do| undone| out| for later)?|out of scope|limitations?"
    r"|caveats?|not (yet )?(done|implemented|covered|addressed|fixed|tested|included|finished)( yet)?"
    r"|(I )?(did not|didn't|have not|haven't) (do|done|get to|finish|fix)|still (failing|open|needed|missing)"
    r"|(known|open) (issues?|gaps?|limitations?|problems?|bugs?|questions?|items?))"
    r"( (work|items?|tasks?|issues?|steps?|problems?|improvements?))?( for you| are)?"
    r"|(建[议議]的?)?(下一步|接下[来來]|[后後][续續]|待[办辦]|待(完成|[处處]理|解[决決])|剩[余餘]|[遗遺]留"
    r"|(尚|[还還])?未(完成|做|[处處]理|解[决決]|[实實][现現作])|已知(的?[问問][题題]|限制)|[还還]需要?做?)"
    r"的?(工作|事[项項]|[问問][题題]|步[骤驟]|任[务務]|[计計][划劃畫]|建[议議]|部分|改[进進]|[优優]化)?",
    re.IGNORECASE,
)
_LABEL_PARTS = re.compile(r"[/&,(（、与與和及]| and | [-—] ")
_ADDS_NOTHING = re.compile(
    r"summary|notes?|done|changes|what changed|[总總][结結]|摘要|已完成", re.IGNORECASE
)
_NOTHING = re.compile(r"(none|nothing|n/a|[无無]|[暂暫][无無]|[没沒]有)\W*", re.IGNORECASE)


def statements(reply: str) -> Iterator[tuple[str, bool]]:
    """Each statement, and whether it is labelled as left to do."""
    section = 0  # the level of the label of the open section of things left to do
    has_content = False
    for line in _CODE_BLOCK.sub("", reply).splitlines():
        text, heading = _MARKUP.sub("", line).strip(), _HEADING.match(line)
        if text.startswith("|") or not any(map(str.isalnum, text)):
            continue
        level = len(heading[1] or "") or _BOLD_LEVEL if heading else _LEAD_IN_LEVEL
        # Only a heading ends a `#` section. The others end with their list.
        ends_list = section >= _BOLD_LEVEL and has_content and not _ITEM.match(line)
        if ends_list or (heading and level <= section):
            section = 0
        has_content = True
        if heading or text.endswith((":", "：")) or (text[-1].isalpha() and not _ITEM.match(line)):
            *before, label = filter(None, _SENTENCE_END.split(text))
            if _means_left(label):
                yield from ((each, bool(section)) for each in before)
                section, has_content = section or level, False
                continue
        if heading:
            if not _ADDS_NOTHING.fullmatch(text := text.rstrip(":：")):
                yield text + (":" if text.isascii() else "："), bool(section)
            continue
        is_left = bool(section or _UNTICKED.match(line))
        for each in filter(None, _SENTENCE_END.split(text)):
            label, *rest = re.split("[:：]", each, maxsplit=1)
            labelled = bool(rest) and _means_left(label)
            is_left = is_left or labelled  # to the end of its line
            if not (is_left and _NOTHING.fullmatch(rest[0].strip() if labelled else each)):
                yield each, is_left


def _means_left(label: str) -> bool:
    first = _LABEL_PARTS.split(label[:200].replace("’", "'"))[0]
    return bool(_LEFT.fullmatch(re.sub(r"^[\W\d_]+|[\W_]+$", "", first)))
