"""Neovim, Helix and Emacs in a real terminal, set up as docs/editors.md says."""

import re
from contextlib import suppress

from tests.support.editor_programs import EMACS, HELIX, NEOVIM
from tests.support.programs import REPOSITORY
from tests.support.waiting import wait_until
from tests.support.world import World

SIZE = (140, 40)


def documented(language: str) -> str:
    return re.search(rf"```{language}\n(.*?)```", (REPOSITORY / "docs/editors.md").read_text(), re.DOTALL)[1]


class _InTerminal:
    def __init__(self, world: World, *command: str, env: dict[str, str] | None = None) -> None:
        self.terminal = world.terminal(*command, env=env, size=SIZE)
        self.screen, self.wait_for = self.terminal.screen, self.terminal.wait_for
        self.type, self.press = self.terminal.type, self.terminal.press

    def wait_until_gone(self, text: str) -> None:
        wait_until(lambda: not self.terminal.shows(text), lambda: f"{text!r} to leave\n{self.screen()}")

    def command(self, text: str) -> None:
        self.type(f":{text}")
        self.press("Enter")


class Neovim(_InTerminal):
    def __init__(self, world: World, *files: str, env: dict[str, str] | None = None) -> None:
        world.add_program(NEOVIM)
        world.handoff("setup", "neovim")
        world.write(
            world.home / ".config/nvim/init.lua",
            "vim.o.statusline = ' %t:%l %= %{v:lua.require(\"handoff\").statusline()} '\n"
            "vim.diagnostic.config({ virtual_text = true })\n",
        )
        super().__init__(world, "nvim", *files, env=env)

    def pick(self, title: str) -> None:
        """From the numbered list of `vim.ui.select`."""
        found = wait_until(lambda: re.search(rf"(\d+): {re.escape(title)}", self.screen()), self.screen)
        self.type(found[1])
        self.press("Enter")


class Helix(_InTerminal):
    def __init__(self, world: World, *files: str) -> None:
        world.add_program(HELIX)
        world.write(world.home / ".config/helix/languages.toml", documented("toml"))
        runtime = HELIX.folder / "libexec/helix/runtime"
        super().__init__(world, "hx", *files, env={"HELIX_RUNTIME": str(runtime)})

    def go_to(self, text: str) -> None:
        self.type(f"/{text}")
        self.press("Enter")

    def actions(self, showing: str) -> None:
        """Open the menu of code actions, again if need be, until it has that entry."""

        def offered() -> bool:
            self.type(" a")
            with suppress(AssertionError):
                return bool(self.wait_for(showing, timeout=1))
            self.press("Escape")
            return False

        wait_until(offered, self.screen)
