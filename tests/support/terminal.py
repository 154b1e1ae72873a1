"""A real terminal: one tmux server, on a private socket, around one program."""

import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from tests.support import screens
from tests.support.programs import TMUX
from tests.support.waiting import PATIENCE, wait_until

_CONFIG = "set -g remain-on-exit on\nset -g status off\nset -s escape-time 0\nset -g history-limit 10000\n"


class Terminal:
    def __init__(
        self,
        socket: Path,
        command: Sequence[str | Path],
        cwd: Path,
        env: Mapping[str, str],
        size: tuple[int, int] = (160, 50),
    ) -> None:
        screens.opened.set()
        self._socket = socket
        self._env = dict(env)
        config = socket.with_suffix(".conf")
        config.write_text(_CONFIG)
        shape = ("-x", str(size[0]), "-y", str(size[1]), "-c", cwd)
        # With a single word, tmux would hand the command to a shell.
        self._tmux("-f", config, "new-session", "-d", *shape, "env", *command)
        self.pid, self.server_pid = map(int, self._show("pane_pid", "pid").split())

    def _tmux(self, *arguments: str | Path) -> str:
        command = [TMUX.path, "-u", "-S", self._socket, *arguments]
        return subprocess.run(command, env=self._env, capture_output=True, text=True, check=True).stdout

    def _show(self, *variables: str) -> str:
        return self._tmux("display-message", "-p", " ".join(f"#{{{name}}}" for name in variables)).strip()

    def screen(self, *, history: bool = False, colours: bool = False) -> str:
        options = [*(["-S", "-"] if history else []), *(["-e"] if colours else [])]
        return self._tmux("capture-pane", "-p", "-J", *options).rstrip()

    def shows(self, text: str, *, history: bool = False) -> bool:
        """Blind to spacing, since programs wrap lines where they like."""
        return "".join(text.split()) in "".join(self.screen(history=history).split())

    def wait_for(self, text: str, timeout: float = PATIENCE, *, history: bool = False) -> str:
        wait_until(
            lambda: self.shows(text, history=history), lambda: f"{text!r} on\n{self.screen()}", timeout
        )
        return self.screen(history=history)

    def type(self, text: str) -> None:
        # tmux reads a final semicolon as the end of its own command.
        self._tmux("send-keys", "-l", "--", text[:-1] + r"\;" if text.endswith(";") else text)

    def press(self, *keys: str) -> None:
        """Keys as tmux names them: Enter, Escape, C-c, Down."""
        self._tmux("send-keys", *keys)

    def enter(self, text: str) -> None:
        """Type a line and send it once it shows: an Enter in the same burst would pass for a paste."""
        before = self.screen()
        self.type(text)
        wait_until(
            lambda: self.screen() != before and self.shows(text[-30:]),
            lambda: f"the echo of {text!r} on\n{self.screen()}",
        )
        self.press("Enter")

    @property
    def running(self) -> bool:
        return self._show("pane_dead") == "0"

    def wait_for_exit(self, timeout: float = PATIENCE) -> int | None:
        """The exit code; None after a signal."""
        wait_until(lambda: not self.running, lambda: f"the program to exit:\n{self.screen()}", timeout)
        status = self._show("pane_dead_status")
        return int(status) if status else None

    def close(self) -> None:
        subprocess.run([TMUX.path, "-S", self._socket, "kill-server"], env=self._env, capture_output=True)
