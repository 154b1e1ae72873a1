"""Recognizing a test, build or lint by the program that a command runs, never by a word in its arguments."""

import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass, replace
from posixpath import basename, normpath

# What may stand before the program: variables, and programs that run another, each with its own options.
_RUNNER = re.compile(
    r"\w+=.*|env|time|nice|sudo|timeout|xvfb-run|npx|bunx|uvx|(ba|z|da)?sh|py|python[\d.]*|node|php"
    r"|ruby|tsx|cross-env|nyc|c8|\$\{?PYTHON\}?"
)
_RUNNER_WITH_VERB = re.compile(
    r"(uv|poetry|pipenv|pdm|hatch|pixi|rye|conda|pipx|coverage) run|(bundle|npm|pnpm|yarn) (exec|dlx)"
)
_RUNNER_VALUES = {"--with", "--extra", "--group", "--python", "--project", "--directory", "--package", "-n"}
_RUNNER_VALUES |= {"-W", "-X", "--source", "--env-file", "--with-requirements"}
# Up to the container's name. A detached one (`-d`) doesn't give its command's status.
_IN_A_CONTAINER = re.compile(
    r"(?:docker|podman)(?:[ -]compose(?: -f \S+)*)? (?:run|exec)"
    r"(?: (?:-[evwup]|--(?:env|env-file|volume|workdir|user|name|network|platform)) \S+"
    r"| (?!-[a-z]*d|--detach)-\S+)*+ ([^-\s]\S*) "
)
_PLACE = re.compile(r"(?:--(?:directory|project|python)|yarn workspace)[ =]\S+")

_JS_TESTS = {"jest", "vitest", "mocha", "ava"}
_TESTS = {"pytest", "py.test", "unittest", "rspec", "phpunit", "ctest", "bats", *_JS_TESTS}
_PROGRAMS = _TESTS | {"mypy", "pyright", "pylint", "flake8", "tsc", "eslint", "shellcheck", "rubocop"}
_PROGRAMS |= {"staticcheck", "stylelint", "luacheck", "tox", "nox"}
_FORMATTERS = {"black", "isort", "prettier", "ruff format", "cargo fmt"}  # checks only with --check
_PACKAGE_MANAGERS = {"npm", "pnpm", "yarn", "bun"}
_TASK_RUNNERS = {"make", "just", "task", "rake", "ninja", "mvn", "mvnw", "gradle", "gradlew", "sbt"}
_TASK_RUNNERS |= {"turbo", "mise", "xcodebuild"}
_WITH_SUBCOMMANDS = {"cargo", "go", "dotnet", "swift", "zig", "deno", "mix", "bazel", "flutter", "dart", "uv"}
_WITH_SUBCOMMANDS |= {"ruff", "biome", "ty", "playwright", "rails", "manage.py", "composer", "meson", "stack"}
_WITH_SUBCOMMANDS |= {"cabal", "vite", "next", "ng", "docker", "poetry", "hatch", "artisan", "nx", "lein"}
_PAIRS = {"cmake --build", "pre-commit run", "golangci-lint run", "cargo nextest"}
_MAVEN_BUILDS = {"package", "install"}
# The name of a task, such as `test:unit`.
_TASK = re.compile(
    r"(run[-_]?|[\w:-]*:)?(tests?|lint|check|build|type-?check|verify|compile|vet|clippy)([-_:.A-Z][\w:.-]+)?"
    r"|[\w-]+[-_]tests?"
)
# Stricter than a task's name, since `check_users.py` or `build_index.py` may do anything.
_SCRIPT = re.compile(
    r"((run[-_]?)?(tests?|lint|checks?|build|verify)|test[-_][\w-]+|[\w-]+[-_.]tests?)(\.\w+)?"
)
_NAMES_TESTS = re.compile(r"(?<![a-z])(?:run)?tests?(?![a-z])|(?<=[a-z])Tests?|nextest")
_NOT_A_TASK = re.compile(r"(^|[-_:])(clean|install|setup|deps|update|watch|gen|generate|data)($|[-_:.])")

