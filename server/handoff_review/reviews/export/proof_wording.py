"""A proof in words, for people. Every front end and export says it this way."""

from handoff_review.reviews.export.schema import ProofView
from handoff_review.reviews.model.proof import Obstacle, Proof
from handoff_review.text.i18n import N_, _
from handoff_review.text.markup import code_span, fenced, markdown_text, printable, shorten

# The lab words the others itself.
_OBSTACLES = {
    Obstacle.BAD_PATH: N_("One of its files lies outside the project."),
    Obstacle.TOO_LARGE: N_("It is too large."),
    Obstacle.NO_EXPECT: N_("It doesn't say what the failure prints."),
    Obstacle.INTERRUPTED: N_("It was interrupted. `handoff prove` runs it."),
    Obstacle.NO_TIME: N_("The other proofs used up the time. `handoff prove` runs it."),
    Obstacle.HELD_SECRET: N_("It held something like a secret, which wasn't stored."),
}


def proof_label(proof: Proof) -> str:
    match proof.state:
        case "running":
            return _("proof running")
        case "unavailable":
            return _("proof couldn't be run")
        case "not_reproduced":
            return _("proof fails differently now") if proof.was_reproduced else _("not reproduced")
        case "passes":
            return _("proof passed before the last edits") if proof.outdated else _("proof passes now")
    if proof.outdated:
        return _("reproduced before the last edits")
    return _("reproduced: this change broke it") if proof.regression else _("reproduced")


def proof_view(proof: Proof) -> ProofView:
    result, script = None if proof.running else proof.result, proof.script
    note = result.cause if result else ""
    if result and result.obstacle in _OBSTACLES:
        note = _(_OBSTACLES[result.obstacle])
    if result and result.state == "not_reproduced":
        note = (
            _("It failed without printing “{text}”.", text=script.expect)
            if result.exit_code
            else _("It passed, though the reviewer expected it to fail.")
        )
    return ProofView(
        state=proof.state,
        regression=proof.regression,
        command=script.command,
        output=result.output if result else "",
        exit_code=result.exit_code if result else None,
        expect=script.expect,
        files=script.texts,
        outdated=proof.outdated,
        label=proof_label(proof),
        note=note,
    )


def transcript(proof: ProofView, limit: int | None = None) -> str:
    """The command and its output, as a terminal would have shown them. `limit` is for each of the two."""
    command, output = proof.command, proof.output.rstrip()
    if limit:
        command, output = shorten(command, limit), f"…{output[-limit:]}" if output[limit:] else output
    return printable(f"$ {command}\n{output}".rstrip())


def proof_markdown(proof: ProofView) -> str:
    parts = [f"**{proof.label}**", markdown_text(proof.note), fenced(transcript(proof), "text")]
    for path, text in proof.files.items():
        parts += [_("The proof's file {path}:", path=code_span(path)), fenced(printable(text))]
    return "\n\n".join(filter(None, parts))
