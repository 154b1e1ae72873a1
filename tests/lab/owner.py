"""A program that uses a lab without being root, and then waits in a command to be killed."""

import asyncio
import concurrent.futures.thread  # noqa: F401 (once we aren't root, Python's own files may be out of reach)
import os
import subprocess
import sys
from pathlib import Path

from handoff_review.changes.service import Timelines
from handoff_review.lab.backends import backends_of
from handoff_review.lab.model.contents import Contents
from handoff_review.lab.service import Labs
from handoff_review.store.config import ConfigFile

NOBODY = 65534
COMMAND = """
test "$(id -u)" != 0 && test ! -e .env && rm -rf build && mkdir -p build/a && chmod 0 build &&
git diff --quiet a && echo ordinary "$(cat a)"
"""


async def main(backend: str, tag: str) -> None:
    state, workspace = Path(os.environ["HANDOFF_HOME"]), os.getcwd()
    labs = Labs(
        state / "labs",
        Timelines(state / "timelines", lambda _workspace: None),
        ConfigFile(state / "config.toml"),
        backends=lambda sandbox: backends_of(sandbox)[-1 if backend == "copy" else 0 :],
    )
    after = await labs.capture(workspace)
    lab = await labs.open(workspace, os.environ, after, Contents(after.commits))
    print(lab.backend)
    print((await lab.run(COMMAND)).output.strip())
    print((await lab.run(COMMAND, side="before")).output.strip(), flush=True)
    await lab.run(f"setsid sleep 0{tag} & wait")


if __name__ == "__main__":
    if os.geteuid() == 0:
        subprocess.run(["/bin/chown", "-hR", f"{NOBODY}:{NOBODY}", ".."], check=True)
        os.setgroups([])
        os.setgid(NOBODY)
        os.setuid(NOBODY)
    asyncio.run(main(*sys.argv[1:]))
