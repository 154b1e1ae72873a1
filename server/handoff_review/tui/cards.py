"""Ruling on cards, which are a review's findings or a batch's items. Both take the same keys."""

import asyncio
from functools import partial

from rich.cells import cell_len
from textual.strip import Strip

from handoff_review.text.i18n import _
from handoff_review.tui.hub_client import Json, Refused, result_of
from handoff_review.tui.palette import Piece
from handoff_review.tui.view import Entry, Menu, Page, Shell, Step, View

_TONES = {"blocker": "bad", "major": "warning", "minor": "accent", "nit": "muted"}
_SIGNS = {
    "accept": ("✓", "good"),
    "edit": ("✎", "good"),
    "reject": ("✗", "muted"),
    "defer": ("»", "muted"),
    "settled": ("–", "muted"),
}
_WIDEST = 104  # prose is hard to read beyond this


def tone_of(card: Json) -> str:
    return _TONES.get(card["severity"], "accent")


def sign_of(card: Json) -> Piece:
    sign, tone = ("●", tone_of(card)) if card["undecided"] else _SIGNS.get(card["verdict"], ("●", "muted"))
    return f"{sign} ", tone


class Cards(View):
    def __init__(self, shell: Shell, subject: Json) -> None:
        super().__init__(shell, subject["workspace"])
        self.subject = {name: subject[name] for name in ("kind", "id", "workspace")}
        self.cards: list[Json] = []
        self.current = ""
        self.actions: list[Json] = []
        self._digest = ""
        self._given = 0  # counts verdicts, so that an answer from before one isn't shown
        self._undo: list[Json] = []  # cards as they were before a verdict

    async def load(self, known: str) -> tuple[Json | None, str]:
        raise NotImplementedError

    def send_verdict(self, card: Json, verdict: str, note: str = "") -> asyncio.Future[Json]:
        raise NotImplementedError

    async def send_wording(self, card: Json, title: str, detail: str) -> None:
        raise NotImplementedError

    async def written(self) -> str:
        """What would be sent."""
        raise NotImplementedError

    async def send(self) -> None:
        raise NotImplementedError

    async def go_to(self, card: Json) -> None:
        raise NotImplementedError

    def is_in_sight(self) -> bool:
        """Whether any of the current card is on the screen."""
        raise NotImplementedError

    @property
    def card(self) -> Json | None:
        return next((each for each in self.cards if each["key"] == self.current), None)

    def needed_card(self) -> Json:
        if not (card := self.card):
            raise Refused(_("No finding is selected. Press j to go to one."))
        if not self.is_in_sight():
            raise Refused(_("{id} is out of sight. Press Enter to go back to it.", id=card["id"]))
        return card

    async def refresh(self) -> None:
        given = self._given
        sent, digest = await self.load(self._digest)
        if sent is None or given != self._given:
            return
        had_cards, self._digest = bool(self.cards), digest
        self.title, self.state, self.tone, self.alert = (sent[n] for n in ("title", "state", "tone", "alert"))
        self.cards, self.actions = sent["cards"], sent["actions"]
        await self.took(sent)
        if self.cards and not had_cards:
            await self.go_to(min(self.cards, key=lambda each: (not each["undecided"], each["rank"])))
        self.lay_out()

    async def took(self, sent: Json) -> None:
        """The rest of what the hub sent."""

    def progress(self) -> str:
        decided = sum(not each["undecided"] for each in self.cards)
        return _("{n}/{all} decided", n=decided, all=len(self.cards)) if self.cards else ""

    def hints(self) -> list[tuple[str, str]]:
        verdicts = [("y", _("accept")), ("n", _("reject")), ("d", _("defer")), ("m", _("reason"))]
        return [("j k", _("move")), *verdicts, ("u", _("undo")), ("s", _("send")), ("e", _("edit"))]

    def keys(self) -> dict[str, Step]:
        return super().keys() | {
            "enter": self.enter,
            "j": partial(self.step, 1),
            "k": partial(self.step, -1),
            "y": partial(self.rule, "accept"),
            "n": partial(self.rule, "reject"),
            "d": partial(self.rule, "defer"),
            "m": lambda: self._rule_with_note("reject", _("Reject {id}", id=self.needed_card()["id"])),
            "Y": lambda: self._rule_with_note("accept", _("Accept {id}", id=self.needed_card()["id"])),
            "u": self._take_back,
            "e": self._edit,
            "s": self.preview,
            ".": self._menu,
        }

    def _after(self, card: Json | None, direction: int = 1) -> list[Json]:
        """Going round from that card, which comes last."""
        cards = self.cards[::direction]
        start = next((n for n, each in enumerate(cards, 1) if card and each["key"] == card["key"]), 0)
        return cards[start:] + cards[:start]

    async def enter(self) -> None:
        if card := self.card:
            await self.go_to(card)

    async def step(self, direction: int) -> None:
        if self.cards:
            await self.go_to(self._after(self.card, direction)[0])
        else:
            self.move(direction)

    async def rule(self, verdict: str) -> None:
        """It moves on without waiting for the hub, and comes back if the verdict is refused."""
        card = self.needed_card()
        self.shell.spawn(self._confirm(card, self.send_verdict(card, verdict)))
        await self._move_on(card, verdict)

    async def _confirm(self, card: Json, answer: asyncio.Future[Json]) -> None:
        try:
            result_of(await answer)
        except Refused:
            self._undo = [each for each in self._undo if each is not card]
            self._assume(card)
            await self.go_to(card)
            raise

    def _assume(self, card: Json) -> None:
        self.cards = [card if each["key"] == card["key"] else each for each in self.cards]
        self._given, self._digest = self._given + 1, ""
        self.lay_out()

    async def _move_on(self, card: Json, verdict: str) -> None:
        self._undo.append(card)
        self._assume(card | {"verdict": verdict, "undecided": False})
        if following := next((each for each in self._after(card) if each["undecided"]), None):
            await self.go_to(following)
        else:
            self.shell.say(_("All are decided. Press s to see what will be sent."), "good")

    async def _rule_with_note(self, verdict: str, title: str) -> None:
        card = self.needed_card()

        async def done(note: str) -> None:
            result_of(await self.send_verdict(card, verdict, note))
            await self._move_on(card, verdict)

        await self.shell.prompt(title, done, about=self.subject["id"])

    async def _take_back(self) -> None:
        """With nothing to undo, the current card becomes undecided."""
        blank: Json = {"verdict": "pending", "undecided": True}
        was = self._undo[-1] if self._undo else self.needed_card() | blank
        result_of(await self.send_verdict(was, was["verdict"]))
        del self._undo[-1:]
        self._assume(was)
        await self.go_to(was)

    async def _edit(self) -> None:
        card = self.needed_card()

        async def done(text: str) -> None:
            title, _break, detail = text.strip().partition("\n")
            await self.send_wording(card, title, detail.strip("\n"))
            self._undo.append(card)
            await self.refresh()  # The next key may be typed already, and must find the new wording.

        await self.shell.prompt(
            _("Edit {id}", id=card["id"]), done, card["wording"], about=self.subject["id"]
        )

    async def preview(self) -> None:
        async def send() -> None:
            self.shell.back()
            if await self.written() == text:
                await self.send()
            else:
                await self.preview()
                self.shell.say(_("It has changed. This is what will be sent now."), "warning")

        text, title = await self.written(), _("What will be sent")
        await self.shell.show(
            Page(self.shell, self.workspace, title, text, markdown=False, confirm=(_("send"), send))
        )

    async def _menu(self) -> None:
        async def choose(action: Json) -> None:
            self.shell.back()
            if action["command"] == "feedback" and action["arguments"].keys() == {"review"}:
                await self.preview()
            else:
                await self.shell.perform(action["command"], **action["arguments"])

        card = self.card
        own = [(f"{card['id']}: ", each) for each in card["actions"]] if card else []
        entries = [
            Entry([(lead, "muted"), (each["title"], "")], choose=partial(choose, each))
            for lead, each in [*(("", each) for each in self.actions), *own]
        ]
        await self.shell.show(Menu(self.shell, self.workspace, self.title, entries))

    def card_lines(self, card: Json) -> list[Strip]:
        """The current card in full, and any other as one line."""
        palette, tone = self.shell.palette, tone_of(card)
        if card["key"] != self.current:
            pieces = ("  ", ""), sign_of(card), (f"{card['id']} ", "bold"), (card["title"], "")
            return [palette.line(self.width, *pieces, (f"  {card['label']}", "muted"), on="panel")]
        inner = max(min(self.width - 6, _WIDEST), 8)
        left, right = (palette.line(3, (edge, tone)) for edge in (" │ ", " │"))
        head = palette.line(inner, sign_of(card), (f"{card['id']} · {card['label']} ", f"bold {tone}"))
        used = min(cell_len(head.text.rstrip()) + 1, inner)
        rest = palette.line(inner - used + 2, ("─" * (inner - used + 1) + "╮", tone))
        return [
            Strip.join([palette.line(3, (" ╭ ", tone)), head.crop(0, used), rest]),
            *(Strip.join([left, line, right]) for line in palette.markdown(card["body"], inner)),
            palette.line(inner + 5, (f" ╰{'─' * (inner + 2)}╯", tone)),
        ]
