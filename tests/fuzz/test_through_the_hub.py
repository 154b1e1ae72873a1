"""Parsers that only the running product reaches: git's output, patches, and tools' arguments."""

import os
import subprocess

import pytest
from hypothesis import strategies as st

from tests.fuzz.inputs import damaged, fuzz
from tests.support.mcp_client import McpClient
from tests.support.world import HANDOFF

ODD = [b" ", b"\t", b"\n", b"\r", b'"', b"\\", b"-", b":", b"*", b"\xff", "日".encode(), b"a", b" b", b" -> "]
NAME = st.lists(st.sampled_from(ODD), min_size=1, max_size=4).map(b"".join)
PIECES = [
    b"a",
    b"\n",
    b"\r\n",
    b"\r",
    b"\xe9",
    b"\xef\xbb\xbf",
    b"@@ -1 +1 @@",
    b"\\ No newline",
    b"-- ",
    b"+",
]
FILES = st.dictionaries(NAME, st.lists(st.sampled_from(PIECES), max_size=6).map(b"".join), max_size=5)


@fuzz(FILES, FILES, cost=8)
def test_the_diff_of_any_files_can_be_undone(world, before, after):
    folder = world.project / "files"

    def run(*command, input=None):
        return subprocess.run(command, input=input, cwd=world.project, env=world.env, capture_output=True)

    def held():
        return {os.fsencode(file.name): file.read_bytes() for file in folder.glob("*")}

    def hold(files):
        for file in folder.glob("*"):
            file.unlink()
        for name, content in files.items():
            world.write(folder / os.fsdecode(name), content)

    hold(before)
    run("git", "add", "--all")
    run("git", "commit", "--allow-empty", "--message", b"commit: " + b"".join(before))
    hold(after)
    diff = run(HANDOFF, "diff", "--base", "HEAD")
    assert diff.returncode == 0 or (before == after and b"NO_CHANGES" in diff.stderr), diff.stderr
    undone = run("git", "apply", "--reverse", "--allow-empty", input=diff.stdout)
    assert held() == before, (diff.stdout, undone.stderr)


NOTE = {"action": "append", "title": "t", "done": "d", "next": "n", "limit": 1}
BATCH = {"title": "t", "items": [{"id": "a", "title": "t", "detail": "d"}]}


@pytest.fixture
def client(world):
    return McpClient(world)


@fuzz(damaged(NOTE), damaged(BATCH))
def test_a_tool_call_is_answered_or_refused(client, note, batch):
    appended, proposed = client.begin("handoff", note), client.begin("review_items", batch)
    answers = [client.response(appended)]
    client.cancel(proposed)
    answers.append(client.response(client.request("ping")))
    assert "INTERNAL" not in str(answers + client.responses(proposed))
