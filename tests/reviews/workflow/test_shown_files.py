"""Notebooks, generated and reformatted files, in `diff` and in a brief."""

from tests.reviews.model.changed_files.test_notebooks import LOAD, notebook
from tests.support.steps import finding


def test_what_matters_comes_first_and_a_notebooks_finding_lands_on_its_line(world, flow):
    world.commit({"sales.ipynb": notebook("plot()", LOAD), "a_old.py": "x={'a':1}\n"})
    after = notebook("plot()", LOAD.replace("net", "gross"), plot="B")
    logo = f"LOGO = '{'Q' * 90_000}'\nSIZE = 3\n"
    flow.author({"sales.ipynb": after, "a_old.py": 'x = {"a": 1}\n', "a.lock": "1\n", "logo.py": logo})

    assert flow.output("diff", "--stat").splitlines() == [
        "+2  -0  logo.py",
        "+2  -2  sales.ipynb",
        "+1  -1  a_old.py (formatting only)",
        "+1  -0  a.lock (generated)",
        "4 files +6 -3",
    ]
    world.run("sh", "-c", "handoff diff | git apply -R --check")
    wrong = finding("Gross includes tax", "sales.ipynb", 3) | {"quote": 'total = df["gross"].sum()'}
    (found,) = flow.review(wrong | {"suggestion": 'total = df["net"].sum()'})["findings"]

    brief = flow.reviewer.last_prompt
    assert '\n+total = df["gross"].sum()\n' in brief
    assert "+SIZE = 3" in brief
    assert "`a_old.py`: modified, +1 -1; formatting only" in brief
    assert len(brief) < 10_000
    assert "gross" in after.split("\n")[found["line"] - 1]
    assert world.refusal("apply", "F1")["code"] == "INVALID"


def test_a_nul_in_a_comment_doesnt_keep_code_from_the_reviewer(world, flow):
    flow.add_remote()
    flow.author({"app.js": "/* \0 */\neval(input)\n", "logo.png": "PNG\0"})

    for options in ([], ["--new", "--base", "origin/main"]):
        assert flow.review(*options)["named"] == ["logo.png"]
        assert "+eval(input)" in flow.reviewer.last_prompt
    world.run("sh", "-c", "handoff diff --base origin/main | git apply -R --check")


def test_data_under_a_programs_name_is_only_named(world, flow):
    flow.add_remote()
    packed = bytes(range(256)) * 4
    files = {
        "appended.ps1": b"# Set up\r\n" * 200 + '$password = "hunter2hunter2"'.encode("utf-16-le"),
        "clip.mts": b"\0\0\0\0G@" + packed,
        "clip.ts": b"G@" + packed,
        "dump.sql": "SET password = 'hunter2hunter2'".encode("utf-16-be"),
        "install.run": b"#!/bin/sh\nexit\n" + packed,
    }
    for name, content in files.items():
        world.write(name, content)

    assert flow.review("--base", "origin/main")["named"] == list(files)
    assert "hunter2" not in flow.reviewer.last_prompt.replace("\0", "")
