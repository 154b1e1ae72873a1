"""Installs the extension in VS Code and the editors built on it, through their own command lines."""

import subprocess
from functools import partial
from pathlib import Path

from handoff_review import __version__
from handoff_review.agents.interface import Check, Installer, SetupStep, Site
from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.programs import find_program
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line

TITLE = "VS Code"
PROGRAMS = ("code", "code-insiders", "codium", "cursor", "windsurf", "code-server")
EXTENSION = "handoff-review.handoff-review"
VSIX = Path(__file__).with_name("handoff-review.vsix")  # made by scripts/build-vscode


def _run(site: Site, program: str, *arguments: str) -> str:
    command = [program, *arguments]
    try:
        done = subprocess.run(
            command, env=site.env, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=120
        )
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _failed(command, str(error)) from None
    if done.returncode:
        raise _failed(command, done.stderr or done.stdout)
    return done.stdout


def _failed(command: list[str], cause: str) -> Refusal:
    return Refusal(
        Code.INVALID,
        _("`{command}` failed: {cause}", command=" ".join(command), cause=one_line(cause)),
        _("Run it yourself to see more, or use the editor's Extensions view."),
    )


def _versions(site: Site) -> dict[str, str | None]:
    """Each editor on PATH, and the version of the extension that it has."""
    return {program: _version(site, program) for program in PROGRAMS if find_program(program, site.env)}


def _version(site: Site, program: str) -> str | None:
    listed = _run(site, program, "--list-extensions", "--show-versions").split()
    return next((each.partition("@")[2] for each in listed if each.startswith(f"{EXTENSION}@")), None)


def _how_to_get_it() -> str:
    return _(
        "With Node 20 or later, run `scripts/build-vscode` in a clone of Handoff Review, "
        "then `code --install-extension` on the file that it prints."
    )


def _no_editor() -> Refusal:
    by_hand = _("Or choose Extensions: Install from VSIX in VS Code, and pick {path}.", path=VSIX)
    return Refusal(
        Code.NOT_FOUND,
        _("VS Code's `code` command isn't on PATH."),
        _("Add it to PATH and try again.") + " " + (by_hand if VSIX.exists() else _how_to_get_it()),
    )


class ExtensionInstaller(Installer):
    def plan_install(self, site: Site) -> list[SetupStep]:
        versions = _versions(site)
        if not versions:
            raise _no_editor()
        behind = [program for program, version in versions.items() if version != __version__]
        if behind and not VSIX.exists():
            cause = _("This copy of Handoff Review was built without its VS Code extension.")
            raise Refusal(Code.NOT_FOUND, cause, _how_to_get_it())
        return [
            SetupStep(
                _("Install the extension with `{program}`", program=program),
                partial(_run, site, program, "--install-extension", str(VSIX), "--force"),
            )
            for program in behind
        ]

    def plan_removal(self, site: Site) -> list[SetupStep]:
        return [
            SetupStep(
                _("Uninstall the extension with `{program}`", program=program),
                partial(_run, site, program, "--uninstall-extension", EXTENSION),
            )
            for program, version in _versions(site).items()
            if version
        ]

    def diagnose(self, site: Site) -> list[Check]:
        return [_check(program, version) for program, version in _versions(site).items()]


def _check(program: str, version: str | None) -> Check:
    if version == __version__:
        return Check(program, True, _("The extension is installed."))
    detail = (
        _("The extension is version {version}, not {wanted}.", version=version, wanted=__version__)
        if version
        else _("The extension isn't installed.")
    )
    return Check(
        program, False, detail, _("Run `handoff setup vscode`.") if VSIX.exists() else _how_to_get_it()
    )


INSTALLER = ExtensionInstaller()
