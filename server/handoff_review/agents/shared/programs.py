"""Finding an agent's program, which may be bundled in an editor or an app and not on PATH."""

import os
from fnmatch import fnmatchcase

import psutil

from handoff_review.agents.interface import Agent, Env, user_home
from handoff_review.sandbox.programs import find_program

_EDITORS = (".vscode*", ".cursor*", ".windsurf*", ".local/share/code-server")


def in_extension(path: str) -> tuple[str, ...]:
    """Globs for a file of an extension, in VS Code and its forks."""
    return tuple(f"{editor}/extensions/{path}" for editor in _EDITORS)


def find_agent(agent: Agent, env: Env) -> str | None:
    """On PATH, else the newest bundled copy."""
    if found := find_program(agent.program, env):
        return found
    copies = (str(path) for pattern in agent.bundled for path in user_home(env).glob(pattern))
    return max(filter(is_runnable, copies), key=os.path.getmtime, default=None)


def program_of(agent: Agent, process: psutil.Process) -> str | None:
    """The file that starts another like this process, or None if it isn't this agent's."""
    program = process.exe()
    if os.path.basename(program) in ("node", "nodejs", "bun"):
        scripts = (word for word in process.cmdline()[1:] if not word.startswith("-"))
        program = os.path.realpath(os.path.join(process.cwd(), next(scripts, "")))
    names = (agent.program, f"{agent.program}.exe", f"{agent.program}.js", *agent.installed_as)
    return program if any(fnmatchcase(program, f"*/{name}") for name in names) else None


def is_runnable(path: str) -> bool:
    return os.path.isfile(path) and os.access(path, os.X_OK)
