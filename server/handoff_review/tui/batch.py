"""A batch of an agent's items."""

import asyncio

from textual.strip import Strip

from handoff_review.tui.cards import Cards
from handoff_review.tui.hub_client import Json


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

    def is_in_sight(self) -> bool:
        return self.top - len(self._open) < self._open_at < self.top + self.height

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
        """A deferred item is sent as undecided. As with a finding, accepting keeps the person's wording."""
        named = {"batch": self.subject["id"], "item": card["key"], "note": note}
        if card["edit"] and verdict in ("accept", "edit"):
            verdict, named = "edit", named | card["edit"]
        return self.shell.hub.send("mark", named | {"decision": "pending" if verdict == "defer" else verdict})

    async def send_wording(self, card: Json, title: str, detail: str) -> None:
        named = {"batch": self.subject["id"], "item": card["key"], "decision": "edit"}
        await self.shell.hub.ask("mark", **named, final_title=title, final_detail=detail)

    async def written(self) -> str:
        sent = await self.shell.hub.ask("batch", id=self.subject["id"])
        return "\n".join([sent["state"], "", *(each["sent"] for each in sent["cards"])])

    async def send(self) -> None:
        await self.shell.perform("items.submit", batch=self.subject["id"])
