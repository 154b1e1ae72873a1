"""The real hub, started with a few lines of the test's own run inside it first."""

import sys

from tests.support.world import World

_START = """
import sys
from handoff_review.relay.starter import start_hub
sys.executable = sys.argv[1]
start_hub()
"""
_RUN = "import runpy; runpy.run_module('handoff_review.hub', run_name='__main__')"

WATCH_SOCKETS = """
import pathlib, socket, sys
record = pathlib.Path(__file__).with_name("sockets").open("w", buffering=1)

def watch(event, arguments):
    if event in ("socket.bind", "socket.connect", "socket.sendto", "socket.sendmsg"):
        print(arguments[0].family.name, file=record)
    elif event == "socket.__new__" and arguments[1] == socket.AF_UNIX:
        print("AF_UNIX", file=record)
    elif event.startswith(("socket.getaddr", "socket.gethostby")):
        print(event, file=record)

sys.addaudithook(watch)
"""


def start_hub_with(world: World, prelude: str) -> None:
    script = world.write(world.root / "hub.py", f"{prelude}\n{_RUN}\n")
    python = world.write(
        world.root / "python", f'#!/bin/sh\nexec "{sys.executable}" -X utf8 "{script}" "$@"\n'
    )
    python.chmod(0o700)
    world.run(sys.executable, "-c", _START, python)
