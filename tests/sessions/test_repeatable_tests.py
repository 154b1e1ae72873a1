import pytest

from handoff_review.sessions.model.repeatable_tests import last_passed_tests
from handoff_review.sessions.model.session import LogKind, LogLine


def ran(*commands, cwd="/w"):
    log = [LogLine(at, LogKind.COMMAND, text, "FAILS" not in text) for at, text in enumerate(commands)]
    return [each.command for each in last_passed_tests(log, "/w", cwd) if each.repeatable]


@pytest.mark.parametrize(
    "command",
    [
        "pytest -q 'tests/a b.py' -k \"x or y\"",
        "PYTHONPATH=src .venv/bin/python -m pytest",
        "uv run pytest -x",
        "python3 -m unittest discover",
        "source .venv/bin/activate && pytest",
        "cd web && npm run test:unit",
        "npm test --workspaces",
        "node --test",
        "go test ./...",
        "cargo nextest run",
        "make -j 4 test",
        "./gradlew :app:test",
        "sh scripts/run_tests.sh",
        "python test_upload.py",
    ],
)
def test_a_plain_test_run_is_repeated_as_typed(command):
    assert ran(command) == [command]


@pytest.mark.parametrize(
    "command",
    [
        "pytest && git push",
        "./migrate && pytest",
        "pytest; rm -rf build",
        "pytest\ntouch done",
        "pytest | tail",
        "pytest > report.txt",
        "pytest &",
        "pytest $(touch x)",
        'pytest "`touch x`"',
        "pytest <(touch x)",
        "source deploy.sh && pytest",
        "make test deploy",
        "make lint test",
        "sudo pytest",
        "npx jest -u",
        "pytest --snapshot-update",
        "pytest --collect-only",
        "TOKEN=[REDACTED] pytest",
        "pytest tests/a…",
        "ruff check",
        "cargo build",
        "npm run build:latest",
        "echo pytest",
        "cd ../other && pytest",
        "cd /elsewhere && pytest",
        "cd ~/w && pytest",
        "pytest FAILS",
    ],
)
def test_anything_more_or_else_is_not(command):
    assert ran(command) == []


def test_it_runs_where_it_ran():
    assert ran("bash -lc 'cd /w && pytest 2>&1'") == ["pytest"]
    assert ran("cd /w/api && pytest") == ran("pytest", cwd="/w/api") == ["cd api && pytest"]
    assert ran("cd api && pytest", cwd="/w/api") == ["cd api && pytest"]
    assert ran("cd ~/other && pytest", cwd="/w/api") == ran("cd - && pytest") == []


def test_the_last_repeatable_pass_counts():
    assert ran("pytest a", "pytest b", "ruff check && pytest c", "pytest FAILS", "ls") == ["pytest b"]
