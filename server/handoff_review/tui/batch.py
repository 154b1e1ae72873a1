"""A batch of an agent's items."""

import asyncio

from textual.strip import Strip

from handoff_review.text.i18n import _
from handoff_review.tui.cards import Cards
from handoff_review.tui.hub_client import Json
from handoff_review.tui.view import Page


class BatchView(Cards):
    _open_at = 0  # the current card's place among the cards
    _open: tuple[Strip, ...] = ()

    def __len__(self) -> int:
        return len(self.cards) + max(len(self._open) - 1, 0)

    def _card_at(self, index: int) -> Json:
        return self.cards[min(index, max(self._open_at, index - max(len(self._open) - 1, 0)))]

    def draw(self, index: int) -> Strip:
        if 0 <= index - self._open_at < len(self._open):
            return self._open[index - self._open_at]
        return self.card_lines(self._card_at(index))[0]

    def lay_out(self) -> None:
        if card := self.card:
            self._open_at, self._open = self.cards.index(card), tuple(self.card_lines(card))

    def move(self, rows: int) -> None:
        self.scroll(rows)

    async def load(self, known: str) -> tuple[Json | None, str]:
        return await self.shell.hub.ask_if_changed("batch", known, id=self.subject["id"])

    async def go_to(self, card: Json) -> None:
        self.current = card["key"]
        self.lay_out()
        self.top = 0
        self.scroll(self._open_at - max((self.height - len(self._open)) // 2, 1))

    async def click(self, index: int) -> None:
        await self.go_to(self._card_at(index))

    async def search(self, words: str) -> None:
        found = (each for each in self._after(self.card) if words.casefold() in each["wording"].casefold())
        await (self.go_to(card) if (card := next(found, None)) else super().search(words))

    def send_verdict(self, card: Json, verdict: str, note: str = "") -> asyncio.Future[Json]:
        """A deferred item is sent as undecided."""
        named = {"batch": self.subject["id"], "item": card["key"], "note": note}
        return self.shell.hub.send("mark", named | {"decision": "pending" if verdict == "defer" else verdict})

    async def send_wording(self, card: Json, title: str, detail: str) -> None:
        named = {"batch": self.subject["id"], "item": card["key"], "decision": "edit"}
        await self.shell.hub.ask("mark", **named, final_title=title, final_detail=detail)

    async def preview(self) -> None:
        async def submit() -> None:
            self.shell.back()
            await self.shell.perform("items.submit", batch=self.subject["id"])

        await self.refresh()
        lines = (f"{each['label']} · {each['title']}\n    {each['note']}".rstrip() for each in self.cards)
        text, title = "\n".join([self.state, "", *lines]), _("What will be sent")
        await self.shell.show(
            Page(self.shell, self.workspace, title, text, markdown=False, confirm=(_("send"), submit))
        )
