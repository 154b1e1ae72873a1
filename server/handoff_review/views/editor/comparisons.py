"""The files of a set of changes, each with its text before and after."""

import difflib
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.excerpts import redacted_lines
from handoff_review.reviews.model.review import Review
from handoff_review.text.i18n import _
from handoff_review.views.editor import names
from handoff_review.views.editor.cache import key_of
from handoff_review.views.editor.marks import Mark
from handoff_review.views.editor.services import EditorServices
from handoff_review.views.elements import Address


class Pair(NamedTuple):
    """Each side is for `Comparison.read`, or None where there is no file."""

    path: str
    before: str | None
    after: str | None


@dataclass(frozen=True)
class Comparison:
    title: str
    workspace: str
    pairs: list[Pair]
    patch: Callable[[], str]
    read: Callable[[str], str] = str  # a round's side is a digest, and is read only if it is opened
    live: bool = False  # the files on disk are its after side


def no_document() -> Refusal:
    return Refusal(Code.NOT_FOUND, _("There is no such document."), _("Open it again from the Reviews view."))


async def comparison(
    services: EditorServices, address: Address, only: str | None = None, *, fresh: bool = False
) -> Comparison:
    """`only` names the one file whose pair is wanted. The patch is always whole."""
    match address:
        case ("sessions", session, key):
            return await _of_session(services, session, key, only, fresh)
        case ("reviews", review, number) if number.isdecimal():
            return _of_round(services, services.reviews.get(review), int(number), only)
    raise no_document()


def compared_text(compared: Comparison, address: Address) -> str:
    """Its patch, or one side of one of its files."""
    match address[3:]:
        case ("changes.diff",):
            return compared.patch()
        case ("before" | "after" as which, *parts):
            if pair := next((each for each in compared.pairs if each.path == "/".join(parts)), None):
                side = pair.before if which == "before" else pair.after
                return compared.read(side) if side else ""
    raise no_document()


async def _of_session(
    services: EditorServices, name: str, key: str, only: str | None, fresh: bool
) -> Comparison:
    session = services.sessions.named(name)
    workspace = next((each for each in (session.workspace, *session.elsewhere) if key_of(each) == key), None)
    if workspace is None:
        raise no_document()
    changes = await services.cache.changes(session, workspace, fresh=fresh)
    return Comparison(
        names.of_session(services, session),
        changes.workspace,
        [Pair(file.path, file.before, file.after) for file in changes.files if only in (None, file.path)],
        lambda: "".join(file.patch for file in changes.files),
        live=True,
    )


def _of_round(services: EditorServices, review: Review, number: int, only: str | None) -> Comparison:
    texts, snapshot = services.reviews.texts, review.round_numbered(number).snapshot
    if not snapshot:
        raise Refusal(
            Code.NOT_FOUND, _("That round's changes haven't been taken."), _("Run `handoff status`.")
        )
    pairs = [Pair(file.path, file.before, file.after) for file in snapshot.files if only in (None, file.path)]
    title = _("Review {id}, round {n}", id=review.id, n=number)
    return Comparison(title, review.workspace, pairs, partial(texts.get, snapshot.diff), texts.get)


def of_fix(services: EditorServices, mark: Mark) -> Comparison:
    """In the text that the editor has now. A fix that no longer fits changes nothing."""
    placed, path = mark.placed, mark.placed.path or ""
    old = new = redacted_lines(placed.text)
    if placed.fix and placed.fix_fits:
        new = [*old[: mark.line - 1], *placed.fix, *old[mark.end_line :]]
    return Comparison(
        _("Suggested fix for {id}", id=mark.finding.id),
        services.reviews.get(mark.review).workspace,
        [Pair(path, "\n".join(old), "\n".join(new))],
        lambda: "\n".join(difflib.unified_diff(old, new, f"a/{path}", f"b/{path}", lineterm="")) + "\n",
    )
