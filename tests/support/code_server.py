"""Real VS Code for a world: code-server on loopback, with the built extension, in a headless Chromium."""

import fcntl
import functools
import json
import re
import secrets
import shlex
import subprocess
from pathlib import Path
from typing import Any, Self

from playwright.sync_api import sync_playwright

from tests.support import screens
from tests.support.programs import REPOSITORY, Apt, Conda, Program
from tests.support.waiting import PATIENCE, wait_until
from tests.support.workbench import Workbench
from tests.support.world import World

CODE_SERVER = Program("code-server", Conda("code-server=4.114.0"))
CHROMIUM = Program("chromium", Apt("chromium", "fonts-dejavu-core", "fonts-noto-cjk", "fonts-open-sans"))

_BROWSER_FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# About as wide as a desktop's own font, so that rows are cut where people would see them cut.
_FONTS = """<fontconfig><alias binding="strong">
<family>sans-serif</family><prefer><family>Open Sans</family></prefer>
</alias></fontconfig>"""
_QUIET_EDITOR = {
    "chat.disableAIFeatures": True,
    "comments.openView": "never",
    "editor.minimap.enabled": False,
    "extensions.autoCheckUpdates": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "off",
    "git.enabled": False,
    "remote.autoForwardPorts": False,
    "security.workspace.trust.enabled": False,
    "terminal.integrated.gpuAcceleration": "off",
    "workbench.reduceMotion": "on",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
    "workbench.welcomePage.walkthroughs.openOnInstall": False,
}


@functools.cache
def built_extension() -> Path:
    """The .vsix, made as a release makes it."""
    with open(REPOSITORY / "client-vscode/package.json") as manifest:
        fcntl.flock(manifest, fcntl.LOCK_EX)
        built = subprocess.run([REPOSITORY / "scripts/build-vscode"], capture_output=True, text=True)
    assert built.returncode == 0, built.stdout + built.stderr
    return Path(built.stdout.splitlines()[-1])


def add_code_server(world: World) -> None:
    """Put it on the world's PATH. conda's own launcher would keep extensions in the shared tools folder."""
    prefix = CODE_SERVER.path.parents[1]
    command = shlex.join([f"{prefix}/bin/node", f"{prefix}/share/code-server/out/node/entry.js"])
    launcher = world.bin / "code-server"
    launcher.write_text(f'#!/bin/sh\nEXTENSIONS_GALLERY={{}} exec {command} "$@"\n')
    launcher.chmod(0o700)


class CodeServer:
    """Use it in a `with`, after installing the extension. `open` then gives a window."""

    def __init__(self, world: World) -> None:
        self.world = world
        self.data = world.home / ".local/share/code-server"
        self.settings_file = self.data / "User/settings.json"
        world.write(self.settings_file, json.dumps(_QUIET_EDITOR))
        world.write(world.home / ".config/fontconfig/fonts.conf", _FONTS)
        self._add_languages("zh-cn", "zh-tw")
        self._log = world.root / "code-server.log"
        self._windows: list[Workbench] = []

    def __enter__(self) -> Self:
        password = secrets.token_hex()
        options = "--bind-addr 127.0.0.1:0 --disable-telemetry --disable-update-check --disable-proxy"
        self.world.spawn(
            "sh", "-c", f"exec code-server {options} >{self._log} 2>&1", env={"PASSWORD": password}
        )
        screens.opened.set()
        self._playwright = sync_playwright().start()
        self._browser = self._playwright.chromium.launch(
            executable_path=CHROMIUM.path, args=_BROWSER_FLAGS, env=self.world.env
        )
        self._context = self._browser.new_context(viewport={"width": 1360, "height": 820})
        self._context.set_default_timeout(PATIENCE * 1000)
        self.url = wait_until(self._address, self._log.read_text)
        self._context.request.post(f"{self.url}/login", form={"password": password}, max_redirects=0)
        return self

    def __exit__(self, *_: object) -> None:
        try:
            if self._windows:
                # pytest shows this only for a test that failed.
                print(self._windows[-1].describe())
        finally:
            self._browser.close()
            self._playwright.stop()

    def _add_languages(self, *languages: str) -> None:
        """VS Code speaks only languages that have a pack. These leave VS Code's own text in English."""
        empty = self.world.write(self.data / "no-translations.json", '{"contents": {}}')
        source = {"extensionIdentifier": {"id": "test.languages"}, "version": "1.0.0"}
        pack = {"hash": "0", "extensions": [source], "translations": {"vscode": str(empty)}}
        self.world.write(self.data / "languagepacks.json", json.dumps(dict.fromkeys(languages, pack)))

    def _address(self) -> str | None:
        found = self._log.exists() and re.search(r"listening on (http://[\d.:]+)", self._log.read_text())
        return found[1] if found else None

    def open(self, place: Path | None = None, language: str = "en", *, beside: bool = False) -> Workbench:
        """A folder or a .code-workspace file, in place of the window opened before or beside it."""
        place = place or self.world.project
        self.world.write(self.data / "User/argv.json", json.dumps({"locale": language}))
        page = self._windows[-1].page if self._windows and not beside else self._context.new_page()
        page.goto(f"{self.url}/?{'folder' if place.is_dir() else 'workspace'}={place}")
        page.locator(".monaco-workbench .statusbar-item").first.wait_for()
        self._windows.append(Workbench(page))
        return self._windows[-1]

    def set(self, settings: dict[str, Any]) -> None:
        self.settings_file.write_text(json.dumps(json.loads(self.settings_file.read_text()) | settings))
