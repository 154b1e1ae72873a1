"""Connects DSH with one row in its home's patch file, which every profile reads."""

import json
from contextlib import suppress
from pathlib import Path

from handoff_review.agents.dsh import patches
from handoff_review.agents.dsh.author import DshAuthor
from handoff_review.agents.dsh.home import home_of
from handoff_review.agents.interface import SetupStep, Site
from handoff_review.agents.shared.plugin.installer import PluginInstaller
from handoff_review.agents.shared.settings.files import read_text, write_atomically
from handoff_review.text.i18n import _

_ROW = "handoff-review"


class DshInstaller(PluginInstaller):
    author = DshAuthor
    modules = ("dsh/bridge.mjs", "dsh/judge.mjs", "dsh/shared.mjs")
    probe = ("dsh", "--profile", "acp")

    def plan_loading(self, site: Site, plugin: Path, settings: dict[str, object]) -> list[SetupStep]:
        file = _patch_file(site)
        row: dict[str, object] = {"name": str(plugin), "config": settings}
        without = patches.with_row(file, text := read_text(file), _ROW, None)
        if without != text and json.dumps(row, ensure_ascii=False)[1:] in text:
            return []
        return [SetupStep(_("Load the plugin from {path}", path=file), lambda: _set_row(file, row))]

    def plan_unloading(self, site: Site) -> list[SetupStep]:
        file = _patch_file(site)
        if patches.with_row(file, text := read_text(file), _ROW, None) == text:
            return []
        return [SetupStep(_("Take the plugin out of {path}", path=file), lambda: _set_row(file, None))]

    def has_auto_review(self, site: Site) -> bool:
        home = home_of(site.env)
        for file in (
            _patch_file(site),
            *home.glob("profiles/*/package.json"),
            *home.glob("profiles/*/*.patch.yml"),
        ):
            with suppress(OSError):
                if b"auto-review" in file.read_bytes():
                    return True
        return False


def _patch_file(site: Site) -> Path:
    return home_of(site.env) / "cordis.patch.yml"


def _set_row(file: Path, row: dict[str, object] | None) -> None:
    text = patches.with_row(file, read_text(file), _ROW, row)
    if text.strip() or file.is_symlink():
        write_atomically(file, text if text.strip() else "[]\n")
    else:
        file.unlink()
