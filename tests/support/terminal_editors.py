"""Neovim, Helix and Emacs in a real terminal, set up as docs/editors.md says."""

import re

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

    def choose(self, title: str) -> None:
        """The code action whose title starts so."""
        self._open_menu()
        for _ in range(40):
            chosen = self._highlighted()
            if chosen.startswith(title):
                self.press("Enter")
                return
            self.press("Down")
            wait_until(lambda was=chosen: self._highlighted() != was, self.screen)
        raise AssertionError(f"No code action {title!r} on\n{self.screen()}")

    def _open_menu(self) -> None:
        """Again if need be: Helix refuses while the server is starting."""
        refusal = "No configured language server"

        def opened() -> bool:
            self.type(" a")
            wait_until(lambda: self._highlighted() or self.terminal.shows(refusal), self.screen)
            if self._highlighted():
                return True
            self.type(";")  # Any key clears the message.
            self.wait_until_gone(refusal)
            return False

        wait_until(opened, self.screen)

    def _highlighted(self) -> str:
        found = re.search(r"\x1b\[48;2;255;255;255m (\S[^\x1b]*)", self.terminal.screen(colours=True))
        return found[1].strip() if found else ""

    def write(self, keys: str) -> None:
        """Keys that enter insert mode and type, then Escape."""
        self.type(keys)
        self.wait_for(" INS ")
        self.press("Escape")
        self.wait_for(" NOR ")


class Emacs(_InTerminal):
    def __init__(self, world: World, file: str) -> None:
        world.add_program(EMACS)
        world.write(world.home / ".emacs.d/init.el", documented("elisp"))
        super().__init__(world, "emacs", "-nw", "--no-splash", file)

    def command(self, text: str) -> None:
        self.press("M-x")
        self.wait_for("M-x")
        self.terminal.enter(text)

    def choose(self, title: str) -> None:
        self.command("eglot-code-actions")
        self.wait_for("Pick an action")
        self.terminal.enter(title)
