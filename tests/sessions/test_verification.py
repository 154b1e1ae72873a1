"""Which commands are checks, and which of their results stand."""

import pytest

from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.sessions.model.verification import checks_in


def results(*runs: tuple[str, bool]) -> list[tuple[str, bool | None]]:
    log = [LogLine(at, LogKind.COMMAND, *run) for at, run in enumerate(runs)]
    return [(check.text, check.succeeded) for check in checks_in(log)]


@pytest.mark.parametrize(
    "command",
    [
        *(".venv/bin/python -m pytest -q", "python3 -m unittest discover -s tests", "uv run --with x pytest"),
        *("CI=1 timeout 60 npx vitest run", "npm run test:unit", "pnpm lint", "yarn tsc", "node --test"),
        *("cargo +nightly clippy", "go test ./...", "./gradlew :app:test", "mvn -q clean verify", "make -j4"),
        *("ruff check .", "ruff format --check", "sh test.sh", "scripts/check", "python tests/test_a.py"),
        *(
            "bundle exec rspec",
            "cmake --build out",
            "python manage.py test",
            "tox -e py311",
            "./run_tests.sh",
        ),
        *("pytest -k 'help or version'", "pre-commit run --all-files", "python -m build", "bash -e test.sh"),
        *("docker compose exec -T web pytest", "docker run --rm -v a:/a app:1 npm test", "ctest -V"),
        *("mvn clean install", "./gradlew testDebugUnitTest", "php artisan test", "npx nx test web"),
        *("pnpm playwright test", "yarn workspace web test", "npm -w web test", "turbo run test"),
        *("node --import tsx --test", "node a.test.js", "ruby -Itest test/a_test.rb", "$PYTHON -m pytest"),
    ],
)
def test_a_run_counts(command):
    assert results((command, True)) == [(command, True)]


@pytest.mark.parametrize(
    "command",
    [
        *(
            "python -m unittest --help",
            "pip install pytest",
            "uv add --dev ruff",
            "npm install jest",
            "make -n",
        ),
        *("which make", "command -v pytest", "pytest --version", "pytest --collect-only", "test -f a.py"),
        *("python check_users.py", "python build_index.py", "brew install make", "pip show mypy"),
        *("make clean", "npm run build:clean", "ruff format .", "cargo add test", "go mod tidy", "man make"),
        *("python -c 'import pytest'", "curl localhost/check", "docker ps -f name=test", "black tests"),
        *("cat > a.sh <<'EOF'\npytest\nEOF", "git commit -m 'Fix\n\npytest passes'", "# pytest\nls", "yarn"),
        *("docker run -d app pytest", "docker run -e A app-tests", "pytest -V", "pnpm playwright install"),
    ],
)
def test_a_mention_does_not(command):
    assert results((command, True), (command, False)) == []


@pytest.mark.parametrize(
    ("failed", "passed", "cleared"),
    [
        ("pytest tests/test_a.py::test_one -x", "pytest", True),
        ("pytest tests/test_a.py::test_one", "uv run python -m pytest -n 4 --tb short tests/", True),
        ("pytest -k one", "pytest -q tests", True),
        ("pytest -x", "cd /project && pytest -q", True),
        ("pytest tests/test_a.py", "make test", True),
        ("python -m unittest tests.test_a.Case", "python -m unittest discover -s tests", True),
        ("npx jest a.test.js", "npm test", True),
        ("npm test -- a.test.js", "npm run test", True),
        ("go test ./api -run TestOne", "go test ./...", True),
        ("cargo test one", "cargo test", True),
        ("ruff check a.py", "ruff check .", True),
        ("go test ./api", "go test -race -count=1 -v ./...", True),
        ("cargo test one", "cargo test --workspace -q", True),
        ("pytest -l --pdb a.py", "pytest -vv -rA --tb=short --maxfail=1", True),
        ("ruff check .", "ruff check tests", False),
        ("go test ./...", "go test", False),
        ("go test ./...", "go test -short ./...", False),
        ("npx jest", "npx jest --testPathPattern=one", False),
        ("mvn verify", "mvn verify -DskipTests", False),
        ("make test", "make test TESTS=one", False),
        ("mypy --strict .", "mypy .", False),
        ("cargo clippy -- -D warnings", "cargo clippy", False),
        ("uv run --directory api pytest", "uv run --directory web pytest", False),
        ("docker exec api pytest", "docker exec web pytest", False),
        ("pytest", "make check", False),
        ("npm test", "tox", False),
        ("pytest", "pytest -k one", False),
        ("pytest", "pytest --lf", False),
        ("pytest", "pytest tests/test_a.py", False),
        ("pytest tests/test_a.py", "pytest tests/test_b.py", False),
        ("pytest", "ruff check", False),
        ("mypy", "make test", False),
        ("pytest", "npm test", False),
        ("cargo test", "cargo build", False),
        ("cd api && pytest", "cd web && pytest", False),
        ("pytest -x", "pytest | tail", False),
    ],
)
def test_a_pass_clears_the_failures_that_it_covers(failed, passed, cleared):
    assert [result for _, result in results((failed, False), (passed, True))].count(False) == (not cleared)
    assert results((passed, True), (failed, False))[-1][1] is False


@pytest.mark.parametrize(
    ("script", "succeeded", "result"),
    [
        ("cd api\nsource .venv/bin/activate\npytest", False, False),
        ("cat > a.py <<'EOF'\nx = 1\nEOF\npytest", True, True),
        ("bash -lc 'cd api && pytest'", False, False),
        ("(cd api && pytest)", False, False),
        ("pip install -e . && pytest", False, None),
        ("true || pytest", True, None),
        ("pytest &", True, None),
        ("for n in 1 2; do pytest; done", True, None),
        ("if pytest; then echo ok; fi", True, None),
        ("pytest && echo a long line that was cut…", True, None),
    ],
)
def test_a_script_gives_a_check_only_its_own_status(script, succeeded, result):
    assert results((script, succeeded)) == [("pytest", result)]
