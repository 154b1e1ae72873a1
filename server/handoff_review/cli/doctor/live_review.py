"""`doctor --live`: one real review of a planted bug, by the same command that a person would run."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from handoff_review.cli import console
from handoff_review.cli.doctor.result import CheckResult
from handoff_review.refusal import Code, Refusal
from handoff_review.reviews.model.review import CHECKS
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.workspace.git.command import Git

_FILE = "average.py"
_BUG = 'def average(numbers):\n    """The arithmetic mean."""\n    return sum(numbers) / (len(numbers) - 1)\n'
_COMMITTER = ("-c", "user.name=Doctor", "-c", "user.email=doctor@localhost")


def require_consent_possible(*, yes: bool, as_json: bool) -> None:
    if not yes and (as_json or not console.can_ask()):
        raise Refusal(
            Code.INVALID,
            _("--live spends tokens, so it asks first, and here it can't."),
            _("Run it in a terminal, or add --yes."),
        )


def is_wanted(reviewer: str) -> bool:
    why = _(
        "{name} would review three lines with a planted bug, in a temporary folder. "
        "It gets none of your code, and spends tokens on your login.",
        name=reviewer,
    )
    console.say(*console.painter().prose(why))
    return console.ask(_("Do that now? [y/N]"), ["y", "yes", "n", "no"]).startswith("y")


def no_reviewer() -> CheckResult:
    return CheckResult("fault", _("start"), _("No agent is installed."), _("Install one, then try again."))


def check(reviewer: str) -> list[CheckResult]:
    with tempfile.TemporaryDirectory(prefix="handoff-doctor-") as folder:
        git = Git(folder).using(GIT_CONFIG_GLOBAL=os.devnull)
        git.run("init", "--quiet", "--template=")
        git.run(*_COMMITTER, "commit", "--quiet", "--allow-empty", "--message=Start")
        Path(folder, _FILE).write_text(_BUG)
        git.run("add", _FILE)
        try:
            return list(_steps(_handoff(folder, "review", "--base=HEAD", f"--reviewer={reviewer}")))
        finally:
            _handoff(folder, "close")


def _handoff(folder: str, *words: str) -> dict[str, Any]:
    command = [sys.executable, "-P", "-m", "handoff_review", *words, "--json"]
    done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, text=True)
    error = {"message": one_line(done.stderr, 300), "next": _("Try again.")}
    return json.loads(done.stdout) if done.stdout else {"error": error}


def _steps(result: dict[str, Any]) -> Iterator[CheckResult]:
    review, error = result.get("review"), result.get("error")
    models = [each for each in review["reviewers"] if each["name"] != CHECKS] if review else []
    held = models[0]["protection"] if models else None
    if held:
        where = (
            _("It ran in {name}.", name=held["sandbox"]) if held["sandbox"] else _("It ran with no sandbox.")
        )
        yield CheckResult("ok", _("start"), where)
        if held["lab"]:
            yield CheckResult("ok", _("lab"), _("It could run commands."))
        else:
            yield CheckResult("note", _("lab"), _("It could run no command."), held["why_no_lab"])
    if error:
        fix = error["next"].replace("handoff retry", "handoff doctor --live")  # the review is gone by then
        yield CheckResult("fault", _("report") if held else _("start"), error["message"], fix)
    elif review:
        yield CheckResult("ok", _("report"), _("It answered, and its report could be read."))
        yield _planted_bug(review["findings"])
    if review and any(spent := [review["usage"][f"{kind}_tokens"] for kind in ("input", "output")]):
        yield CheckResult(
            "ok", _("tokens"), _("{read:,} in, {written:,} out", read=spent[0], written=spent[1])
        )
    elif not error:
        yield CheckResult("ok", _("tokens"), _("This agent doesn't count them."))


def _planted_bug(findings: list[dict[str, Any]]) -> CheckResult:
    if found := [each["title"] for each in findings if each["reviewer"] != CHECKS and each["path"] == _FILE]:
        return CheckResult("ok", _("planted bug"), _("It reported: {title}", title=one_line(found[0], 200)))
    fix = _('Choose a stronger model, as in `review.reviewers = ["AGENT:MODEL"]`.')
    return CheckResult("fault", _("planted bug"), _("It reported nothing in {path}.", path=_FILE), fix)
