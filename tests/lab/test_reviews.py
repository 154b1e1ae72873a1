"""A review's two sides, rebuilt from the store after its hub has gone."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from handoff_review.hub import wiring
from handoff_review.lab.runner import Lab
from tests.lab.support import output
from tests.reviews.workflow.flow import Flow, earlier, turn
from tests.support.steps import finding
from tests.support.world import World

SHARED = "".join(f"line {n}\n" for n in range(12))
MOVED = "".join(f"moved {n}\n" for n in range(12))


@asynccontextmanager
async def after_a_restart(world: World, monkeypatch, number: int | None = None) -> AsyncIterator[Lab]:
    world.kill_hub()
    monkeypatch.setenv("HANDOFF_HOME", str(world.handoff_home))
    hub = wiring.build()
    try:
        services = hub.app.reviews
        yield await services.labs.open_round(services.reviews.get("R1"), world.env, number)
    finally:
        await hub.close()


async def files_of(lab: Lab, side) -> dict[str, bytes]:
    listed = await output(lab, "for f in $(ls); do echo $f $(od -An -v -tx1 $f); done", side=side)
    return {name: bytes.fromhex("".join(data)) for name, *data in map(str.split, listed.splitlines())}


def on_disk(world: World) -> dict[str, bytes]:
    return {path.name: path.read_bytes() for path in world.project.glob("[!.]*")}


async def test_before_lacks_only_the_authors_work_and_after_is_as_briefed(world, monkeypatch):
    windows, wide = "caf\xe9 au lait\r\nold\r\n".encode("latin-1"), "one\nold\n".encode("utf-16")
    world.commit({"shared": SHARED, "old-name": MOVED, "gone": b"a\r\nb\r\n", "picture": b"\0old"})
    world.commit({"windows": b"x\r\n", "wide": wide, "clean": "clean\n", "run": "echo\n"})
    world.write("windows", windows)
    world.write("notes", "the person's\n")
    flow = Flow(world)
    flow.author({"shared": SHARED.replace("line 1\n", "neighbour\n")})
    before = on_disk(world)
    author = flow.author({"shared": world.read("shared").replace("line 9", "author"), "added": "new\n"})
    author.prompt("More")
    author.run("mv old-name new-name; rm gone; printf '\\0new' >picture; LC_ALL=C sed -i s/old/new/ windows")
    author.run("chmod +x run; python3 -c \"open('wide', 'w', encoding='utf-16').write('one\\nnew\\n')\"")
    author.end_turn()
    flow.review("--session", author.id)
    after = on_disk(world)
    world.run(
        "sh", "-c", "echo later | tee shared clean notes gone later; rm added; git add -A; git commit -m x"
    )

    async with after_a_restart(world, monkeypatch) as lab:
        assert await files_of(lab, "after") == after
        assert await files_of(lab, "before") == before
        assert [(await lab.run("./run", side=side)).passed for side in ("after", "before")] == [True, False]


async def test_before_lacks_binary_files_that_the_author_committed(world, monkeypatch):
    world.commit({"picture": b"\0older"})
    world.commit({"picture": b"\0old", "gone": b"\0gone", "old-name": b"\0moved", "others": b"\0old"})
    flow, before = Flow(world), on_disk(world)
    author = flow.author({"a": "new\n"})
    world.write("others", b"\0theirs")
    world.git("commit", "-m", "Theirs", "others")
    before["others"] = b"\0theirs"
    author.prompt("More")
    author.run("printf '\\0new' | tee picture >icon; rm gone; git add -A; git commit -qm one")
    author.run("printf '\\0newer' >picture; mv old-name new-name; git add -A; git commit -qm two")
    author.end_turn()
    flow.review("--session", author.id)
    async with after_a_restart(world, monkeypatch) as lab:
        assert await files_of(lab, "after") == on_disk(world)
        assert await files_of(lab, "before") == before


async def test_a_revisions_before_lacks_every_round(world, monkeypatch):
    world.commit({"a": SHARED, "b": "b\n"})
    flow, before = Flow(world), on_disk(world)
    author = flow.author({"a": SHARED.replace("line 2", "first"), "b": "first\n", "c": MOVED})
    flow.review(finding("Wrong", "a", 3))
    first = on_disk(world)
    turn(author, {"a": SHARED.replace("line 2", "second"), "d": "d\n"})
    author.run("mv c e")
    flow.commit_all()
    author.end_turn()
    flow.revision("--now", earlier=earlier(F1="fixed"))

    for number, after in ((None, on_disk(world)), (1, first)):
        flow.status()
        async with after_a_restart(world, monkeypatch, number) as lab:
            assert await files_of(lab, "after") == after
            assert await files_of(lab, "before") == before


def test_status_says_why_there_is_no_lab(world):
    flow = Flow(world)
    flow.author()
    flow.review()
    assert "lab.enabled" not in flow.output("status")
    world.configure(lab={"enabled": False})
    flow.author({"other.py": "x = 1\n"})
    flow.review("--base", "HEAD", "--new")
    said = " ".join(flow.output("status", "--review", "R2").split())
    assert "The lab is turned off. Run `handoff config set lab.enabled true`." in said


async def test_a_ranges_before_is_its_base(world, monkeypatch):
    world.commit({"a": "old\n", "picture": b"\0old"})
    flow, before = Flow(world), on_disk(world)
    world.commit({"a": "new\n", "picture": b"\0new", "icon": b"\0"})
    world.write("b", "uncommitted\n")
    flow.review("--base", "HEAD~1")
    async with after_a_restart(world, monkeypatch) as lab:
        assert await files_of(lab, "after") == on_disk(world)
        assert await files_of(lab, "before") == before
