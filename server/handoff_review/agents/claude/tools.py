"""What Claude Code's tools do to files, and how to name a call in a few words."""

from pathlib import Path

from handoff_review.agents.claude.home import OUR_TOOLS
from handoff_review.agents.interface import Payload
from handoff_review.sessions.model.events import CallKind

# Frequent read-only tools, for which we install no hook.
UNWATCHED = ("Read", "Grep", "Glob")

_EDITS = ("Write", "Edit", "MultiEdit", "NotebookEdit")
_READS = (
    *UNWATCHED,
    *("EnterPlanMode", "ListAgents", "LSP", "SendMessage", "Skill", "StructuredOutput", "ToolSearch"),
    *("TaskCreate", "TaskGet", "TaskList", "TaskUpdate", "TodoWrite", "WebFetch", "WebSearch"),
)
_WAITS = (*OUR_TOOLS, "Agent", "AskUserQuestion", "ExitPlanMode", "Task", "TaskOutput", "Workflow")
_KINDS = {
    **dict.fromkeys(_EDITS, CallKind.EDIT),
    **dict.fromkeys(_READS, CallKind.READ),
    **dict.fromkeys(_WAITS, CallKind.WAIT),
}


def kind_of(tool: str) -> CallKind:
    return _KINDS.get(tool, CallKind.COMMAND)


def path_in(arguments: Payload, cwd: str) -> str | None:
    path = arguments.get("file_path") or arguments.get("notebook_path")
    return str(Path(cwd, path)) if isinstance(path, str) else None


def command_in(tool: str, arguments: Payload) -> str:
    return str(arguments.get("command", "")) if tool in ("Bash", "PowerShell", "Monitor") else ""


def subject_of(arguments: Payload) -> str:
    keys = ("command", "file_path", "notebook_path", "url", "pattern", "query", "description")
    return next((value for key in keys if isinstance(value := arguments.get(key), str)), "")
