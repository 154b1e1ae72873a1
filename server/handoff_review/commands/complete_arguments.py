"""Completing the arguments of a command that a person ran in an editor: from the cursor, else by asking."""

from contextlib import suppress

from pydantic import ValidationError

from handoff_review.commands.command import AnyCommand, FindingArgument, RawArguments
from handoff_review.commands.front_ends import EditorUI
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.anchors import LineMapper, Span
from handoff_review.reviews.scope.revisions import OfGit
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.views.editor import threads
from handoff_review.views.editor.current_finding import rank
from handoff_review.views.editor.pickers import reviewer_choices, session_choices
from handoff_review.views.elements import Choice, Prompt


async def complete_arguments(
    editor: EditorUI, command: AnyCommand, given: RawArguments, wanted: list[str]
) -> None:
    """Adds to `given`. `wanted` names optional arguments to ask for as well."""
    if command.finding and not given.keys() & {"id", "ids", *command.finding.unless}:
        given |= await _choose_finding(editor, command.finding, _(command.title))
    if "session" in wanted:
        given |= await _choose_session(editor, "session")
    await _fill_from_cursor(editor, command, given, wanted)
    if command.prepare_in_editor:
        await command.prepare_in_editor(editor, given)
    optional = [name for name in wanted if name in command.arguments.model_fields and name != "session"]
    for name in dict.fromkeys(_missing(command, given) + optional):
        if name == "to":
            given |= await _choose_session(editor, name)
        elif name == "reviewer":
            given[name] = await _choose_reviewers(editor, command, given)
        else:
            given[name] = await editor.ask(_prompt(editor, command, name, finding_in(given)))


def _missing(command: AnyCommand, given: RawArguments) -> list[str]:
    try:
        command.arguments.model_validate(given)
    except ValidationError as error:
        return [str(fault["loc"][0]) for fault in error.errors() if fault["type"] == "missing"]
    return []


def finding_in(given: RawArguments) -> str:
    named = given.get("id") or given.get("ids") or ""
    return str(named[0] if isinstance(named, list) else named)


async def _choose_finding(editor: EditorUI, argument: FindingArgument, title: str) -> RawArguments:
    window = editor.window
    if argument.optional and not (editor.place and await window.marks_at(editor.place, await editor.lines())):
        return {}
    fitting = list(filter(argument.fits, await editor.findings_meant()))
    best = [mark for mark in fitting if rank(mark)[:2] == rank(fitting[0])[:2]]
    if len(best) == 1:
        return {argument.name: best[0].key}
    best = best or list(filter(argument.fits, await window.marks_in_order()))
    if not best:
        raise Refusal(Code.NOT_FOUND, _("No finding here fits that command."), _("See the Reviews view."))
    choices = tuple(
        Choice(mark.key, one_line(mark.title), f"{threads.label(mark)} · {one_line(mark.placed.location)}")
        for mark in best
    )
    return {argument.name: await editor.ask(Prompt(title, choices=choices))}


async def _choose_session(editor: EditorUI, name: str) -> RawArguments:
    current = await editor.window.current(editor.place)
    choices = session_choices(
        editor.window, current.workspace, current.session.id if current.session else None
    )
    if not choices or (len(choices) == 1 and name == "session"):
        return {}
    return {name: await editor.ask(Prompt(_("Which session?"), choices=choices))}


async def _fill_from_cursor(
    editor: EditorUI, command: AnyCommand, given: RawArguments, wanted: list[str]
) -> None:
    names = set(command.from_cursor) & command.arguments.model_fields.keys()
    has_subject = (
        given.get("review")
        or given.get("session")
        or any(given.get(name) or name in wanted for name in OfGit.model_fields)
        or "." in finding_in(given)
    )
    if names & {"session", "review"} and not has_subject:
        # A session that is merely the most recent is left for the command to choose, or to ask about.
        current = await editor.window.current(editor.place)
        if current.meant and current.session and "session" in names:
            given["session"] = current.session.id
        elif current.meant and current.review and "review" in names:
            given["review"] = current.review.id
    if "batch" in names and not given.get("batch") and editor.batch:
        given["batch"] = editor.batch
    if "paths" in names and editor.place and isinstance(editor.place.document, str):
        given.setdefault("paths", [editor.place.document])
    if "place" in names and "place" not in given:
        given["place"] = await _saved_place(editor)


async def _saved_place(editor: EditorUI) -> str:
    """Findings refer to saved text, so the selected lines of a buffer are mapped back to the file."""
    place = editor.place
    document = place.document if place else ()
    workspace = editor.window.workspace_at(place)
    if isinstance(document, tuple) and document[3:4] == ("after",):
        document = f"{workspace}/{'/'.join(document[4:])}"
    if not place or not place.line or not isinstance(document, str):
        raise Refusal(Code.INVALID, _("A finding needs a line."), _("Put the cursor on one in a file."))
    span: Span | None = Span(place.line, place.end_line or place.line)
    lines = await editor.lines()
    saved = (await editor.app.reviews.cache.today(workspace, document[len(workspace) :].lstrip("/"))).text
    if span and saved is not None and lines:
        span = LineMapper("\n".join(lines), saved).follow(span)
    if not span:
        raise Refusal(Code.NOT_FOUND, _("Those lines aren't in the saved file."), _("Save it first."))
    return f"{document}:{span.line}-{span.end_line}"


async def _choose_reviewers(editor: EditorUI, command: AnyCommand, given: RawArguments) -> object:
    title = _("Who reviews?")
    if command.size:
        # The command itself will refuse, and ask about what is unclear.
        with suppress(Refusal, ValidationError):
            known = {name: given[name] for name in command.arguments.model_fields.keys() & given}
            size = await command.size(editor.app, editor.caller, command.arguments.model_validate(known))
            title = f"{title} ({size})"
    return await editor.ask(Prompt(title, choices=reviewer_choices(editor.window), many=True))


def _prompt(editor: EditorUI, command: AnyCommand, name: str, finding: str) -> Prompt:
    """The row's own prompt, else one for an argument that several commands share, else its help text."""
    if name in command.prompts:
        return command.prompts[name](finding.rpartition(".")[2])
    if name == "base":
        return Prompt(_("Review a git range"), _("Everything since this ref"), "HEAD")
    if name == "commit":
        return Prompt(_("Review a commit"), _("Its id, or a branch"), "HEAD")
    if name == "pr":
        return Prompt(_("Review a pull request"), _("Its number"))
    return Prompt(f"{_(command.title)}: {name}", command.arguments.model_fields[name].description or "")
