"""Connects OpenCode with one file in its plugins folder. Its settings stay untouched."""

import json
from pathlib import Path

from handoff_review.agents.interface import SetupStep, Site
from handoff_review.agents.opencode.author import OpenCodeAuthor
from handoff_review.agents.opencode.home import folder
from handoff_review.agents.shared.plugin.installer import PluginInstaller
from handoff_review.agents.shared.settings.files import plan_file
from handoff_review.text.i18n import _

_LOADER = """\
// Written by `handoff setup opencode`. `handoff setup opencode --remove` takes it away.
const settings = {settings};

export const HandoffReview = (opencode) =>
  import({plugin}).then(({{ bridge }}) => bridge(opencode, settings)).catch(() => ({{}}));
"""


class OpenCodeInstaller(PluginInstaller):
    author = OpenCodeAuthor
    modules = ("opencode/bridge.mjs", "opencode/command.mjs")
    probe = ("opencode", "debug", "config")

    def plan_loading(self, site: Site, plugin: Path, settings: dict[str, object]) -> list[SetupStep]:
        text = _LOADER.format(settings=json.dumps(settings), plugin=json.dumps(plugin.as_uri()))
        return plan_file(_loader(site), text, _("Load the plugin from {path}", path=_loader(site)))

    def plan_unloading(self, site: Site) -> list[SetupStep]:
        return plan_file(_loader(site), None, _("Delete {path}", path=_loader(site)))


def _loader(site: Site) -> Path:
    return folder(site.env, "config") / "plugins/handoff-review.js"
