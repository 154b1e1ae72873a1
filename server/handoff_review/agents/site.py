"""Where an agent or an editor is connected, for a caller's environment."""

import os
import shutil
from pathlib import Path

from handoff_review import places
from handoff_review.agents.interface import Env, Site


def site_for(name: str, env: Env) -> Site:
    return Site(env, Path(places.launcher()), Path(places.plugin_folder(name)))


def find_program(program: str, env: Env) -> str | None:
    return shutil.which(program, path=trusted_path(env))


def trusted_path(env: Env) -> str:
    """PATH without its relative entries, which would let a workspace name programs."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path(env))) or os.defpath
