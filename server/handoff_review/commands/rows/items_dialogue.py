"""What the items commands ask: verdicts in a terminal, and an editor's checks before closing a batch."""

import asyncio
import tempfile
from dataclasses import replace
from pathlib import Path

from handoff_review.commands.command import RawArguments, print_sentence
from handoff_review.commands.front_ends import EditorUI, Interrupted, TerminalUI
from handoff_review.items import commands
from handoff_review.items.files import MAX_FILE_BYTES, items_in, sheet_in
from handoff_review.items.model.batch import Batch, BatchState, Decision, Item, Verdict
from handoff_review.items.model.sheet import closed_notice
from handoff_review.items.repository import BatchRepository
from handoff_review.items.results import BatchResult
from handoff_review.refusal import Ambiguous, Code, Refusal
from handoff_review.sessions.callers import refuse_if_agent
from handoff_review.text.i18n import _
from handoff_review.views.elements import Choice, Notice, Prompt
from handoff_review.views.terminal import items as draw

_KEYS = {"a": Decision.ACCEPT, "r": Decision.REJECT, "e": Decision.EDIT}
_FOR_THE_REST = {"A": Decision.ACCEPT, "R": Decision.REJECT}


async def stop_if_submitted(editor: EditorUI, given: RawArguments) -> None:
    """A second click on Submit is no mistake to warn of. Other verdicts for the batch are still refused."""
    batch = editor.app.items.batches.stored.get(str(given.get("batch")).strip().upper())
    if batch and batch.state is BatchState.SETTLED and not given.keys() & {"file", "items"}:
        editor.say(Notice(closed_notice(batch)), routine=True)
        raise Interrupted


async def confirm_dismissal(editor: EditorUI, given: RawArguments) -> None:
    """Names the batch in `given`, so that the one dismissed is the one that was asked about."""
    services = editor.app.items
    refuse_if_agent(services.sessions, editor.caller)
    asked = commands.OfBatch(**{name: str(given[name]) for name in ("batch", "session") if given.get(name)})
    try:
        batch = await commands.waiting_batch(services, editor.caller, asked)
    except Ambiguous as several:
        batches = tuple(Choice(key, title, key) for key, title in several.choices.items())
        batch = services.batches.get_waiting(await editor.ask(Prompt(_("Which batch?"), choices=batches)))
    given["batch"] = batch.id
    if services.batches.draft(batch):
        question = _("Dismiss {id}? Your verdicts and notes on it won't be sent.", id=batch.id)
        choices = (Choice("keep", _("Keep it waiting")), Choice("dismiss", _("Dismiss")))
        if await editor.ask(Prompt(question, choices=choices)) != "dismiss":
            raise Interrupted


async def read_piped_verdicts(terminal: TerminalUI, asked: commands.SubmitBatch) -> commands.SubmitBatch:
    if asked.file in ("-", "/dev/stdin"):
        items = await asyncio.to_thread(items_in, await _read_input(terminal))
        return asked.model_copy(update={"file": None, "items": items})
    if asked.file and asked.file.startswith("/dev/fd/"):
        raise Refusal(
            Code.INVALID,
            _("The hub can't open this shell's {path}.", path=asked.file),
            _("Give - and pipe the verdicts in."),
        )
    return asked


async def _read_input(terminal: TerminalUI) -> bytes:
    stream, content = terminal.connection.open_input(), bytearray()
    while len(content) <= MAX_FILE_BYTES and (
        chunk := await terminal.unless_interrupted(stream.read(1 << 20))
    ):
        content += chunk
    return bytes(content)


async def decide(terminal: TerminalUI, asked: commands.DecideItems, result: BatchResult) -> int:
    has_verdicts = asked.accept or asked.reject or asked.accept_all or asked.reject_all
    if terminal.as_json or has_verdicts or asked.submit:
        return await print_sentence(terminal, asked, result)
    services = terminal.app.items
    batch = services.batches.get(result.batch.id)
    terminal.warn(*draw.heading(terminal.err, result))
    try:
        await (_edit_sheet if asked.editor else _ask_each)(terminal, services.batches, batch)
        result = await commands.show(services, terminal.caller, commands.OfBatch(batch=batch.id))
        terminal.warn("", *draw.items(terminal.err, result), "")
        if not result.batch.undecided and await _confirms(terminal, _("Submit? [Y/n] ")):
            result = await commands.submit(services, terminal.caller, commands.SubmitBatch(batch=batch.id))
    except Interrupted:
        terminal.warn("", *terminal.err.prose(_("Nothing was submitted. Your answers so far are kept.")))
        raise
    return await print_sentence(terminal, asked, result)


async def _confirms(terminal: TerminalUI, question: str) -> bool:
    return (await terminal.ask(question)).strip().lower() in ("", "y", "yes")


async def _ask_each(terminal: TerminalUI, batch_repo: BatchRepository, batch: Batch) -> None:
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
        batch_repo.get_waiting(batch.id)  # It may have been settled, or typed in, elsewhere meanwhile.
        now = {verdict.id: verdict for verdict in batch_repo.verdicts_so_far(batch)}
        if key in _FOR_THE_REST:
            rest = batch_repo.sheet(batch).untouched & {each.id for each, _verdict in pairs[number:]}
            batch_repo.mark(batch, [now[name].decided(_FOR_THE_REST[key], note) for name in {item.id, *rest}])
            return
        if key:
            verdict = now[item.id].decided(_KEYS[key], note)
            batch_repo.mark(batch, [await _ask_text(terminal, item, verdict) if key == "e" else verdict])


async def _ask_key(terminal: TerminalUI) -> tuple[str, str]:
    while True:
        word, _space, note = (await terminal.ask("[a/r/e/A/R] ")).strip().partition(" ")
        key = word[0].lower() if word.lower() in ("accept", "reject", "edit", "e") else word
        if key in ("", *_KEYS, *_FOR_THE_REST):
            return key, note.strip()


async def _ask_text(terminal: TerminalUI, item: Item, verdict: Verdict) -> Verdict:
    title = (await terminal.ask(_("Title (Enter keeps it): "))).strip() or verdict.final_title
    detail = (await terminal.ask(_("Detail (Enter keeps it): "))).strip() or verdict.final_detail
    unchanged = (title or item.title, detail or item.detail) == (item.title, item.detail)
    decision = Decision.PENDING if unchanged else Decision.EDIT
    return replace(verdict, decision=decision, final_title=title, final_detail=detail)


async def _edit_sheet(terminal: TerminalUI, batch_repo: BatchRepository, batch: Batch) -> None:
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
            problems = batch_repo.sheet(batch_repo.get_waiting(batch.id)).errors
            terminal.warn(
                *(terminal.err(f"{each.line + 1}: {each.message}", "red") for each in problems[:10])
            )
            if not problems or not await _confirms(terminal, _("Edit it again? [Y/n] ")):
                return
