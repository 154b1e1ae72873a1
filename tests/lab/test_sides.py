"""What each side holds, whatever the author does meanwhile."""

import asyncio
import shutil

import pytest

from handoff_review.lab.model.result import Unavailable
from handoff_review.refusal import Code, Refusal
from tests.lab.support import BACKENDS, LabUser, every_file, output

LISTING = "find . -name .git -prune -o \\( -type f -o -type l \\) -print | LC_ALL=C sort | xargs grep -s ''"
OVERLAYS = [name for name in BACKENDS if name.startswith("overlay")]


async def test_both_sides_stay_as_they_were_while_the_author_works_on(user, world):
    files = {
        "edited": "old\n",
        "deleted/a": "a\n",
        "other": "same\n",
        "later/gone": "kept\n",
        "swap": "file\n",
    }
    world.commit(files | {".gitignore": "build\n", "picture": b"\0old"})
    world.run("sh", "-c", "rm -r deleted swap; ln -s edited link")
    for path, text in {"edited": "new", "added/deep/b": "b", "swap/in": "folder", "build/o": "built"}.items():
        world.write(path, f"{text}\n")
    world.write("picture", b"\0new")
    lab = await user.open()

    async def check() -> None:
        shared = ["./.gitignore:build", "./README.md:# Project", "./build/o:built", "./later/gone:kept"]
        expected = {
            "after": ["./added/deep/b:b", "./edited:new", "./link:new", "./swap/in:folder"],
            "before": ["./deleted/a:a", "./edited:old", "./swap:file"],
        }
        for side, own in expected.items():
            seen = await output(lab, f"tail -c3 picture; echo; rm picture; {LISTING}", side=side, fresh=True)
            picture, *lines = seen.splitlines()
            assert picture == {"after": "new", "before": "old"}[side]
            assert sorted(lines) == sorted([*shared, *own, "./other:same"])
            assert await output(lab, "git status --short; git remote", side=side, fresh=True) == ""
        assert await output(lab, "ls -d added || ls -d deleted", side="before") != "added"

    await check()
    world.run(
        "sh",
        "-c",
        "echo x | tee edited other brand-new picture; rm -r later added; git add -A; git commit -m x",
    )
    world.write("deleted/a", "back\n")
    await check()


async def test_commands_write_freely_and_the_workspace_is_untouched(user, world):
    world.commit({"a.py": "old\n", ".gitignore": "build\n"})
    world.write("a.py", "new\n")
    world.write("build/deep/cache", "theirs\n")
    untouched, lab = every_file(world.project), await user.open()

    await output(lab, "rm -rf build && mkdir build && echo mine >build/cache && echo x >~/h")
    assert await output(lab, "ls build; cat ~/h") == "cache\nx"
    assert await output(lab, "ls build", fresh=True) == await output(lab, "ls build", side="before") == "deep"
    assert await output(lab, "echo x >a.py; git checkout -q .; cat a.py", side="before") == "old"
    assert await output(lab, "echo x >a.py; git commit -qam x; git reset -q --hard HEAD~; cat a.py") == "new"
    assert every_file(world.project) == untouched


async def test_a_build_is_never_taken_for_the_other_sides(user, world):
    (world.bin / "make").symlink_to(shutil.which("make"))
    world.commit({"Makefile": "out: in\n\t@cp in out; echo built\n", "in": "old\n", ".gitignore": "out\n"})
    world.write("in", "new\n")
    world.run("make")
    lab = await user.open()
    assert await output(lab, "make -s; cat out") == "new"
    assert (await output(lab, "make -s 2>/dev/null; cat out", side="before")).split() == ["built", "old"]
    world.write("in", "newer\n")
    world.run("make")
    assert (await output(lab, "make -s 2>/dev/null; cat out", fresh=True)).split() == ["built", "new"]


async def test_a_cache_that_a_variable_moves_can_be_written(user, world):
    lab = await user.open(GOCACHE=str(world.folder("go-cache")), UV_CACHE_DIR="/not/made/yet")
    await output(lab, 'mkdir -p "${GOCACHE:-$HOME/go}/a" "${UV_CACHE_DIR:-$HOME/uv}/a"')


