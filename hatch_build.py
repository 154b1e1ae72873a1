"""Puts the VS Code extension into a wheel, where this machine can build it."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class BuildExtension(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        script = Path(self.root, "scripts/build-vscode")
        if not shutil.which("npm") or subprocess.run(["bash", script], check=False).returncode:
            self.app.display_warning("The VS Code extension wasn't built. It needs Node 20 or later.")
