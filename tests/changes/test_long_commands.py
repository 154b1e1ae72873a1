"""Test runs, which leave the person's edits alone, and commands that go on in the background."""

import os
import time

import pytest

from handoff_review.changes.model.commands import stated_targets
from handoff_review.sessions.model.events import CallEnded, TurnEnded
from tests.support.waiting import wait_until


@pytest.mark.parametrize(
    "command",
    [
        "uv run pytest -q tests/test_fix.py 2>&1 | tail -20",
        "cd web && CI=1 npm test",
        "source .venv/bin/activate; python -u -m unittest; cargo test --all && go test ./...",
        "bash -lc 'make test'",
        "./run_tests.sh",
        "tox -e py312; nox -s tests; npm run test:unit; ./gradlew :app:test; make check",
        "sleep 12",
        "ruff check . && mypy",
        "nohup npm run dev > /dev/null &",
    ],
)
def test_commands_that_only_check(command):
    assert stated_targets(command) in ([], ["1"], ["/dev/null"])


@pytest.mark.parametrize(
    "command",
    [
        "",
        "make",
        "make build test",
        "source generate.sh",
        "npm run lint",
        "pytest; ./generate",
        "pytest --snapshot-update",
        "npx jest -u",
        "UPDATE_EXPECT=1 cargo test",
        "ruff check --fix",
        "pre-commit run -a",
        "sed -i s/a/b/ *.py; pytest",
        "for f in a b; do echo x > $f; done",
        "echo $(./generate)",
        "python - <<EOF\nopen('a', 'w')\nEOF",
        "git checkout .",
        "make fmt test",
        "./gradlew spotlessApply test",
        "tox -e format",
        "nox -s reformat",
        "python rewrite_tests.py",
        "npm run test:fix",
        "npm run port-tests",
        "tests/lint.sh",
        "cat <(./generate)",
        'for f in a b; do sed -i s/x/y/ "src/$f.py"; done; pytest',
    ],
)
def test_commands_that_may_write_anything(command):
    assert stated_targets(command) is None


def test_a_long_test_run_claims_only_what_it_says_it_writes_and_its_snapshots(stage):
    a, b = stage.session("A"), stage.session("B")
    calls = a.begins("sed -i s/red/RED/ b.txt && pytest a.txt | tee run.txt"), b.begins("cat a.txt; sleep 12")
    stage.sh("echo byhand >> a.txt; echo RED > b.txt; echo passed > run.txt")
    b.does(CallEnded(calls[1], True, ran_seconds=12))
    stage.write("__snapshots__/x.ambr", "new\n")
    a.does(CallEnded(calls[0], True, ran_seconds=12))

    assert a.diff() == {
        "__snapshots__/x.ambr": "+new ?",
        "b.txt": "-red -green -blue +RED",
        "run.txt": "+passed",
    }
    assert b.diff() == {}
    assert "nobody" in a.left_out()["a.txt"]
    assert stage.wait(stage.timelines.line_owners(a.workspace, ["a.txt"])) == {"a.txt": {}}


@pytest.mark.parametrize(
    ("options", "writes"),
    [
        ("-n '1,20p'", False),
        ("--quiet -E '/new file/p'", False),
        ("-Ei.old s/a/b/", True),
        ("s/a/b/ --in-place", True),
        ("-n 's/a/b/w a.txt'", True),
    ],
)
def test_sed_names_a_file_only_if_it_writes_it(options, writes):
    assert ("a.txt" in " ".join(stated_targets(f"sed {options} a.txt"))) == writes


def test_reading_with_sed_takes_nothing_from_another_sessions_command(stage):
    a, b = stage.session("A"), stage.session("B")
    with a.running("sed -n 1,20p a.txt"):
        call = b.begins("./generate")
        stage.sh("echo generated >> a.txt")
        b.does(CallEnded(call, True, ran_seconds=1))

    assert list(b.diff()) == ["a.txt"]


def test_a_long_test_run_claims_its_target_however_that_is_spelt(stage):
    stage.sh("mkdir '(auth)'; ln -s a.txt link.txt; ln -s project ../shortcut")
    a = stage.session()
    targets = (r"\(auth\)/my\ page.txt", "'(auth)'/other.txt", "link.txt", f"{stage.root}/shortcut/b.txt")
    script = "; ".join(f"echo mine >> {target}" for target in targets)
    call = a.begins(f"{script}; pytest")
    stage.sh(script)
    a.does(CallEnded(call, True, ran_seconds=12))

    assert a.diff() == dict.fromkeys(("(auth)/my page.txt", "(auth)/other.txt", "a.txt", "b.txt"), "+mine")


def test_a_long_test_run_keeps_its_target_over_a_restart(stage):
    a = stage.session()
    call = a.begins("echo mine >> a.txt; pytest")
    stage.restart(lambda: stage.sh("echo mine >> a.txt"))
    a.does(CallEnded(call, True, ran_seconds=12))

    assert a.diff() == {"a.txt": "+mine ?"}


def test_of_two_test_runs_a_snapshot_goes_to_the_author_of_its_test(stage):
    a, b = stage.session("A"), stage.session("B")
    a.writes("cart.test.js", "test\n")
    with a.running("npm test"), b.running("npm test"):
        stage.write("__snapshots__/cart.test.js.snap", "new\n")

    assert a.diff() == {"cart.test.js": "+test", "__snapshots__/cart.test.js.snap": "+new"}
    assert b.diff() == {}


@pytest.mark.parametrize("restart", [False, True])
def test_a_background_job_is_the_sessions_until_it_ends(stage, restart):
    os.mkfifo(stage.root / "go")
    stage.commit({"job.sh": "read _ < ../go; echo job >> b.txt\n"})
    a = stage.session()
    a.runs("sh job.sh > /dev/null 2>&1 & echo $! > ../pid; echo now >> a.txt; sleep 0.05")
    a.does(TurnEnded(has_jobs=False))
    if restart:
        stage.restart()
    (stage.root / "go").write_text("\n")
    state = f"ps -o stat= -p {(stage.root / 'pid').read_text().strip()} | grep -v Z || true"
    wait_until(lambda: not stage.sh(state), "the job's end")
    assert a.diff() == {"a.txt": "+now", "b.txt": "+job ?"}
    stage.sh("echo byhand > c.txt")

    assert list(a.diff()) == ["a.txt", "b.txt"]


def test_a_job_that_we_cannot_see_lasts_until_its_agent_says_it_is_over(stage):
    a = stage.session()
    a.does(CallEnded(a.begins("./generate"), in_background=True))
    a.does(TurnEnded(has_jobs=True))
    stage.sh("echo job >> a.txt")
    a.does(TurnEnded(has_jobs=False), time.time())
    stage.sh("echo byhand >> b.txt")

    assert a.diff() == {"a.txt": "+job ?"}
