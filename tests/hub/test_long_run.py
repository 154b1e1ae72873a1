import asyncio
import itertools

import psutil
import pytest

from tests.support.hooked_session import HookedSession
from tests.support.lsp_editor import LspEditor

TURNS = 20_000  # bounded caches fill in the first quarter
CONFLICT = "<<<<<<< ours\na\n=======\nb\n>>>>>>> theirs\n"


def turn(world, session, path, number):
    session.prompt(f"Step {number}")
    session.write(path, CONFLICT + "".join(f"line {n} of step {number - n % 7}\n" for n in range(200)))
    session.end_turn()
    if number:
        world.handoff("revision", "--force", "--dry-run", "--session", session.id)


@pytest.mark.soak
@pytest.mark.timeout(2 * 3600)
async def test_ten_sessions_and_three_editors_leave_memory_flat(world):
    sessions = {f"file{n}.py": HookedSession(world) for n in range(10)}
    editors = [LspEditor(world) for _ in range(3)]
    for path, session in sessions.items():
        turn(world, session, path, 0)
        world.handoff("review", "--reviewer", "checks", "--session", session.id)
    for editor in editors:
        await editor.start()
        for path in sessions:
            editor.open(path)
    hub, megabytes = psutil.Process(world.handoff("hub", "status")["pid"]), []
    for number, (path, session) in enumerate(itertools.cycle(sessions.items()), 1):
        await asyncio.to_thread(turn, world, session, path, number)
        editor = editors[number % 3]
        editor.type(path, "line 3 ", "line 3 ")
        await editor.request("textDocument/codeLens", {"textDocument": {"uri": editor.uri(path)}})
        await editor.request("handoff/tree", {"view": "reviews"})
        await editor.command(("accept", "reject")[number // 10 % 2], id="F1", session=session.id)
        editor.received.clear()
        megabytes.append(hub.memory_info().rss / 1e6)
        if number == TURNS:
            break
    for editor in editors:
        await editor.stop()
    early, last = megabytes[len(megabytes) // 4], megabytes[-1]
    print(f"{len(megabytes)} turns: {early:.0f} MB after a quarter, {last:.0f} MB at the end")
    assert last < early * 1.03
    assert last < 200
