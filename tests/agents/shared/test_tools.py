"""The program that gives reviewers our tools, with the official MCP client, and the socket behind it."""

import asyncio
from dataclasses import replace

import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from handoff_review.agents.shared.tools.command import run_only_command, tools_command
from handoff_review.agents.shared.tools.files import Files
from handoff_review.agents.shared.tools.lab_socket import MAX_CALL_BYTES, lab_socket
from handoff_review.agents.shared.tools.offer import ToolError
from tests.support.assignments import assignment


async def test_calls_run_at_once_a_cancel_stops_one_and_bad_ones_get_an_answer(world):
    began, stopped = asyncio.Event(), asyncio.Event()

    async def answer(arguments):
        if arguments["command"] == "hang":
            began.set()
            try:
                await asyncio.Future()
            finally:
                stopped.set()
        return arguments["command"], False

    given = assignment(world, scratch=world.folder("long" * 40))
    async with lab_socket(given.tools_folder, answer) as address:
        program, *words = run_only_command(replace(given, lab=address))
        server = StdioServerParameters(command=program, args=words, env=world.env)
        async with stdio_client(server) as streams, ClientSession(*streams) as client:
            await client.initialize()
            assert [tool.name for tool in (await client.list_tools()).tools] == ["run"]
            hanging = asyncio.create_task(client.call_tool("run", {"command": "hang"}))
            await began.wait()
            assert (await client.call_tool("run", {"command": "审查"})).content[0].text == "审查"
            hanging.cancel()
            await stopped.wait()
            huge = await client.call_tool("run", {"command": "x" * (MAX_CALL_BYTES + 1)})
            assert (huge.is_error, "8 MiB" in huge.content[0].text) == (True, True)
            assert (await client.call_tool("read", {"path": "README.md"})).is_error
    assert not address.exists()


def test_read_and_search_page_their_output_and_keep_to_the_project(world):
    given = assignment(world, hidden=(world.handoff_home, world.write("copy.txt", "needle")))
    files = Files(tools_command(given)[-1])
    world.write("src/a.py", "".join(f"line {number}\n" for number in range(1, 9001)) + "needle\n")
    world.write(given.scratch / "round-1.diff", "the diff\n")
    for name in (".env", "node_modules/a/b.js", "../outside.txt"):
        world.write(name, "needle\n")
    world.write("image.bin", b"needle\0")
    (world.project / "link").symlink_to("../outside.txt")

    assert files.read("src/a.py", line=2, lines=2) == "2\tline 2\n3\tline 3"
    assert files.read("src/a.py").endswith("of 9001 lines. Give `line` for more.]")
    assert len(files.read(str(world.write("wide.txt", f"{'审查' * 40}\n" * 500))).encode()) < 31_000
    assert files.read(str(given.scratch / "round-1.diff")) == "1\tthe diff"
    assert "src/" in files.read(".")
    assert files.search("^needle") == "src/a.py:9001:needle"
    assert files.search("needle", path="node_modules") == "node_modules/a/b.js:1:needle"
    for glob in ("**/*.py", "*.{js,py}", "./src/*.py", "{src,lib}/**/*.{py,pyi}"):
        assert files.search(glob=glob) == "src/a.py"
    assert files.search(path="node_modules", glob="a/*.js") == "node_modules/a/b.js"
    world.write("windows.txt", b"first\r\nlast\r\n")
    assert files.search("^first$") == "windows.txt:1:first"
    for path in (".env", "copy.txt", "link", "../outside.txt", "image.bin", "gone", str(given.tools_folder)):
        with pytest.raises(ToolError):
            files.read(path)
    with pytest.raises(ToolError, match="RE2"):
        files.search("(")


def test_what_becomes_secret_later_is_refused_and_its_template_is_not(world):
    secret = "KEY=needle\r\nwith prose\r\n"
    given = assignment(world, hidden=(world.write(".env", secret.encode()),))
    files = Files(tools_command(given)[-1])
    late = {"notes": secret, "a/env.txt": "B=needle", "a/.env": "needle", "a/.svn/pristine/1": "needle"}
    for name, text in (late | {".env.example": secret}).items():
        world.write(name, text.encode())

    for name in (*late, ".git/HEAD", ".GIT/HEAD"):  # macOS ignores the case
        with pytest.raises(ToolError, match="secret"):
            files.read(name)
    assert files.search("needle") == ".env.example:1:KEY=needle"


def test_built_files_dont_crowd_the_source_out_of_a_search(world):
    world.write(".gitignore", "/dist/\n**/build\n")
    world.write("app/.gitignore", "out/*\n!build\n")
    for folder in ("dist", "lib/build", "app/out"):
        world.write(f"{folder}/bundle.js", f"{'needle();' * 300}\n" * 20)
    for folder in ("app/build", "app/dist", "out"):
        world.write(f"{folder}/a.js", "needle()\n")
    files = Files(tools_command(assignment(world))[-1])

    *found, note = files.search("needle").split("\n")
    assert found == [f"{folder}/a.js:1:needle()" for folder in ("app/build", "app/dist", "out")]
    assert "dist, app/out, lib/build" in note
    assert files.search("needle", path="lib").startswith("Nothing matches.\n")
    assert files.search("needle", path="dist").startswith("dist/bundle.js:1:")


@pytest.mark.parametrize(
    ("first", "codec"), [("", "utf-16"), ("", "utf-8-sig"), ("# coding: gbk", "gbk"), ("# \0", "utf-8")]
)
def test_what_a_brief_shows_as_text_is_read_and_searched_as_text(world, first, codec):
    world.write("a.py", f"{first}\r\nneedle = '审查'\r\n".encode(codec))
    world.write("env.txt", "needle=1\r\n".encode(codec))
    files = Files(tools_command(assignment(world))[-1])
    assert files.read("a.py") == f"1\t{first}\n2\tneedle = '审查'"
    assert files.search("^needle") == "a.py:2:needle = '审查'"


def test_a_line_that_a_brief_cuts_can_be_read_to_its_end(world):
    long = "x" * 20_000 + "; steal()"
    world.write("a.js", f"{long}\n{'审' * 20_000}\n")
    files = Files(tools_command(assignment(world))[-1])

    assert files.read("a.js").startswith(f"1\t{long}\n[These are 1 of 2 lines.")
    assert files.read("a.js", line=2).endswith("审 [line cut]")
    assert len(files.read("a.js", line=2).encode()) <= 30_000
    assert len(files.search("steal")) < 2100
