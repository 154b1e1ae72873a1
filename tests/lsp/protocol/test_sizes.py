"""Long lists, and editors that stay or come and go."""

from tests.support.hooked_session import HookedSession


async def test_a_long_list_of_files_comes_in_pages_that_hold_each_once(world, connect):
    session, names = HookedSession(world), [f"f{number:03}.py" for number in range(250)]
    call = session.begin_call("Bash", command="generate")
    for name in names:
        world.write(name, f"# {name}\n")
    session.end_call(call)
    editor = await connect()
    (title,) = await editor.tree()
    first = await editor.tree(title, "Changes")
    assert list(first) == [*names[:100], "101–200", "201–250"]
    assert first["201–250"]["description"] == "f200.py …"
    assert list(await editor.tree(title, "Changes", "101–200")) == names[100:200]
    assert list(await editor.tree(title, "Changes", "201–250")) == names[200:]
