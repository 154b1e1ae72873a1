"""The commands that run in the caller's own process, because they must work without a hub."""

import importlib
import json
import os
import sys

from handoff_review import __version__
from handoff_review.app.languages import catalog_for, locale_of
from handoff_review.core.markup import printable
from handoff_review.core.refusal import Refusal
from handoff_review.core.words import catalog

# Each module has `run(arguments) -> int`, and is imported only when its command is given.
_MODULES = {"setup": "setup", "doctor": "doctor", "hub": "hub_control", "completion": "completion"}


def run_locally(arguments: list[str]) -> int:
    first = arguments[0] if arguments else "help"
    try:
        if first == "--version":
            print(json.dumps({"version": __version__}) if "--json" in arguments else f"handoff {__version__}")
            return 0
        catalog.set(catalog_for(locale_of(os.environ)))
        module = importlib.import_module(f"{__package__}.{_MODULES.get(first, 'manual')}")
        return int(module.run(arguments[1:] if first in (*_MODULES, "help") else arguments))
    except Refusal as refusal:
        if "--json" in arguments:
            print(json.dumps({"error": refusal.as_json()}))
        else:
            print(printable(f"{refusal.code}: {refusal.message}\n{refusal.next_step}"), file=sys.stderr)
        return 2
    except SystemExit as leaving:
        return int(leaving.code or 0)
    finally:
        sys.stdout.flush()