_RUNS_NOTHING = {"--help", "-h", "help", "--version", "--collect-only", "--co", "--fixtures", "--init"}
_RUNS_NOTHING |= {"--markers", "--list", "-list", "--listTests", "--dry-run", "--showConfig", "--no-run"}
_RUNS_NOTHING |= {"--print-config", "--show-settings", "--install-types", "--notest"}
_RUNS_NOTHING_IN = {"make": "-n", "ninja": "-n", "ctest": "-N", "tsc": "-v", "tox": "-l", "nox": "-l"}
_RUNS_NOTHING_IN |= {"pytest": "-V", "mypy": "-V"}
_SELECTS = {"-k", "-m", "-t", "-e", "-R", "-run", "--lf", "--last-failed", "--ignore", "--deselect", "--lib"}
_SELECTS |= {
    "--filter",
    "--grep",
    "--tests",
    "--test",
    "--testNamePattern",
    "--select",
    "--package",
    "-Dtest",
}
_SELECTS |= {"--prefix", "-C", "--cwd", "-w", "-F", "-pl"}
_OUTPUT_VALUES = {"--tb", "--color", "--reporter", "--cov", "--cov-report", "--output-format", "-n"}
# Any option that is in neither of these may leave something out, so it counts as a filter.
_CHANGES_NOTHING = re.compile(
    r"-[qvxsl]+|-r[a-zA-Z]+|-[jn]\d*|-[pB]|-count|--(quiet|verbose|silent|no-header|no-color|no-cov|maxfail"
    r"|durations|run|runInBand|watch|watchAll|ci|coverage|nocapture|no-fail-fast|output-on-failure|noEmit"
    r"|check|build|fix|no-daemon|offline|locked|disable-warnings)?"
)
_UPDATES = re.compile(r"-u|--?(?:update|bless)[\w=-]*|--[\w-]+-update")
_ASKS_MORE = re.compile(r"-race|-[DW]|--(strict|all|features|max-warnings)[\w-]*|--workspaces?")


@dataclass(frozen=True)
class CheckCommand:
    tool: str  # such as `pytest` or `cargo test`, however it was started
    targets: frozenset[str] = frozenset()  # the paths or names that it was limited to
    filters: frozenset[str] = frozenset()  # options that limit it further
    demands: frozenset[str] = frozenset()  # stricter options, and where it ran, if the command says

    def covers(self, other: "CheckCommand") -> bool:
        """Whether this runs all that `other` does."""
        if not self.demands >= other.demands:
            return False
        if self.tool != other.tool:
            return not (self.targets or self.filters) and self._is_suite_of(other)
        if not self.filters <= other.filters:
            return False
        if not other.targets:
            return not self.targets or (self.tool in _TESTS and self.targets <= {"test", "tests"})
        return not self.targets or all(
            any(f"{target}/".startswith((f"{own}/", f"{own}::", f"{own}.")) for own in self.targets)
            for target in other.targets
        )

    def _is_suite_of(self, other: "CheckCommand") -> bool:
        if self.tool == "npm test":
            return other.tool in _JS_TESTS
        if self.tool in ("tox", "nox"):
            return other.tool in ("pytest", "unittest")
        is_suite = self.tool in ("make test", "just test")
        return is_suite and (other.tool in _TESTS or other.tool.endswith(" test"))


def words_of(command: str) -> list[str]:
    """The program and its arguments, without what only starts it, such as `uv run` or `python -m`."""
    try:
        words = shlex.split(command, comments=True)
    except ValueError:
        return []
    while words:
        if _RUNNER_WITH_VERB.fullmatch(" ".join([basename(words[0]), *words[1:2]])):
            del words[:2]
        elif _RUNNER.fullmatch(words[0]) or _RUNNER.fullmatch(basename(words[0])):
            del words[0]
        else:
            break
        while words and re.fullmatch(r"-.*|[\d.]+[smh]?", words[0]):
            if words[0] == "--test":
                return ["node", *words]
            if re.fullmatch(r"-l?[ce]", words[0]) and " " in "".join(words[1:2]):
                return []  # inline code
            del words[: 2 if words[0] in _RUNNER_VALUES else 1]
    return words


def check_command(command: str) -> CheckCommand | None:
    container = _IN_A_CONTAINER.match(command)
    words = words_of(command[container.end() :] if container else command)
    if not (check := _recognized(words)):
        return None
    demands = [*_PLACE.findall(command), *filter(_ASKS_MORE.fullmatch, words)]
    return replace(check, demands=frozenset([*demands, container[1]] if container else demands))


