"""Reading the arguments of tools that several agents have in common."""

import os
import re
import shlex

from handoff_review.agents.interface import Payload

_PATH = re.compile(r"^[ \t]*\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.*\S)", re.MULTILINE)


def patched_paths(patch: str, folder: str) -> tuple[str, ...]:
    """The absolute paths that an `apply_patch` call changes. A moved file is listed under both names."""
    return tuple(os.path.normpath(os.path.join(folder, path)) for path in _PATH.findall(patch))


def named_path(path: object, cwd: str) -> tuple[str, ...]:
    return (os.path.normpath(os.path.join(cwd, path)),) if path and isinstance(path, str) else ()


def shell_command(tool: str, arguments: Payload) -> str:
    if tool != "bash":
        return ""
    command, folder = str(arguments.get("command", "")), arguments.get("workdir")
    return f"cd {shlex.quote(str(folder))} && {command}" if folder else command
