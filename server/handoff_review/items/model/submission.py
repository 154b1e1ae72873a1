"""Checking a person's verdicts on a batch. One fault refuses them all."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from handoff_review.items.model.batch import MAX_CHARS, MAX_ITEMS, Batch, Decision, Verdict, sanitized
from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line

_TEXTS = ("finalTitle", "finalDetail", "annotation")
# What `items show --json` prints besides, so that its output can be filled in and handed back.
_ECHOED = ("title", "detail")
_MAX_NAMED = 10
_MAX_VERDICT_CHARS = 2 * MAX_CHARS  # every item rewritten, with a note as long


def verdicts_in(given: object) -> list[Verdict]:
    """From the `items` of a submission's JSON."""
    if not isinstance(given, list):
        raise invalid(_('Verdicts go in a list, as in {"items": [{"id": "item-1", "decision": "accept"}]}.'))
    if len(given) > MAX_ITEMS:
        raise too_large(_("A batch has at most {n:,} verdicts.", n=MAX_ITEMS))
    return [_verdict(number, entry) for number, entry in enumerate(given, 1)]


def _verdict(number: int, entry: object) -> Verdict:
    if not isinstance(entry, dict) or type(entry.get("id")) not in (str, int):
        raise invalid(_("Verdict {n} has no `id`.", n=number))
    name, word = str(entry["id"]).strip(), str(entry.get("decision")).strip().lower()
    # A misspelt key would otherwise drop what the person wrote under it.
    if stray := [key for key in entry if key not in ("id", "decision", *_TEXTS, *_ECHOED)]:
        raise invalid(_("{id} has the unknown key {keys}.", id=_named([name]), keys=_named(stray)))
    if word not in list(Decision):
        raise invalid(
            _(
                "The decision on {id} must be accept, reject or edit, not {given}.",
                id=_named([name]),
                given=one_line(repr(entry.get("decision")), 40),
            )
        )
    if wrong := [key for key in _TEXTS if not isinstance(entry.get(key), str | None)]:
        raise invalid(_("{key} of {id} must be text.", key=wrong[0], id=_named([name])))
    return Verdict(name, Decision(word), *(entry.get(key) for key in _TEXTS))


def settle(batch: Batch, verdicts: Sequence[Verdict]) -> tuple[Verdict, ...]:
    """The verdicts as they are stored and sent, in the items' order."""
    if sum(len(text or "") for each in verdicts for text in _texts(each)) > _MAX_VERDICT_CHARS:
        raise too_large(_("A batch's verdicts hold at most {n:,} characters.", n=_MAX_VERDICT_CHARS))
    ids, given = dict.fromkeys(item.id for item in batch.items), Counter(each.id for each in verdicts)
    faults = {
        _("Unknown item: {ids}."): [name for name in given if name not in ids],
        _("Repeated item: {ids}."): [name for name, times in given.items() if times > 1],
        _("Missing item: {ids}."): [name for name in ids if name not in given],
        _("Still pending: {ids}."): [each.id for each in verdicts if each.decision is Decision.PENDING],
        _("An edit with no text: {ids}."): [each.id for each in verdicts if _is_empty_edit(each)],
    }
    if causes := [text.format(ids=_named(names)) for text, names in faults.items() if names]:
        raise invalid(" ".join(causes))
    by_id = {each.id: each for each in verdicts}
    return tuple(_tidy(by_id[name]) for name in ids)


def invalid(cause: str) -> Refusal:
    return Refusal(Code.INVALID, cause, _("Correct that and submit again. The batch is still waiting."))


def too_large(cause: str) -> Refusal:
    return Refusal(Code.TOO_LARGE, cause, _("Shorten them and submit again. The batch is still waiting."))


def _texts(verdict: Verdict) -> tuple[str | None, ...]:
    return verdict.final_title, verdict.final_detail, verdict.annotation


def _is_empty_edit(verdict: Verdict) -> bool:
    written = (verdict.final_title or "") + (verdict.final_detail or "")
    return verdict.decision is Decision.EDIT and not written.strip()


def _tidy(verdict: Verdict) -> Verdict:
    title, detail, note = (text and sanitized(text) for text in _texts(verdict))
    tidy = Verdict(verdict.id, verdict.decision, annotation=note if note and note.strip() else None)
    if verdict.decision is not Decision.EDIT:
        return tidy
    return replace(tidy, final_title=title if title and title.strip() else None, final_detail=detail)


def _named(names: Iterable[str]) -> str:
    shown = [one_line(name, 60) for name in names]
    return ", ".join(shown[:_MAX_NAMED] + ["…"] * (len(shown) > _MAX_NAMED))
