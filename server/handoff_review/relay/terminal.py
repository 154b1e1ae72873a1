"""Running a program in the caller's terminal, until it exits or the hub asks to stop it."""

import os
import select
import signal
import subprocess
import termios
import threading
from contextlib import suppress

from handoff_review import wire
from handoff_review.relay.channel import Channel, NoHub, write_all

_GRACE_SECONDS = 2
# What a killed full-screen program leaves on: mouse, focus and paste reports, extended keys, a hidden cursor.
_RESET_MODES = b"\x1b[?1000;1002;1003;1004;1006;2004l\x1b[<u\x1b[>4m\x1b[?1047l\x1b[?25h\x1b[0m\n"


def run_in_terminal(channel: Channel, frames: list[tuple[bytes, bytes]], fields: dict[str, list[str]]) -> int:
    """`frames` are those not yet handled. What arrives meanwhile is added to them."""
    # Ctrl-C is for the program. A handler, unlike SIG_IGN, isn't inherited.
    previous = signal.signal(signal.SIGINT, lambda *_: None)
    settings = termios.tcgetattr(0) if os.isatty(0) else None
    try:
        child = subprocess.Popen(fields["arg"], cwd=fields["cwd"][0], env=wire.environment(fields))
        if _is_stopped_first(channel, frames, child):
            _end_with_descendants(child)
            if settings:
                termios.tcsetattr(0, termios.TCSAFLUSH, settings)
            if os.isatty(1):
                write_all(1, _RESET_MODES)
        return child.wait()
    except OSError as error:
        write_all(2, f"{fields['arg'][0]}: {error.strerror}\n".encode())
        return 2
    finally:
        signal.signal(signal.SIGINT, previous)


def _is_stopped_first(
    channel: Channel, frames: list[tuple[bytes, bytes]], child: subprocess.Popen[bytes]
) -> bool:
    """Waits for STOP or the program's exit. If the hub dies, the program goes on."""
    exited, running = os.pipe()

    def close_on_exit() -> None:
        child.wait()
        os.close(running)

    threading.Thread(target=close_on_exit, daemon=True).start()
    try:
        while (wire.STOP, b"") not in frames:
            if exited in select.select([exited, channel.socket.fileno()], [], [])[0]:
                return False
            frames += channel.receive()
        return True
    except NoHub:
        return False
    finally:
        os.close(exited)


def _end_with_descendants(child: subprocess.Popen[bytes]) -> None:
    """They share our process group, since they need the terminal, so each is signalled by itself."""
    import psutil

    tree = []
    with suppress(psutil.Error):
        root = psutil.Process(child.pid)
        tree = [root, *root.children(recursive=True)]
    for process in tree:
        with suppress(psutil.Error):
            # Terminating bubblewrap would kill the agent before it could save its session.
            if process.name() != "bwrap":
                process.terminate()
    for process in psutil.wait_procs(tree, _GRACE_SECONDS)[1]:
        with suppress(psutil.Error):
            process.kill()