async def test_a_failing_commands_edits_are_listed(user, world):
    names = ["deep/gone/a", "edited", "emptied/a", "put-back", "removed"]
    world.commit(dict.fromkeys([*names, "deep/read", ".env"], "1\n") | {".gitignore": "build\n"})
    for path in ("build/out", "__pycache__/a.pyc", "uncommitted"):
        world.write(path, "1\n")
    command = """
        echo 2 | tee edited uncommitted build/out __pycache__/a.pyc .env deep/new own; cat deep/read
        rm -r deep/gone emptied removed; mkdir emptied; sed -i.old s/1/2/ put-back; mv put-back.old put-back
        false
    """
    result = await (await user.open()).run(command, files={"own": ""}, fresh=True, list_edits=True)
    assert result.edited == (*names, "uncommitted")


async def test_added_files_can_only_add(world):
    world.commit({"src/a.py": "a\n", ".gitignore": ".venv\n"})
    world.write(".venv/site.py", "")
    (world.project / "alias").symlink_to("src")
    (world.project / "out").symlink_to(world.home)
    async with LabUser(world) as user:
        lab = await user.open()
        inside = ["src/a.py", "./src//a.py", "src", "src/a.py/b", "alias/a.py", "out/x", ".venv/site.py"]
        for path in [*inside, "../x", str(world.home / "x"), ".git/config", "", "a\0", "x" * 300]:
            with pytest.raises(Refusal) as refused:
                await lab.run("true", files={path: "x"}, fresh=True)
            assert refused.value.code is Code.INVALID, path
        for text in ("1", "2"):
            assert await output(lab, "t/run", files={"t/run": f"#!/bin/sh\necho {text}"}) == text
        assert await output(lab, "cat src/a.py", files={"src/a.py": "b"}, replace=True, fresh=True) == "b"
        assert await output(lab, "cat src/a.py") == "a"


@pytest.mark.parametrize("backend", OVERLAYS[:1])
async def test_a_file_that_changes_under_a_command_earns_one_more_run(world, backend):
    world.commit({"one": "1\n", "two": "2\n", "three": "3\n"})
    async with LabUser(world, backend) as user:
        lab = await user.open()

        async def edit_during_each_run(*paths: str) -> str:
            def waiting() -> list:
                return list(user.folder.glob("*/after/*/tmp/waiting"))

            command = "touch /tmp/waiting; while test -e /tmp/waiting; do sleep .02; done; cat one two three"
            run = asyncio.create_task(output(lab, command))
            for path in paths:
                (mark,) = await asyncio.to_thread(world.wait_until, waiting, "the command to start")
                world.write(path, "edited\n")
                mark.unlink()
            return await run

        assert await edit_during_each_run("one", "one") == "1\n2\n3"
        with pytest.raises(Unavailable, match=r"kept changing.*three"):
            await edit_during_each_run("two", "three")


async def test_a_plain_folder_and_a_submodule(user, world):
    plain = world.folder("odd, plain: folder")
    world.write(plain / "a", "briefed\n")
    lab = await user.open(plain)
    world.run("sh", "-c", "echo later | tee a b", cwd=plain)
    assert await output(lab, "cat *") == "briefed"

    world.run("sh", "-c", "git init -q; git add .; git commit -qm x", cwd=plain)
    world.git("-c", "protocol.file.allow=always", "submodule", "add", str(plain), "lib")
    world.git("commit", "-m", "Add lib")
    world.write("lib/a", "changed\n")
    lab = await user.open()
    world.write("lib/b", "changed later\n")
    assert await output(lab, "cat lib/*; git status --short") == "changed\nlater"
    assert await output(lab, "cat lib/*; ls -A lib", side="before") == "later\nlater\na\nb"


async def test_a_large_tree_gets_its_git_folder_when_a_command_misses_it(world):
    world.commit({f"files/{'long' * 50}{n}": "" for n in range(1000)} | {"count": "git ls-files | wc -l"})
    async with LabUser(world) as user:
        lab = await user.open()
        assert await output(lab, "ls -A") == "README.md\ncount\nfiles"
        assert await output(lab, "sh count") == "1002"
        assert await output(lab, "git ls-files | wc -l", side="before") == "1002"
