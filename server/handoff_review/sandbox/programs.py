"""Finding a program on PATH, without letting a workspace supply it."""

import os
import shutil
from collections.abc import Collection, Mapping
from pathlib import Path


def find_program(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=trusted_path(env))


def trusted_path(env: Mapping[str, str]) -> str:
    """PATH without its relative entries, which would let a workspace name programs."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env))) or os.defpath


def lies_in(path: str | Path, workspaces: Collection[str | Path]) -> bool:
    """Whether the work under review could have changed it. A home that is a workspace doesn't count."""
    forms = Path(os.path.abspath(path)), Path(os.path.realpath(path))
    home = Path.home().resolve()
    roots = (root for root in map(os.path.realpath, workspaces) if not home.is_relative_to(root))
    return any(form.is_relative_to(root) for root in roots for form in forms)


def without_programs_of(workspaces: Collection[str | Path], env: Mapping[str, str]) -> dict[str, str]:
    """Without such entries on PATH as an active `.venv/bin`. Blocks."""
    kept = (each for each in trusted_path(env).split(os.pathsep) if not lies_in(each, workspaces))
    return {**env, "PATH": os.pathsep.join(kept) or os.defpath}
