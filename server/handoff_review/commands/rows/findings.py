"""Commands about a review's findings, and the rejections that are remembered between reviews."""

from collections.abc import Callable
from dataclasses import dataclass

from handoff_review.commands.command import (
    A,
    Command,
    EditorState,
    FindingArgument,
    RawArguments,
    always,
    any_review,
    drawn_by,
    show_overview,
)
from handoff_review.commands.front_ends import EditorUI, Interrupted
from handoff_review.commands.rows import review_waiting
from handoff_review.commands.rows.reviews import ReviewCommand, run
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.choose_review import OfReview, choose_review, is_open
from handoff_review.reviews.commands import apply, ask, prove, rejections, verdicts
from handoff_review.reviews.export.terms import term
from handoff_review.reviews.model.report import Severity
from handoff_review.reviews.model.transitions.edits import require_open
from handoff_review.runtime.arguments import Arguments
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import one_line
from handoff_review.views.editor.actions import can_undecide, is_own
from handoff_review.views.elements import Choice, Notice, Prompt
from handoff_review.views.reviews.results import ReviewResult, with_review
from handoff_review.views.terminal import lists
from handoff_review.views.terminal import review as draw
from handoff_review.views.terminal.paint import Painter

_has_findings = any_review(verdicts.has_findings)
_has_own_findings = any_review(verdicts.has_own_findings)
_IDS = FindingArgument("ids")
_OWN = FindingArgument("id", fits=lambda mark: is_own(mark) and mark.finding.status == "open")


@dataclass(frozen=True, eq=False, kw_only=True)
class _VerdictCommand(ReviewCommand[A]):
    people_only: Callable[[A], bool] = always
    finding: FindingArgument = _IDS
    prose: str | None = "note"
    applies: Callable[[EditorState], bool] = _has_findings


async def _qualify_id(editor: EditorUI, given: RawArguments) -> None:
    """Turn F1 into R3.F1, which is how an editor looks a finding up."""
    if given.get("id") and "." not in given["id"]:
        asked = OfReview(review=given.get("review"), session=given.get("session"))
        given["id"] = f"{(await choose_review(editor.app.reviews, editor.caller, asked)).id}.{given['id']}"


async def _ask_for_wording(editor: EditorUI, given: RawArguments) -> None:
    await _qualify_id(editor, given)
    if "title" in given or not given.get("id"):
        return
    mark = await editor.window.mark(given["id"])
    if await editor.edit_in_thread(mark):
        raise Interrupted  # The thread's Save runs the command again, with the text.
    finding = mark.finding
    hint = _("The first line is the title, and the rest is the detail.")
    value = f"{finding.title}\n\n{finding.detail}".strip()
    text = await editor.ask(Prompt(_("Edit {id}", id=finding.id), hint, value, multiline=True))
    title, _break, detail = text.strip().partition("\n")
    given.update(title=title, detail=detail.strip("\n"))


async def _fix_in_buffer(editor: EditorUI, given: RawArguments) -> None:
    """Writing an open file would clash with unsaved text, and the editor couldn't undo it."""
    await _qualify_id(editor, given)
    if not (given.get("in_editor") or given.get("dry_run")):
        mark = await editor.window.mark(given["id"])
        require_open(editor.app.reviews.reviews.get(mark.review))
        given["in_editor"] = await editor.apply_fix(mark)


async def _say_applied(editor: EditorUI, asked: apply.Apply, result: apply.Applied) -> None:
    if asked.dry_run:
        await editor.tell("\n".join(draw.fix(Painter.of({}, None), result)))
        return
    is_saved = await editor.keep_fix(await editor.window.mark(asked.id)) or not asked.in_editor
    advice = "" if is_saved else _("Save the file to keep it.")
    editor.say(Notice(f"{result.sentence()} {advice}".strip()), routine=True)


async def _say_added(editor: EditorUI, _asked: verdicts.OwnFinding, result: ReviewResult) -> None:
    review = editor.app.reviews.reviews.get(result.review.id)
    editor.make_current(f"{review.id}.{review.findings[-1].id}")
    editor.say(Notice(result.message), routine=True)


async def _pick_rejections(editor: EditorUI, given: RawArguments) -> None:
    if given.get("ids") or given.get("all"):
        return
    listed = await rejections.list_rejections(editor.app.reviews, editor.caller, Arguments())
    if not listed.rejections:
        raise Refusal(Code.NOT_FOUND, listed.sentence(), _("Rejecting a finding adds one."))
    choices = tuple(
        Choice(each.id, one_line(each.title), one_line(each.reason)) for each in listed.rejections
    )
    given["ids"] = await editor.ask(Prompt(_("Forget rejections"), choices=choices, many=True))


