"""What a released version stored must open, whole, in every later one. A sample is never edited."""

import hashlib
import sqlite3
from contextlib import closing
from pathlib import Path

from tests.reviews.scenario import FIXED

SAMPLES = Path(__file__).parents[1] / "samples"


def restore(world, sample):
    """The samples are SQL dumps, made in a plain folder, with `/sample` in place of its parent."""
    timeline = hashlib.sha256(bytes(world.project)).hexdigest()[:16]
    places = {"store": "", "index": "timelines", "timeline": f"timelines/{timeline}"}
    for name, folder in places.items():
        script = (SAMPLES / sample / f"{name}.sql").read_text().replace('"/sample/', f'"{world.root}/')
        script = script.replace(b"/sample".hex().upper(), bytes(world.root).hex())
        (world.handoff_home / folder).mkdir(parents=True, exist_ok=True)
        with closing(sqlite3.connect(world.handoff_home / folder / f"{name}.db")) as database:
            database.executescript(script)


def test_format_1(plain_world):
    world = plain_world
    world.write("older.txt", "Here before the session.\n")
    world.write("upload.py", FIXED)
    restore(world, "format-1")

    review = world.handoff("status")["review"]
    assert (review["id"], review["round"], review["outcome"]) == ("R1", 2, "approve")
    assert [(f["title"], f["verdict"], f["note"], f["status"], f["line"]) for f in review["findings"]] == [
        ("Bound the retries", "edit", "Three will do", "fixed", None),
        ("Rename send", "reject", "It is public API", "open", 3),
    ]
    assert [each["text"] for each in review["findings"][0]["thread"]] == [
        "When?",
        "Only on a 500.",
        "F1: bounded.",
    ]
    assert "+    while True:" in world.run("handoff", "diff", "--round", "1").stdout
    assert [(file["path"], file["added"], file["certain"]) for file in world.handoff("diff")["files"]] == [
        ("upload.py", 3, True)
    ]
    assert "Retry failed uploads" in world.handoff("revision", "--force", "--dry-run")["brief"]
    assert [each["reason"] for each in world.handoff("rejections")["rejections"]] == ["It is public API"]
    assert world.handoff("include", "older.txt")["exclude"] == ["notes"]
    journal = world.run("handoff", "journal", "read").stdout
    assert all(text in journal for text in ("A note by hand", "Retry failed uploads"))
    assert "Not now" in world.run("handoff", "items", "show", "B1").stdout
    waiting = world.handoff("items", "show", "B2")["batch"]["items"]
    assert [item["decision"] for item in waiting] == ["accept", "pending"]
