"""Showing a set of changes: side by side in a plugin, else as a patch."""

import asyncio
import os
from functools import partial

from handoff_review.lsp.commands.context import CommandContext
from handoff_review.lsp.editor import Editor
from handoff_review.lsp.rpc.converter import Json
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.scope.subject import OfChanges
from handoff_review.runtime.arguments import Arguments
from handoff_review.sessions.callers import Caller
from handoff_review.text.i18n import _
from handoff_review.views.editor import actions, addresses
from handoff_review.views.editor.comparisons import Comparison, Pair, comparison, of_fix
from handoff_review.views.elements import Address, Notice, Place


class CompareChanges(Arguments):
    changes: Address
    path: str | None = None


async def compare(context: CommandContext, asked: CompareChanges) -> None:
    editor, address = context.editor, asked.changes
    fixed = await editor.window.mark(key) if (key := addresses.fix_shown_in(address)) else None
    if fixed:
        if not fixed.placed.fix_fits:
            fixed.placed.lines_to_write()  # refuses, with the cause
        compared = of_fix(editor.app.reviews, fixed)
        editor.finding.choose(fixed.key)
    else:
        compared = await comparison(editor.app.reviews, address, asked.path, fresh=True)
    if not compared.pairs:
        if address[0] == "sessions":
            services, caller = editor.app.reviews, Caller("lsp", compared.workspace, {})
            subject = await services.subjects.choose(caller, OfChanges(session=[address[1]]))
            if subject.changes.empty:
                raise await services.other_work.no_changes(subject.target, subject.changes)
        raise Refusal(Code.NO_CHANGES, _("There are no changes to show."), _("See the Reviews view."))
    if editor.client.is_plugin:
        files = await asyncio.to_thread(list, map(partial(_sides, editor, address, compared), compared.pairs))
        whole = {"title": compared.title, "uri": editor.uri_of(addresses.patch(address)), "files": files}
        editor.client.send("handoff/showDiff", whole)
    else:
        lines = compared.patch().split("\n")
        heads = (
            n
            for n, line in enumerate(lines, 1)
            if line.startswith("diff --git ") and line.endswith(f" b/{asked.path}")
        )
        await editor.show(Place(addresses.patch(address), next(heads, None)))
    if fixed and fixed.can_apply:
        editor.say(Notice(compared.title, offers=(actions.apply_fix(fixed.key),)))


def _sides(editor: Editor, address: Address, compared: Comparison, pair: Pair) -> Json:
    file = editor.uri_of(os.path.join(compared.workspace, pair.path))
    before, after = (editor.uri_of(addresses.side(address, side, pair.path)) for side in ("before", "after"))
    return {
        "path": pair.path,
        "uri": file,
        "before": None if pair.before is None else before,
        "after": None if pair.after is None else file if compared.live else after,
    }
