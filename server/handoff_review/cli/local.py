"""The commands that run in the caller's own process, because they must work without a hub."""

import gc
import importlib
import io
import json
import os
import sys

from handoff_review import __version__
from handoff_review.commands.syntax import wants_help, wants_json
from handoff_review.refusal import Refusal
from handoff_review.text.i18n import catalog
from handoff_review.text.translations import catalog_for, locale_of

# Each module has a SYNTAX, and a `run` that takes what that reads and returns the exit status.
# They are imported on demand, so that `hub status` doesn't wait for the agents or the command table.
_MODULES = {
    "setup": "setup.command",
    "doctor": "doctor.command",
    "completion": "completion",
    "hub": "hub_control",
}


def run_locally(words: list[str]) -> int:
    gc.disable()  # The process is short, and collecting during its imports only slows them.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # A Latin-1 or GBK terminal has no ✓.
    try:
        return _run(words)
    except Refusal as refusal:
        _refuse(refusal, wants_json(words))
        return 2
    finally:
        sys.stdout.flush()


def _run(words: list[str]) -> int:
    first, *rest = words or ["help"]
    if first == "--version":
        print(json.dumps({"version": __version__}) if wants_json(words) else f"handoff {__version__}")
        return 0
    catalog.set(catalog_for(locale_of(os.environ)))
    if first in _MODULES and not wants_help(rest):
        module = importlib.import_module(f"{__package__}.{_MODULES[first]}")
        given = module.SYNTAX.read(rest)
        return int(module.run(as_json=given.pop("json", False), **given))
    from handoff_review.cli import console, help_pages

    console.say(*help_pages.page(console.painter(), rest if first == "help" else words))
    return 0


def _refuse(refusal: Refusal, as_json: bool) -> None:
    if as_json:
        print(json.dumps({"error": refusal.as_json()}))
    else:
        from handoff_review.cli import console

        print(*console.painter(sys.stderr).refusal(refusal), sep="\n", file=sys.stderr)
