"""The inbox, the lists of records and journal entries, and the page of keys."""

import os
from functools import partial

from handoff_review.text.i18n import N_, _
from handoff_review.tui.hub_client import Json
from handoff_review.tui.view import Entry, Menu, Page, Shell

_KEYS = (
    ("j k", N_("next and previous finding or item")),
    ("y n d", N_("accept, reject or defer it, and move on")),
    ("m Y", N_("reject with a reason; accept with a note")),
    ("u", N_("undo the last verdict")),
    ("s", N_("show what will be sent; Enter sends it")),
    ("e a", N_("edit the finding; ask the reviewer")),
    ("A p", N_("apply its fix; run its proof")),
    ("c V", N_("comment on the line; select several lines first")),
    ("r R", N_("start a review; send a revision")),
    (".", N_("all that can be done now")),
    ("↑ ↓ space b", N_("move by a line or a page")),
    ("] [ } {", N_("next and previous file; next and previous change")),
    ("f v", N_("list the findings and files; mark the file as viewed")),
    ("z | t", N_("whole file; side by side; light or dark")),
    ("/ N", N_("search; search again")),
    ("o", N_("open the line in $EDITOR")),
    ("i L J", N_("inbox; auto-review records; journal")),
    ("q ctrl+c", N_("back, or quit; quit")),
)


def keys_page(shell: Shell, workspace: str) -> Page:
    text = "\n".join(f"{keys:<13}{_(meaning)}" for keys, meaning in _KEYS)
    return Page(shell, workspace, _("Keys"), text, markdown=False)


class InboxView(Menu):
    async def refresh(self) -> None:
        waiting = (await self.shell.hub.ask("inbox"))["waiting"]
        self.title, self.state = _("Inbox"), _("{n} waiting", n=len(waiting))
        empty = Entry([(_("Nothing waits for you."), "muted")])
        self.replace_entries([self._entry(each) for each in waiting] or [empty])

    def _entry(self, waiting: Json) -> Entry:
        name = "" if waiting["kind"] == "unreviewed" else f"{waiting['id']} "
        pieces = [
            ("● ", waiting["tone"] or "muted"),
            (f"{os.path.basename(waiting['workspace'])}  ", "accent"),
            (f"{name}{waiting['state']}  ", waiting["tone"] or "muted"),
            (waiting["title"], ""),
        ]
        return Entry(
            pieces, choose=partial(self.shell.open, waiting), key=(waiting["id"], waiting["workspace"])
        )

    def hints(self) -> list[tuple[str, str]]:
        return [*super().hints()[:-1], ("L", _("records")), ("J", _("journal")), ("q", _("quit"))]


class TreeView(Menu):
    """One of the editors' trees, whose rows open as pages."""

    def __init__(self, shell: Shell, workspace: str, title: str, tree: str) -> None:
        super().__init__(shell, workspace, title)
        self._tree = tree

    async def refresh(self) -> None:
        rows = await self.shell.hub.ask("tree", view=self._tree, workspace=self.workspace)
        self.replace_entries([self._entry(each) for each in rows])

    def _entry(self, row: Json) -> Entry:
        pieces = [("  " * row["depth"] + row["label"], row["tone"]), (f"  {row['note']}", "muted")]
        return Entry(pieces, choose=partial(self._open, row) if row["page"] else None, key=row["page"])

    async def _open(self, row: Json) -> None:
        text = await self.shell.hub.ask("page", address=row["page"], workspace=self.workspace)
        await self.shell.show(Page(self.shell, self.workspace, row["label"], text))
