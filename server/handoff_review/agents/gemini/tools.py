"""Gemini's tool calls as our events."""

import os
import re
from pathlib import Path

from handoff_review.agents.interface import Payload
from handoff_review.sessions.model.events import CallEnded, CallKind, CallStarted

SHELL = "run_shell_command"
_READERS = ("read_file", "read_many_files", "list_directory", "glob", "grep_search")

_KINDS = {
    **dict.fromkeys(("write_file", "replace"), CallKind.EDIT),
    **dict.fromkeys((*_READERS, "web_fetch", "google_web_search", "get_internal_docs"), CallKind.READ),
    **dict.fromkeys(("update_topic", "write_todos", "activate_skill", "complete_task"), CallKind.READ),
    **dict.fromkeys(("list_background_processes", "read_background_output"), CallKind.READ),
    **dict.fromkeys(("ask_user", "invoke_agent", "enter_plan_mode", "exit_plan_mode"), CallKind.WAIT),
    **dict.fromkeys(
        ("mcp_handoff_review_items", "mcp_handoff_handoff", "mcp_handoff_request_review"), CallKind.WAIT
    ),
}
_WRAPPING = re.compile(r"\A<untrusted_context>\n(?:Output: )?|\n</untrusted_context>\Z")
_ENDING = re.compile(r"(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): .*)+\Z")
_FAILED = re.compile(r"^(?:Error|Exit Code|Signal): ", re.MULTILINE)
_CANCELLED = re.compile(r"(?:<untrusted_context>\n)?Command was (?:automatically )?cancelled ")
_ENDING_CHARS = 2000
_APPROVED_PLAN = re.compile(r"\APlan approved\..*? stored at: (.+?\.md)$", re.DOTALL | re.MULTILINE)


def call_start(call: str, tool: str, given: Payload, cwd: str) -> CallStarted:
    kind = _KINDS.get(tool, CallKind.COMMAND)
    paths = (
        (os.path.normpath(os.path.join(cwd, str(given.get("file_path")))),) if kind is CallKind.EDIT else ()
    )
    return CallStarted(call, tool, kind, paths, str(given.get("command") or "") if tool == SHELL else "")


def call_end(call: str, tool: str, told: str, failed: bool) -> CallEnded:
    """A command's exit code appears only in the text for the model. A background command has none."""
    if tool != SHELL or failed:
        return CallEnded(call, not failed)
    output = _WRAPPING.sub("", told)
    if was_cancelled(told):
        return CallEnded(call, False, output)
    if not (ending := _ENDING.search(output, max(len(output) - _ENDING_CHARS, 0))):
        return CallEnded(call, None, output)
    return CallEnded(call, not _FAILED.search(ending[0]), output[: ending.start()])


def was_cancelled(told: str) -> bool:
    return bool(_CANCELLED.match(told))


def approved_plan(told: str) -> str | None:
    """The plan, read from the file that `exit_plan_mode`'s result names."""
    found = _APPROVED_PLAN.search(told)
    try:
        return Path(found[1]).read_text(errors="replace") if found else None
    except OSError:
        return None
