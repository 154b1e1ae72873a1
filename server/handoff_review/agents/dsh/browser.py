"""`browser.py COMMAND…` runs a confined `dsh web` and opens its page, from outside the sandbox."""

import os
import re
import signal
import subprocess
import sys

_ADDRESS = re.compile(r"http://127\.0\.0\.1:\d+/\?token=[\w-]+")
# The reviewer's variables, kept from the browser, which may outlive it. TERM would allow a text browser.
_WITHHELD = ("HANDOFF_REVIEWER", "DSH_HOME", "TMPDIR", "TERM")


def main() -> int:
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl-C is for DSH
    with subprocess.Popen(sys.argv[1:], stdout=subprocess.PIPE, text=True, errors="replace") as dsh:
        for name in _WITHHELD:
            os.environ.pop(name, None)
        opened = False
        for line in dsh.stdout or ():
            print(line, end="", flush=True)
            if not opened and (address := _ADDRESS.search(line)):
                opened = True
                _open_detached(address[0])
    return dsh.returncode


def _open_detached(url: str) -> None:
    """`handoff cancel` ends all our descendants, so the person's browser must not be one."""
    opener = [sys.executable, "-I", "-c", "import sys, webbrowser; webbrowser.open(sys.argv[1])", url]
    subprocess.run(["/bin/sh", "-c", '"$@" &', "sh", *opener], start_new_session=True)


if __name__ == "__main__":
    sys.exit(main())
