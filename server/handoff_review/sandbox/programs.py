"""Finding a program on PATH, without letting a workspace supply it."""

import os
import shutil
from collections.abc import Mapping


def find_program(program: str, env: Mapping[str, str]) -> str | None:
    return shutil.which(program, path=trusted_path(env))


def trusted_path(env: Mapping[str, str]) -> str:
    """PATH without its relative entries, which would let a workspace name programs."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env))) or os.defpath
