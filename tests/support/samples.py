"""Putting what a released version stored, and the project that it was about, into a world.

A sample is SQL dumps, with `/sample` in place of the world's folder. It is never edited.
"""

import hashlib
import re
import sqlite3
import time
from contextlib import closing
from pathlib import Path

from tests.support.secrets import private_key_lines
from tests.support.world import World

SAMPLES = Path(__file__).parents[1] / "samples"
KEY = private_key_lines()  # made up; a dump has `<key line N>` for each of its lines

# The files that were uncommitted when the 0.2.0 sample was taken.
FILES_0_2_0: dict[str, str | bytes] = {
    "greet.py": "def greet(name):\n    return f'Hello, {name}'\n",
    "charge.py": "def charge(card, amt):\n    card.debit(amt)\n    return card.debit(amt)\n",
    "deploy.py": 'SIGNER = """\n' + "\n".join(KEY) + '\n"""\n',
    "report.py": "def report(rows):\n    return len(rows)\n",
    "upload.py": (
        "def upload(data):\n    for _ in range(3):\n        send(data)\n        sleep(1)\n"
        "    log(data)\n    return True\n"
    ),
    "logo.png": b"\x89PNG\0\0logo",
    "by_hand.py": "TIMEOUT = 30\n",
    "scratch.py": "print('trying things')\n",
    "draft.py": "print('not ready')\n",
}

_TIME = re.compile(r"\b179\d{7}(?=\.\d+[^\de])")  # whole seconds, around when the samples were made


def restore(world: World, sample: str, *, age: int | None = None) -> None:
    """`age` moves every time so that the last was that many seconds ago, since old sessions are pruned."""
    timeline = hashlib.sha256(bytes(world.project)).hexdigest()[:16]
    places = {"store": "", "index": "timelines", "timeline": f"timelines/{timeline}"}
    scripts = {name: (SAMPLES / sample / f"{name}.sql").read_text() for name in places}
    shift = int(time.time()) - age - max(map(int, _TIME.findall(scripts["store"]))) if age else 0
    for name, folder in places.items():
        script = _TIME.sub(lambda found: str(int(found[0]) + shift), scripts[name])
        script = script.replace('"/sample/', f'"{world.root}/')
        script = script.replace(b"/sample".hex().upper(), bytes(world.root).hex())
        script = re.sub(r"<key line (\d+)>", lambda found: KEY[int(found[1])], script)
        (world.handoff_home / folder).mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(world.handoff_home / folder / f"{name}.db")) as database:
            database.executescript(script)


def commit_history_0_2_0(world: World) -> None:
    """In a plain folder. The dates are fixed, so the commits get the ids that the sample names."""
    dates = dict.fromkeys(("GIT_AUTHOR_DATE", "GIT_COMMITTER_DATE"), "2026-01-01T00:00:00Z")
    world.git("init", "--quiet")
    for path, text in {"README.md": "# Project\n", "parse.py": "def parse(text):\n    return text\n"}.items():
        world.write(path, text)
        world.git("add", path)
        world.run("git", "commit", "--quiet", "--message", f"Add {path}", env=dates)


def restore_0_2_0(world: World, age: int = 60) -> None:
    """Its reviews are described in `samples/0.2.0/README.md`."""
    commit_history_0_2_0(world)
    for path, content in FILES_0_2_0.items():
        world.write(path, content)
    restore(world, "0.2.0", age=age)
