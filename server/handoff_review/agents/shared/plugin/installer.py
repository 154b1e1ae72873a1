"""Installing our plugin in an agent: copies of its modules, and a setting that loads them."""

import re
import subprocess
import tempfile
from abc import abstractmethod
from pathlib import Path
from subprocess import DEVNULL
from typing import ClassVar

from handoff_review import places
from handoff_review.agents.interface import Check, Installer, SetupStep, Site
from handoff_review.agents.shared.plugin.author import PluginAuthor
from handoff_review.agents.shared.settings.files import plan_folder
from handoff_review.text.i18n import _

_AGENTS = Path(__file__).parents[2]
_SHARED = "shared/plugin/"  # installed copies have these modules at the top of their folder
_SHARED_MODULES = (f"{_SHARED}plugin_link.mjs", f"{_SHARED}plugin_tools.mjs")
_PROBE_SECONDS = 60
_PROBE_WORD = re.compile(r"^handoff-review: (connected|no hub)$", re.MULTILINE)


class PluginInstaller(Installer):
    author: ClassVar[type[PluginAuthor]]
    modules: ClassVar[tuple[str, ...]]  # relative to `agents/`; the first is the plugin
    probe: ClassVar[tuple[str, ...]]  # a command that loads the person's plugins, calls no model and exits

    @abstractmethod
    def plan_loading(self, site: Site, plugin: Path, settings: dict[str, object]) -> list[SetupStep]: ...

    @abstractmethod
    def plan_unloading(self, site: Site) -> list[SetupStep]: ...

    def plan_install(self, site: Site) -> list[SetupStep]:
        settings: dict[str, object] = {
            "launcher": str(site.launcher),
            "socket": str(Path(places.run_folder(), places.SOCKET_NAME)),
            "unawaited": self.author.unawaited_tools(),
        }
        # Copies, because the package's own path changes with upgrades and goes when we are uninstalled.
        copies = {
            module.removeprefix(_SHARED): (_AGENTS / module).read_text("utf-8").replace(_SHARED, "")
            for module in (*self.modules, *_SHARED_MODULES)
        }
        return [
            *plan_folder(site.folder, copies, _("Copy the plugin to {path}", path=site.folder)),
            *self.plan_loading(site, site.folder / self.modules[0], settings),
        ]

    def plan_removal(self, site: Site) -> list[SetupStep]:
        return [
            *self.plan_unloading(site),
            *plan_folder(site.folder, None, _("Delete the plugin in {path}", path=site.folder)),
        ]

    def diagnose(self, site: Site) -> list[Check]:
        program = self.probe[0]
        if self.plan_install(site):
            fix = _("Run `handoff setup {agent}`, then restart it.", agent=program)
            return [Check(_("plugin"), False, _("It isn't installed, or is out of date."), fix)]
        said = self._run_probe(site)
        if said == "connected":
            return [Check(_("plugin"), True, _("It loads and reaches the hub."))]
        if said == "no hub":
            fix = _("Run `handoff setup {agent}`, and see whether `handoff sessions` works.", agent=program)
            return [Check(_("plugin"), False, _("It loads, but can't reach the hub."), fix)]
        detail = _("`{command}` didn't load it. {said}", command=" ".join(self.probe), said=said).strip()
        return [Check(_("plugin"), False, detail, _("See whether its settings turn plugins off."))]

    def _run_probe(self, site: Site) -> str:
        """Start the real agent. Returns "connected" or "no hub" from the plugin, else its last error line."""
        # Errors go to a file: a server that the agent leaves behind would keep a pipe open.
        with (
            tempfile.TemporaryDirectory(prefix="handoff-probe-") as folder,
            tempfile.TemporaryFile() as errors,
        ):
            env = {**site.env, "HANDOFF_PROBE": "1", "PWD": folder}
            try:
                subprocess.run(
                    self.probe,
                    cwd=folder,
                    env=env,
                    stdin=DEVNULL,
                    stdout=DEVNULL,
                    stderr=errors,
                    timeout=_PROBE_SECONDS,
                )
            except (OSError, subprocess.TimeoutExpired) as error:
                return str(error)
            errors.seek(0)
            said = errors.read().decode(errors="replace").strip()
        word = _PROBE_WORD.search(said)
        return word[1] if word else said.rpartition("\n")[2]