ROWS = (
    _VerdictCommand(
        "accept",
        N_("Accept"),
        verdicts.Accept,
        run(with_review(verdicts.accept)),
        description=N_(
            "Mark findings as worth fixing. They go to the author with the next `handoff feedback`."
        ),
        finding=FindingArgument("ids", unless=("all", "severity")),
        example='accept F1 F3 --note "Add a test for this too"',
        slash="named",
        prompts={"note": lambda key: Prompt(_("Accept {id}", id=key), _("A note for the author"))},
    ),
    _VerdictCommand(
        "reject",
        N_("Reject"),
        verdicts.Reject,
        run(with_review(verdicts.reject)),
        description=N_(
            "Keep findings out of the feedback. The reviewer is told why, and later reviews remember it."
        ),
        example="reject F2 it is public API",
        slash="named",
        prompts={
            "note": lambda key: Prompt(
                _("Reject {id}", id=key), _("Why? The reviewer is told. You may leave it empty.")
            )
        },
    ),
    _VerdictCommand(
        "defer",
        N_("Defer"),
        verdicts.Defer,
        run(with_review(verdicts.defer)),
        description=N_(
            "Put findings off. They stay out of the feedback and block nothing, and may be raised again."
        ),
        example='defer F4 --note "After the release"',
        slash="named",
        finding=FindingArgument("ids", fits=lambda mark: mark.finding.kept),
    ),
    _VerdictCommand(
        "undecide",
        N_("Undo the verdict"),
        verdicts.OfFindings,
        run(with_review(verdicts.undecide)),
        description=N_("Take back your verdict on findings. A rejection is forgotten, and your notes stay."),
        example="undecide F2",
        slash="named",
        finding=FindingArgument("ids", fits=can_undecide),
        prose=None,
    ),
    _VerdictCommand(
        "edit",
        N_("Edit"),
        verdicts.Rewrite,
        run(with_review(verdicts.edit)),
        description=N_("Put a finding in your own words. The author gets your wording."),
        example='edit F2 --title "Back off, up to 8 s"',
        finding=FindingArgument("id"),
        prose="title",
        prepare_in_editor=_ask_for_wording,
    ),
    Command(
        "apply",
        N_("Apply suggested fix"),
        apply.Apply,
        run(apply.apply),
        description=N_(
            "Write a finding's suggested fix to its file. "
            "It is refused if those lines have changed since the review."
        ),
        example="apply F1 --dry-run",
        people_only=always,
        finding=FindingArgument("id", fits=lambda mark: mark.can_apply),
        in_terminal=drawn_by(draw.fix),
        applies=lambda state: state.has_fixes and _has_findings(state),
        prepare_in_editor=_fix_in_buffer,
        in_editor=_say_applied,
    ),
    ReviewCommand(
        "comment",
        N_("Add your own finding"),
        verdicts.OwnFinding,
        run(with_review(verdicts.comment)),
        description=N_("Add a finding of your own on some lines. It goes to the author with the others."),
        example='comment upload.py:12 "Log the last error"',
        people_only=always,
        applies=any_review(is_open),
        from_cursor=("review", "place"),
        in_editor=_say_added,
        prompts={"text": lambda _id: Prompt(_("Add your own finding"), _("What should change here?"))},
    ),
    _VerdictCommand(
        "severity",
        N_("Set the severity of your finding"),
        verdicts.Regrade,
        run(with_review(verdicts.regrade)),
        description=N_("Change the severity of a finding that you added."),
        example="severity F5 minor",
        finding=_OWN,
        prose="severity",
        applies=_has_own_findings,
        prompts={
            "severity": lambda key: Prompt(
                _("Severity of {id}", id=key),
                choices=tuple(Choice(each.value, term(each)) for each in Severity),
            )
        },
    ),
    _VerdictCommand(
        "delete",
        N_("Delete your finding"),
        verdicts.OfFinding,
        run(with_review(verdicts.delete)),
        description=N_("Withdraw a finding that you added. `handoff accept` brings it back."),
        example="delete F5",
        finding=_OWN,
        prose=None,
        applies=_has_own_findings,
    ),
    ReviewCommand(
        "ask",
        N_("Ask the reviewer"),
        ask.Ask,
        run(with_review(ask.ask)),
        description=N_("Ask the reviewer about a finding or the whole review. It waits for the answer."),
        example='ask F1 "Can this happen with one worker?"',
        slash="named",
        people_only=always,
        finding=FindingArgument("id", optional=True),
        prose="text",
        in_terminal=review_waiting.wait_for_answer,
        applies=any_review(ask.can_talk),
        prompts={
            "text": lambda key: Prompt(
                _("Ask about {id}", id=key) if key else _("Ask the reviewer"), _("Your question")
            )
        },
    ),
    ReviewCommand(
        "prove",
        N_("Run the proof"),
        prove.Prove,
        run(with_review(prove.prove)),
        description=N_("Run findings' proofs on the files as they are now, and wait. It calls no model."),
        example="prove F1",
        finding=FindingArgument("ids", fits=lambda mark: mark.finding.proof is not None, optional=True),
        in_terminal=review_waiting.wait_for_proofs,
        applies=any_review(prove.can_prove),
    ),
    Command(
        "rejections.list",
        N_("List remembered rejections"),
        Arguments,
        run(rejections.list_rejections),
        description=N_("List the findings that you rejected in this repository."),
        example="rejections list",
        default=True,
        in_terminal=drawn_by(lists.rejections),
        in_editor=show_overview,
    ),
    Command(
        "rejections.forget",
        N_("Forget rejections"),
        rejections.Forget,
        run(rejections.forget_rejections),
        description=N_("Let reviewers raise rejected points again."),
        example="rejections forget --all",
        people_only=always,
        in_terminal=drawn_by(lists.rejections),
        prepare_in_editor=_pick_rejections,
    ),
)
