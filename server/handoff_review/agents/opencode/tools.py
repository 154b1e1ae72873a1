"""OpenCode's tools that edit files."""

from handoff_review.agents.interface import Payload
from handoff_review.agents.shared.tool_calls import named_path, patched_paths


def edited_paths(tool: str, arguments: Payload, cwd: str) -> tuple[str, ...]:
    if tool == "apply_patch":
        return patched_paths(str(arguments.get("patchText", "")), cwd)
    return named_path(arguments.get("filePath"), cwd) if tool in ("write", "edit") else ()
