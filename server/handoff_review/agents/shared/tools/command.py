"""The command that gives an agent our tools."""

import json
import sys

from handoff_review.agents.interface import Assignment
from handoff_review.files import write_atomically


def tools_command(assignment: Assignment, *, with_files: bool = False) -> list[str]:
    """Empty if there is no tool to give. `with_files` adds `read` and `search`, and writes a file."""
    bounds_file = assignment.tools_folder / "bounds.json" if with_files and not assignment.once else None
    if bounds_file:
        bounds = {
            "workspace": assignment.workspace,
            "scratch": assignment.scratch,
            "hidden": assignment.hidden,
        }
        write_atomically(bounds_file, json.dumps(bounds, default=str).encode())
    if not (assignment.lab or bounds_file):
        return []
    # -E and -P keep the workspace from supplying modules.
    return [sys.executable, "-EP", "-m", str(__package__), str(assignment.lab or ""), str(bounds_file or "")]
