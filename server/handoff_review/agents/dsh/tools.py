"""DSH's tools that edit files."""

from handoff_review.agents.interface import Payload
from handoff_review.agents.shared.tool_calls import named_path

_PATH_ARGUMENTS = {"write": "file_path", "edit": "file_path", "str_replace_editor": "path"}


def edited_paths(tool: str, arguments: Payload, cwd: str) -> tuple[str, ...]:
    return named_path(arguments.get(_PATH_ARGUMENTS[tool]), cwd) if tool in _PATH_ARGUMENTS else ()
