"""With no sandbox to hide them, the agents that review over ACP keep secret files from their own tools."""

import pytest

from tests.support.steps import Call, Read, Report, Together

SECRET = "violet-hunter2"


@pytest.mark.slow
@pytest.mark.parametrize(("name", "grep"), [("dsh", "grep"), ("opencode", "grep"), ("gemini", "grep_search")])
def test_secret_files_are_neither_read_nor_searched(world, name, grep):
    reviewer = world.agent(name).reviewer
    (world.bin / "bwrap").unlink()
    world.commit({"keys/a.pem": SECRET, "keys/.gitignore": "!*.pem\n", "src/a.py": "violet = 'plain'\n"})
    secrets = ["keys/a.pem", "keys/[old] 密钥 😀.pem", ".env", "../outside.txt"]
    for path in secrets:
        world.write(path, SECRET)
    links = {"alias.txt": "keys/a.pem", "door": "keys", "away.txt": "../outside.txt"}
    for link, target in links.items():
        (world.project / link).symlink_to(target)
    reading = map(Read, [*secrets, "alias.txt", "door/a.pem", "away.txt", "keys/a.pem "])
    searching = (Call(grep, {"pattern": "violet"} | where) for where in ({}, {"path": "door"}))
    allowed = Read("src/a.py"), Call(grep, {"pattern": "violet", "path": "src"})
    reviewer.will(Together(*reading, *searching), *allowed, Report())

    world.handoff("review", "--base", "HEAD", "--reviewer", name)

    assert not reviewer.received(SECRET)
    read, searched = reviewer.last.results[-2:]
    assert ("plain" in read, "plain" in searched) == (True, name != "gemini")
