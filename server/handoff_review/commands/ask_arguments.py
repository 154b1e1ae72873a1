"""Completing a command that a person ran in an editor: from the cursor where that tells, else by asking."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from pydantic import ValidationError

from handoff_review.commands.command import Command
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.commands import rejections
from handoff_review.reviews.commands.choose_review import OfReview, choose_review
from handoff_review.reviews.model.anchors import Follower, Span
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import threads
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.pickers import reviewer_choices, session_choices
from handoff_review.views.editor.window import Window
from handoff_review.views.elements import Choice, Place, Prompt

Ask = Callable[[Prompt], Awaitable[Any]]  # raises if the person backs out

FINDING_ARGUMENT = {"accept": "ids", "reject": "ids", "edit": "id", "apply": "id", "ask": "id"}
_OF_CHANGES = ("review", "diff", "include", "exclude")


@dataclass
class Filling:
    window: Window
    command: Command[Any]
    given: dict[str, Any]
    place: Place | None
    lines: list[str]  # of the document at `place`
    ask: Ask

    async def complete(self, wanted: list[str]) -> None:
        """`wanted` names optional arguments to ask for as well."""
        name, fields = self.command.name, self.command.arguments.model_fields
        if name in FINDING_ARGUMENT:
            await self._finding(FINDING_ARGUMENT[name])
        if "session" in wanted:
            self.given |= await self._session("session")
        await self._subject()
        if name in ("edit", "apply"):
            await self._name_review()
        if name == "edit":
            await self._own_words()
        elif name == "comment" and "place" not in self.given:
            self.given["place"] = await self._saved_place()
        elif name == "rejections.forget" and not (self.given.get("ids") or self.given.get("all")):
            self.given["ids"] = await self._rejections()
        elif name in ("include", "exclude") and self.place and isinstance(self.place.document, str):
            self.given.setdefault("paths", [self.place.document])
        optional = [key for key in wanted if key in fields and key != "session"]
        for key in dict.fromkeys(self._missing() + optional):
            self.given |= await self._asked(key)

    def _missing(self) -> list[str]:
        try:
            self.command.arguments.model_validate(self.given)
        except ValidationError as error:
            return [str(fault["loc"][0]) for fault in error.errors() if fault["type"] == "missing"]
        return []

    async def _name_review(self) -> None:
        """F1 becomes R3.F1, for the steps that need the finding itself."""
        if self._key and "." not in self._key:
            asked = OfReview(review=self.given.get("review"), session=self.given.get("session"))
            call = self.window.caller(self.window.workspace_at(self.place))
            self.given["id"] = f"{(await choose_review(self.window.services, call, asked)).id}.{self._key}"

    async def _subject(self) -> None:
        """A session that is merely the most recent is left for the command to choose, or to ask about."""
        given = self.given
        if given.get("review") or given.get("session") or given.get("base") or "." in self._key:
            return
        current = await self.window.current(self.place)
        if not current.meant:
            return
        if issubclass(self.command.arguments, OfReview) and self.command.name != "reopen" and current.review:
            given["review"] = current.review.id
        elif current.session and self.command.name in _OF_CHANGES:
            given["session"] = current.session.id
        elif current.review and self.command.name == "diff":
            given["review"] = current.review.id

    @property
    def _key(self) -> str:
        named = self.given.get("id") or self.given.get("ids") or ""
        return str(named[0] if isinstance(named, list) else named)

    async def _finding(self, argument: str) -> None:
        if {"id", "ids"} & self.given.keys():
            return
        marks = await self.window.marks_at(self.place, self.lines) if self.place else []
        if not marks and self.command.name == "ask":
            return
        fits = [mark for mark in marks if self._fits(mark)]
        best = (
            [mark for mark in fits if mark.key == self.window.visited]
            or [mark for mark in fits if mark.undecided]
            or [mark for mark in fits if mark.finding.kept]
            or fits
        )
        if len(best) == 1:
            self.given[argument] = best[0].key
            return
        best = best or [mark for mark in await self.window.marks() if self._fits(mark)]
        if not best:
            raise Refusal(Code.NOT_FOUND, _("No finding here fits that command."), _("See the Reviews view."))
        choices = [
            Choice(
                mark.key,
                one_line(mark.title),
                f"{threads.label(mark)} · {one_line(mark.placed.location)}",
            )
            for mark in best
        ]
        self.given[argument] = await self.ask(Prompt(_(self.command.title), choices=tuple(choices)))

    def _fits(self, mark: Mark) -> bool:
        return mark.can_apply if self.command.name == "apply" else mark.finding.status == "open"

    async def _own_words(self) -> None:
        if "title" in self.given or not self._key:
            return
        finding = (await self.window.mark(self._key)).finding
        hint = _("The first line is the title, and the rest is the detail.")
        value = f"{finding.title}\n\n{finding.detail}".strip()
        text = await self.ask(Prompt(_("Edit {id}", id=finding.id), hint, value, multiline=True))
        title, _break, detail = text.strip().partition("\n")
        self.given |= {"title": title, "detail": detail.strip("\n")}

    async def _saved_place(self) -> str:
        """Anchors are in saved text, so lines of a buffer are traced back to it."""
        place, cache = self.place, self.window.services.cache
        document = place.document if place else ()
        workspace = self.window.workspace_at(place)
        if isinstance(document, tuple) and document[3:4] == ("after",):
            document = f"{workspace}/{'/'.join(document[4:])}"
        if not place or not place.line or not isinstance(document, str):
            raise Refusal(Code.INVALID, _("A finding needs a line."), _("Put the cursor on one in a file."))
        span: Span | None = Span(place.line, place.end_line or place.line)
        saved = (await cache.today(workspace, document[len(workspace) :].lstrip("/"))).text
        if span and saved is not None and self.lines:
            span = Follower("\n".join(self.lines), saved).follow(span)
        if not span:
            raise Refusal(Code.NOT_FOUND, _("Those lines aren't in the saved file."), _("Save it first."))
        return f"{document}:{span.line}-{span.end_line}"

    async def _asked(self, key: str) -> dict[str, Any]:
        if key == "to":
            return await self._session(key)
        if key == "reviewer":
            return {
                key: await self.ask(
                    Prompt(_("Who reviews?"), choices=reviewer_choices(self.window), many=True)
                )
            }
        return {key: await self.ask(self._prompt(key))}

    def _prompt(self, key: str) -> Prompt:
        finding = self._key.rpartition(".")[2]
        match self.command.name, key:
            case "reject", "note":
                return Prompt(
                    _("Reject {id}", id=finding), _("Why? The reviewer is told. You may leave it empty.")
                )
            case "accept", "note":
                return Prompt(_("Accept {id}", id=finding), _("A note for the author"))
            case "feedback", "note":
                return Prompt(_("Send feedback"), _("A note for the author"))
            case "ask", "text":
                title = _("Ask about {id}", id=finding) if finding else _("Ask the reviewer")
                return Prompt(title, _("Your question"))
            case "comment", "text":
                return Prompt(_("Add your own finding"), _("What should change here?"))
            case "review", "focus":
                return Prompt(_("Review focus"), _("What to look at most. You may leave it empty."))
            case _name, "base":
                return Prompt(_("Review a git range"), _("Everything since this ref"), "HEAD")
        return Prompt(
            f"{_(self.command.title)}: {key}", self.command.arguments.model_fields[key].description or ""
        )

    async def _session(self, key: str) -> dict[str, Any]:
        current = await self.window.current(self.place)
        choices = session_choices(
            self.window, current.workspace, current.session.id if current.session else None
        )
        if not choices or (len(choices) == 1 and key == "session"):
            return {}
        return {key: await self.ask(Prompt(_("Which session?"), choices=choices))}

    async def _rejections(self) -> Any:
        call = self.window.caller(self.window.workspace_at(self.place))
        listed = await rejections.list_rejections(self.window.services, call, Arguments())
        if not listed.rejections:
            raise Refusal(Code.NOT_FOUND, listed.sentence(), _("Rejecting a finding adds one."))
        choices = [Choice(each.id, one_line(each.title), one_line(each.reason)) for each in listed.rejections]
        return await self.ask(Prompt(_("Forget rejections"), choices=tuple(choices), many=True))
