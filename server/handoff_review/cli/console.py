"""The terminal of a command that runs in the caller's own process."""

import os
import shutil
import sys
from typing import TextIO

from handoff_review.text.i18n import _
from handoff_review.views.terminal.paint import Painter


def painter(stream: TextIO = sys.stdout) -> Painter:
    return Painter.of(os.environ, shutil.get_terminal_size().columns if stream.isatty() else None)


def say(*lines: str) -> None:
    """Lines come from a Painter, which makes any text safe."""
    print(*lines, sep="\n", flush=True)


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def ask(prompt: str, answers: list[str]) -> str:
    """One of `answers`, or "" for Enter. Ctrl-D leaves, as Ctrl-C does."""
    while True:
        try:
            answer = input(painter()(prompt, "bold") + " ").strip().lower()
        except (EOFError, KeyboardInterrupt):
            say("")
            raise KeyboardInterrupt from None
        if not answer or answer in answers:
            return answer
        say(painter()(_("Answer {answers}, or press Enter.", answers=", ".join(answers)), "dim"))


def shorten_home(text: str) -> str:
    home = os.path.expanduser("~")
    return text.replace(f" {home}/", " ~/")
