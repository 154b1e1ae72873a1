"""How `handoff items` looks in a terminal, and deciding a batch there."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

from handoff_review.cli.paint import Painter, ago
from handoff_review.cli.terminal import Flow, Interrupted, Terminal, drawn_by
from handoff_review.items.files import MAX_FILE_BYTES, items_in, sheet_in
from handoff_review.items.model.batch import Batch, Decision, Item, Verdict
from handoff_review.items.repository import BatchRepository
from handoff_review.items.results import BatchList, BatchResult
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.trees.items import DECISIONS

_STYLES = {"pending": "dim", "accept": "green", "reject": "red", "edit": "yellow"}
_KEYS = {"a": Decision.ACCEPT, "r": Decision.REJECT, "e": Decision.EDIT}
_FOR_THE_REST = {"A": Decision.ACCEPT, "R": Decision.REJECT}


def _batches(paint: Painter, result: BatchList) -> list[str]:
    rows = [
        [each.id, ago(each.created), one_line(each.title, 40), one_line(each.author, 30), each.status]
        for each in result.batches
    ]
    return paint.table(rows, ["bold", "dim", "", "cyan", ""]) or paint.prose(result.sentence())


def _batch(paint: Painter, result: BatchResult) -> list[str]:
    batch = result.batch
    hint = _("Decide with `handoff items decide {id}`.", id=batch.id) if batch.state == "waiting" else ""
    status = paint.prose(f"{batch.status} {hint}".strip())
    return [*_heading(paint, result), "", *_items(paint, result), "", *status]


def _items(paint: Painter, result: BatchResult) -> list[str]:
    lines = []
    for item in result.batch.items:
        verdict = paint(_(DECISIONS[item["decision"]][0]), _STYLES[item["decision"]])
        title = " ".join((item.get("finalTitle") or item["title"]).split())
        lines.append(f"{paint(one_line(item['id']), 'bold')}  {verdict}  {paint(title)}")
        lines += paint.prose(item.get("finalDetail", item.get("detail", "")), indent=4)
        if note := item.get("annotation"):
            lines += paint.prose(_("Note: {text}", text=note), "cyan", indent=4)
    return lines


def _heading(paint: Painter, result: BatchResult) -> list[str]:
    batch = result.batch
    return [
        paint(f"{batch.id}: {batch.title}", "bold"),
        paint(_("From {author}", author=batch.author), "dim"),
    ]


def _say(terminal: Terminal, result: BatchResult) -> int:
    return terminal.show(result, lambda: terminal.out.prose(result.sentence()))


async def _submit(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    file = given.get("file", "")
    if file in ("-", "/dev/stdin"):
        items = await asyncio.to_thread(items_in, await _read_input(terminal))
        given = given | {"file": None, "items": items}
    elif file.startswith("/dev/fd/"):
        raise Refusal(
            Code.INVALID,
            _("The hub can't open this shell's {path}.", path=file),
            _("Give - and pipe the verdicts in."),
        )
    return _say(terminal, await terminal.run(name, given))


async def _read_input(terminal: Terminal) -> bytes:
    stream, content = terminal.connection.open_input(), bytearray()
    while len(content) <= MAX_FILE_BYTES and (
        chunk := await terminal.unless_interrupted(stream.read(1 << 20))
    ):
        content += chunk
    return bytes(content)


async def _decide(terminal: Terminal, name: str, given: dict[str, Any]) -> int:
    result: BatchResult = await terminal.run(name, given)
    if terminal.as_json or given.keys() & {"accept", "reject", "accept_all", "reject_all", "submit"}:
        return _say(terminal, result)
    batch_repo, named = terminal.app.items.batches, {"batch": result.batch.id}
    batch = batch_repo.get(result.batch.id)
    terminal.warn(*_heading(terminal.err, result))
    try:
        await (_edit_sheet if given.get("editor") else _ask_each)(terminal, batch_repo, batch)
        result = await terminal.run("items.show", named)
        terminal.warn("", *_items(terminal.err, result), "")
        if not result.batch.undecided and await _confirms(terminal, _("Submit? [Y/n] ")):
            result = await terminal.run("items.submit", named)
    except Interrupted:
        terminal.warn("", *terminal.err.prose(_("Nothing was submitted. Your answers so far are kept.")))
        raise
    return _say(terminal, result)


async def _confirms(terminal: Terminal, question: str) -> bool:
    return (await terminal.ask(question)).strip().lower() in ("", "y", "yes")


async def _ask_each(terminal: Terminal, batch_repo: BatchRepository, batch: Batch) -> None:
    """Each answer goes on the sheet as it is given. With none undecided, it goes over them all again."""
    pairs = list(zip(batch.items, batch_repo.verdicts_so_far(batch), strict=True))
    pairs = [pair for pair in pairs if pair[1].decision is Decision.PENDING] or pairs
    paint = terminal.err
    guide = _(
        "a: accept, r: reject, e: edit, A or R: all the rest, Enter: skip. A note may follow the letter."
    )
    terminal.warn(*paint.prose(guide, "dim"))
    for number, (item, before) in enumerate(pairs):
        title, detail = before.final_title or item.title, before.final_detail or item.detail
        terminal.warn(
            "", *paint.prose(f"{number + 1}/{len(pairs)}  {title}", "bold"), *paint.prose(detail, indent=4)
        )
        key, note = await _ask_key(terminal)
        batch_repo.get_waiting(batch.id)  # It may have been settled elsewhere meanwhile.
        if key in _FOR_THE_REST:
            decision = _FOR_THE_REST[key]
            batch_repo.mark(
                batch,
                [replace(v, decision=decision, annotation=note or v.annotation) for _i, v in pairs[number:]],
            )
            return
        if key:
            verdict = replace(before, decision=_KEYS[key], annotation=note or before.annotation)
            batch_repo.mark(batch, [await _ask_text(terminal, item, verdict) if key == "e" else verdict])


async def _ask_key(terminal: Terminal) -> tuple[str, str]:
    while True:
        word, _space, note = (await terminal.ask("[a/r/e/A/R] ")).strip().partition(" ")
        key = word[0].lower() if word.lower() in ("accept", "reject", "edit", "e") else word
        if key in ("", *_KEYS, *_FOR_THE_REST):
            return key, note.strip()


async def _ask_text(terminal: Terminal, item: Item, verdict: Verdict) -> Verdict:
    title = (await terminal.ask(_("Title (Enter keeps it): "))).strip() or verdict.final_title
    detail = (await terminal.ask(_("Detail (Enter keeps it): "))).strip() or verdict.final_detail
    unchanged = (title or item.title, detail or item.detail) == (item.title, item.detail)
    decision = Decision.PENDING if unchanged else Decision.EDIT
    return replace(verdict, decision=decision, final_title=title, final_detail=detail)


async def _edit_sheet(terminal: Terminal, batch_repo: BatchRepository, batch: Batch) -> None:
    connection = terminal.connection
    editor = connection.env.get("VISUAL") or connection.env.get("EDITOR") or "vi"
    with tempfile.TemporaryDirectory(dir=terminal.app.folder) as folder:
        file = Path(folder, f"{batch.id}.handoff")
        file.write_text(batch_repo.sheet_text(batch), encoding="utf-8")
        while True:
            # Through the shell, as git runs it, so that the same value works for both.
            command = ["/bin/sh", "-c", f'{editor} "$@"', "sh", str(file)]
            status = await connection.run_in_terminal(command, connection.cwd, connection.env)
            text = await asyncio.to_thread(sheet_in, file)
            if text.strip():  # As in git, emptying it is a way out.
                batch_repo.save_draft(batch.id, text, "marked")
            if status or not text.strip():
                raise Interrupted
            problems = [
                each for each in batch_repo.sheet(batch_repo.get_waiting(batch.id)).problems if each.blocks
            ]
            terminal.warn(
                *(terminal.err(f"{each.line + 1}: {each.message}", "red") for each in problems[:10])
            )
            if not problems or not await _confirms(terminal, _("Edit it again? [Y/n] ")):
                return


FLOWS: dict[str, Flow] = {
    "items.list": drawn_by(_batches),
    "items.show": drawn_by(_batch),
    "items.decide": _decide,
    "items.submit": _submit,
}
