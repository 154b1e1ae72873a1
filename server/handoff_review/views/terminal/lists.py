"""How diffs and the lists of sessions, reviews and rejections look in a terminal."""

import os

from handoff_review.reviews.commands.diff import DiffResult
from handoff_review.reviews.commands.rejections import Rejections
from handoff_review.reviews.commands.sessions import SessionList
from handoff_review.reviews.export import terms
from handoff_review.text.i18n import _, ngettext
from handoff_review.text.markup import well_formed
from handoff_review.views.reviews.queries import ReviewList
from handoff_review.views.reviews.wording import size_of_files
from handoff_review.views.search import Matches
from handoff_review.views.terminal.paint import Painter, ago, short_ids

_HUNK_LINES = {"+": "green", "-": "red", "@": "cyan", "\\": "dim"}
_MAX_NOTES = 20


def diff(paint: Painter, result: DiffResult) -> list[str]:
    lines = []
    for file in result.files:
        in_hunks = False
        lines += [paint(f"{file.path}: {terms.term(file.kind)}", "yellow")] if file.kind else []
        for line in file.readable.removesuffix("\n").split("\n"):
            in_hunks = in_hunks or line.startswith("@@")
            lines.append(paint(line, _HUNK_LINES.get(line[:1], "") if in_hunks else "bold"))
    return lines


def diff_stat(paint: Painter, result: DiffResult) -> list[str]:
    rows = [
        [
            f"+{file.added}",
            f"-{file.removed}",
            " → ".join(filter(None, (file.old_path, file.path)))
            + (f" ({terms.term(file.kind)})" if file.kind else ""),
            "",
        ]
        for file in result.files
    ]
    total = size_of_files(result.files)
    return [*paint.table(rows, ["green", "red", ""]), paint(total, "dim")] if rows else []


def diff_notes(paint: Painter, result: DiffResult, here: str) -> list[str]:
    """For standard error, so that the patch stays a patch."""
    notes = [
        _("Uncertain: {path} may hold someone else's lines", path=well_formed(f.path))
        for f in result.changes
        if not f.certain
    ]
    notes += [
        _(
            "The encoding of {path} is a guess ({name}). Declare it in .gitattributes.",
            path=well_formed(f.path),
            name=f.guessed_encoding,
        )
        for f in result.changes
        if f.guessed_encoding
    ]
    notes += [
        _("Left out: {path} ({reason})", path=entry.path, reason=entry.reason)
        for entry in sorted(result.left_out, key=lambda entry: not entry.unseen_work)
    ]
    if len(notes) > _MAX_NOTES:
        notes[_MAX_NOTES:] = [_("… and {n} more", n=len(notes) - _MAX_NOTES)]
    if result.workspace != here:
        notes.append(_("These changes are in {workspace}.", workspace=result.workspace))
    if not result.patch and not any(entry.unseen_work for entry in result.left_out):
        notes.append(result.why_empty or _("No changes."))
    return [paint(note, "yellow") for note in notes]


def sessions(paint: Painter, result: SessionList) -> list[str]:
    if not result.sessions:
        return paint.prose(
            _("No sessions here yet. Run `handoff setup`, then start your agent in this folder.")
        )
    several = len({each.workspace for each in result.sessions}) > 1
    short = short_ids([each.id for each in result.sessions])
    rows = [
        [
            short[each.id] if paint.width else each.id,
            each.agent,
            terms.term(each.state),
            each.branch or "",
            ago(each.last_activity),
            ngettext("{n} file", "{n} files", each.files_changed),
            each.review or "",
            _titled(each.title, each.workspace, several),
        ]
        for each in result.sessions
    ]
    return paint.table(rows, ["bold", "", "green", "cyan", "dim", "", "bold", ""])


def reviews(paint: Painter, result: ReviewList) -> list[str]:
    if not result.reviews:
        return paint.prose(_("No reviews here yet. Start one with `handoff review`."))
    several = len({each.workspace for each in result.reviews}) > 1
    rows = [
        [
            each.id,
            _(terms.STATES[each.state]),
            _("round {n}", n=each.round),
            terms.term(each.outcome) if each.outcome else "",
            ngettext("{n} finding", "{n} findings", each.open_findings),
            ago(each.created),
            each.agent or "",
            each.branch or "",
            _titled(each.title, each.workspace, several),
        ]
        for each in result.reviews
    ]
    return paint.table(rows, ["bold", "green", "", "", "", "dim", "", "cyan", ""])


def _titled(title: str, workspace: str, with_folder: bool) -> str:
    return f"{os.path.basename(workspace)}: {title}" if with_folder else title


def matches(paint: Painter, result: Matches) -> list[str]:
    lines, several = [], len({each.repository for each in result.matches}) > 1
    for each in result.matches:
        lines += paint.item((f"{each.id} ", "bold"), text=_titled(each.title, each.repository, several))
        lines += paint.prose(" · ".join(filter(None, (each.state, each.path, ago(each.at)))), "dim", indent=2)
        lines += paint.prose(each.excerpt, indent=2)
    return lines or paint.prose(result.sentence())


def rejections(paint: Painter, result: Rejections) -> list[str]:
    rows = [
        [each.id, each.path or "", f"{each.title} ({each.reason})" if each.reason else each.title]
        for each in result.rejections
    ]
    return paint.table(rows, ["bold", "cyan", ""]) or paint.prose(result.sentence())
