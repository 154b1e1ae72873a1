"""Puts the editors' clients into a wheel: the Neovim plugin, and the VS Code extension if it builds."""

import shutil
import subprocess
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AddClients(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        plugin = str(Path(self.root, "client-neovim"))
        build_data["force_include"][plugin] = "handoff_review/cli/editors/client-neovim"
        script = Path(self.root, "scripts/build-vscode")
        if not shutil.which("npm") or subprocess.run(["bash", script], check=False).returncode:
            self.app.display_warning("The VS Code extension wasn't built. It needs Node 20 or later.")
