"""Showing notices with their buttons, and taking back those that events have overtaken."""

import uuid
from collections.abc import Awaitable, Callable

from lsprotocol import types

from handoff_review.commands.advice import with_buttons
from handoff_review.lsp.rpc.client import Client
from handoff_review.text.markup import printable
from handoff_review.views.elements import Action, Notice

_MESSAGE_TYPES = {"bad": types.MessageType.Error, "warning": types.MessageType.Warning}


class Notices:
    def __init__(self, client: Client, perform: Callable[[Action], Awaitable[object]]) -> None:
        self._client, self._perform = client, perform
        self.offers: tuple[Action, ...] = ()  # the last notice's buttons, where the editor has none
        self._last_topic = ""
        self._unanswered: dict[str, str] = {}  # requests' ids, by topic

    def say(self, notice: Notice, *, routine: bool = False) -> None:
        """A routine notice with no buttons goes to a plugin as a log message, which it shows briefly."""
        advice, buttons = with_buttons(notice.advice, notice.about)
        offers = tuple({each.title: each for each in (*notice.offers, *buttons)}.values())
        server, topic = self._client.server, notice.topic
        quiet = routine and self._client.is_plugin and not offers
        kind = _MESSAGE_TYPES.get(notice.tone, types.MessageType.Log if quiet else types.MessageType.Info)
        menu = server.options.get("menu") if offers else None
        text = without_links(" ".join(filter(None, (notice.text, advice, menu and f"→ {menu}"))))
        self.withdraw(topic)
        if offers and self._client.is_plugin and not menu:
            key = self._unanswered[topic] = str(uuid.uuid4())
            self._client.spawn("a notice", self._offer(kind, text, offers, key))
        else:
            self.offers, self._last_topic = offers, topic
            server.window_show_message(types.ShowMessageParams(kind, text))

    def withdraw(self, topic: str) -> None:
        if topic and topic == self._last_topic:
            self.offers = ()
        if topic and (key := self._unanswered.pop(topic, None)):
            self._client.server.protocol.notify(types.CANCEL_REQUEST, types.CancelParams(key))

    async def _offer(self, kind: types.MessageType, text: str, offers: tuple[Action, ...], key: str) -> None:
        picked = await self.pick_button(kind, text, [each.title for each in offers], key)
        self._unanswered = {topic: each for topic, each in self._unanswered.items() if each != key}
        if picked is not None:
            await self._perform(offers[picked])

    async def pick_button(
        self, kind: types.MessageType, text: str, titles: list[str], key: str | None = None
    ) -> int | None:
        params = types.ShowMessageRequestParams(kind, text, list(map(types.MessageActionItem, titles)))
        request = self._client.server.protocol.send_request(
            types.WINDOW_SHOW_MESSAGE_REQUEST, params, msg_id=key
        )
        picked = await self._client.result_of(request)
        return titles.index(picked.title) if picked and picked.title in titles else None


def without_links(text: str) -> str:
    """VS Code makes a link of `[text](target)` in any message, and a link can run a command."""
    return printable(text).replace("](", "] (")
