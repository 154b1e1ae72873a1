"""Claude Code's own sandbox for commands. A reviewer has a shell only where that runs inside ours."""

from functools import cache
from typing import Any

from handoff_review.agents.claude import folders
from handoff_review.agents.interface import Assignment
from handoff_review.sandbox.policy import Bubblewrap, Sandbox, runs_inside
from handoff_review.sandbox.programs import find_program

# In Claude Code's folder. Live sessions run the scripts there, and the reviewer's shell writes its own.
SCRIPT_FOLDERS = ("shell-snapshots", "session-env")

# The agent needs some of these to log in. No test or `git log` needs any.
_CREDENTIALS = (".ssh", ".aws", ".azure", ".gnupg", ".kube", ".netrc", ".git-credentials", ".config/gcloud")


def sandbox_settings(assignment: Assignment, ours: Sandbox | None) -> dict[str, Any] | None:
    env = assignment.env
    if not isinstance(ours, Bubblewrap) or not find_program("socat", env):
        return None
    if (shares_proc := _nesting(ours)) is None:
        return None
    unread = [folders.home(env) / name for name in _CREDENTIALS] + [folders.state_file(env)]
    unread += [folders.config(env) / name for name in (".credentials.json", "settings.json", "projects")]
    return {
        "enabled": True,
        "failIfUnavailable": True,
        "allowUnsandboxedCommands": False,
        "enableWeakerNestedSandbox": shares_proc,
        "filesystem": {
            "denyWrite": [str(assignment.workspace)],
            "denyRead": [str(path) for path in unread if not assignment.workspace.is_relative_to(path)],
        },
    }


@cache
def _nesting(ours: Bubblewrap) -> bool | None:
    """Whether the inner sandbox must share our /proc, as it must for root. None if it can't run at all."""
    inner = [ours.program, "--ro-bind", "/", "/", "--unshare-user", "--unshare-pid", "--unshare-net"]
    for shares_proc, mount in ((False, ["--proc", "/proc"]), (True, [])):
        if runs_inside(ours, [*inner, *mount, "/bin/sh", "-c", ":"]):
            return shares_proc
    return None