def runs_tests(command: str) -> bool:
    """As opposed to a build or a lint."""
    tool = check.tool if (check := check_command(command)) else ""
    return tool in (*_TESTS, "tox", "nox") or bool(_NAMES_TESTS.search(basename(tool)))


def runs_only_tests(command: str) -> bool:
    """Not `make test deploy`, nor tests that need root or rewrite their own snapshots."""
    words = words_of(command)
    if not runs_tests(command) or "sudo" in command.split() or any(map(_UPDATES.fullmatch, words)):
        return False
    tasks = _split(words[1:])[0] if words and basename(words[0]) in _TASK_RUNNERS else []
    return all(task == "run" or (_is_task(task) and _NAMES_TESTS.search(task)) for task in tasks)


def _recognized(words: Sequence[str]) -> CheckCommand | None:
    if not words or words[0] == "test":  # the shell's own `test -f`
        return None
    program, arguments = basename(words[0]), words[1:]
    if _RUNS_NOTHING & set(arguments) or _RUNS_NOTHING_IN.get(program) in arguments:
        return None
    operands, filters = _split(arguments)
    first = operands[0] if operands else ""
    if program in _PROGRAMS:
        return _limited(program, operands[first in ("run", "discover") :], filters)
    if program in _FORMATTERS or f"{program} {first}" in _FORMATTERS:
        return _limited(f"{program} --check", operands, filters) if "--check" in arguments else None
    if (pair := " ".join([program, *arguments[:1]])) in _PAIRS or pair == "node --test":
        return _limited(pair, [each for each in operands if each != arguments[0]], filters)
    if program in _TASK_RUNNERS:
        own = _MAVEN_BUILDS if program in ("mvn", "mvnw") else {"all"}
        tasks = [each for each in operands if _is_task(each) or each in own]
        builds = not operands and program in ("make", "ninja")
        return _limited(" ".join([program, *tasks]), [], filters) if tasks or builds else None
    if program in _PACKAGE_MANAGERS:
        return _package_script(arguments)
    if program == "go" and operands[1:] in ([], ["."]):
        filters.append("this package")  # only `./...` is all of them
    if program in _WITH_SUBCOMMANDS:
        return _limited(f"{program} {first}", operands[1:], filters) if _is_task(first) else None
    return _limited(normpath(words[0]), operands, filters) if _SCRIPT.fullmatch(program) else None


def _package_script(arguments: Sequence[str]) -> CheckCommand | None:
    operands, filters = _split(arguments)
    first = operands[0] if operands else ""
    if first == "workspace":
        return _package_script(arguments[2:])
    if first in _WITH_SUBCOMMANDS | _FORMATTERS:
        return _recognized(arguments[arguments.index(first) :])
    task, *rest = operands[first in ("run", "run-script") :] or [""]
    if task in _PROGRAMS:
        return _limited(task, [each for each in rest if each != "run"], filters)
    return _limited(f"npm {task}", rest, filters) if _is_task(task) else None


def _is_task(name: str) -> bool:
    return bool(_TASK.fullmatch(name)) and not _NOT_A_TASK.search(name)


def _split(arguments: Sequence[str]) -> tuple[list[str], list[str]]:
    """The operands, and the options that choose what is run."""
    operands, filters, rest = [], [], iter(arguments)
    for word in rest:
        option, equals, value = word.partition("=")
        if option in _SELECTS:
            takes_next = not equals and option not in ("--lf", "--last-failed", "--lib")
            filters.append(f"{option}={next(rest, '') if takes_next else value}")
        elif word in _OUTPUT_VALUES:
            next(rest, None)
        elif word.startswith("-") or equals:
            if not (
                option in _OUTPUT_VALUES or _CHANGES_NOTHING.fullmatch(option) or _ASKS_MORE.fullmatch(word)
            ):
                filters.append(word)
        elif not (word.startswith(("+", "no:")) or word.isdigit()):
            operands.append(word)
    return operands, filters


def _limited(tool: str, operands: Sequence[str], filters: Sequence[str]) -> CheckCommand:
    targets = {normpath(each.removesuffix("...")) for each in operands}
    return CheckCommand(tool, frozenset(() if "." in targets else targets), frozenset(filters))
