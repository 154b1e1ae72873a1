"""`handoff setup`: connect agents."""

import argparse
import json
import os
import shutil
from pathlib import Path

from handoff_review import places
from handoff_review.agents import registry
from handoff_review.agents.interface import Site
from handoff_review.cli.launcher import write_launcher


def run(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser("handoff setup")
    parser.add_argument("names", nargs="*")
    for flag in ("--remove", "--dry-run", "--json"):
        parser.add_argument(flag, action="store_true")
    asked = parser.parse_args(arguments)
    found = [agent for agent in registry.load_all() if shutil.which(agent.program)]
    if not asked.dry_run and not asked.remove:
        write_launcher()
    done = []
    for agent in map(registry.load, asked.names) if asked.names else found:
        site = Site(dict(os.environ), Path(places.launcher()), Path(places.plugin_folder(agent.name)))
        for step in (agent.installer.plan_removal if asked.remove else agent.installer.plan_install)(site):
            done.append(step.description)
            if not asked.dry_run:
                step.apply()
    print(json.dumps({"steps": done}) if asked.json else "\n".join(done))
    return 0
