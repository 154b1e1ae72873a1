"""Installs the plugin as a Neovim package, which loads with no line in the person's config."""

import re
import string
from pathlib import Path

from handoff_review.agents.interface import Check, Installer, SetupStep, Site
from handoff_review.agents.shared.settings.files import plan_folder
from handoff_review.text.i18n import _

TITLE = "Neovim"
PROGRAMS = ("nvim",)

_PARTS = ("plugin", "ftplugin", "syntax", "lua", "doc")


def _source() -> Path:
    """The plugin is beside this file in a wheel, and at the top of the repository in a checkout."""
    packaged = Path(__file__).with_name("client-neovim")
    return packaged if packaged.is_dir() else Path(__file__).parents[4] / "client-neovim"


def _folder(site: Site) -> Path:
    data = site.env.get("XDG_DATA_HOME") or Path(site.env.get("HOME") or Path.home(), ".local/share")
    return Path(data, site.env.get("NVIM_APPNAME") or "nvim", "site/pack/handoff-review/start/handoff-review")


def _files(site: Site) -> dict[str, str]:
    source = _source()
    found = (file for part in _PARTS for file in (source / part).rglob("*") if file.is_file())
    files = {file.relative_to(source).as_posix(): file.read_text("utf-8") for file in found}
    tags = sorted(re.findall(r"\*(\S+)\*(?=\s)", files["doc/handoff.txt"]))
    launcher = _lua_string(bytes(site.launcher))
    return files | {
        "doc/tags": "".join(f"{tag}\thandoff.txt\t/*{tag}*\n" for tag in tags),
        "lua/handoff/launcher.lua": f"-- Written by `handoff setup`.\nreturn {launcher}\n",
    }


def _lua_string(text: bytes) -> str:
    """A path may hold quotes, backslashes and bytes that aren't UTF-8."""
    plain = (string.ascii_letters + string.digits + "/.-_").encode()
    return '"' + "".join(chr(byte) if byte in plain else f"\\{byte:03}" for byte in text) + '"'


class PackageInstaller(Installer):
    def plan_install(self, site: Site) -> list[SetupStep]:
        folder = _folder(site)
        return plan_folder(folder, _files(site), _("Put the plugin in {path}", path=folder))

    def plan_removal(self, site: Site) -> list[SetupStep]:
        package = _folder(site).parent.parent
        return plan_folder(package, None, _("Remove {path}", path=package))

    def diagnose(self, site: Site) -> list[Check]:
        if self.is_connected(site):
            return [Check(TITLE, True, _("The plugin is installed."))]
        detail = _("The plugin is missing, or from another version.")
        return [Check(TITLE, False, detail, _("Run `handoff setup neovim`."))]


INSTALLER = PackageInstaller()
