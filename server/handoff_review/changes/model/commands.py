"""What a shell command's text says about the files that it may write."""

import re
from collections.abc import Iterable
from posixpath import basename, splitext

from handoff_review.sessions.model.check_commands import check_command, runs_only_tests, runs_tests, words_of
from handoff_review.sessions.model.verification import steps_of

_MAX_CHARS = 4000
_STARTS_A_JOB = re.compile(r"(?<![&>|<])&(?![&>])|\b(?:nohup|setsid|disown|tmux|screen|systemd-run)\b")
_QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
_QUOTING = re.compile(r"""["'\\]""")
_REDIRECTION = re.compile(r"""(?:\d|&)?>>?&?\s*((?:"[^"]*"|'[^']*'|\\.|[^\s)"'\\])+)|<<-?\s*\S+""")
_AROUND = re.compile(r"^(?:[({!]\s*|(?:if|then|else|do|while|until|nohup)\s+)+|[\s)}]+$")

_READS = re.compile(
    r"(?:(?:source|\.) \S*(?:activate|env|rc)|cd|export|set|echo|printf|true|false|sleep|wait|exit"
    r"|ls|cat|head|tail|grep|rg|wc|pwd|date"
    r"|cut|tr|diff|which|ps|jq|seq|test|\[|for|done|fi|git (?:status|diff|log|show|add)"
    r"|gh (?:run (?:watch|view|list)|pr (?:checks|view)))(?: .*)?",
    re.DOTALL,
)
_SERVES = re.compile(
    r"(?:http\.server|uvicorn|gunicorn|flask run|manage\.py runserver|rails s(?:erver)?|(?:next|vite) dev"
    r"|(?:npm|pnpm|yarn|bun)(?: run)? (?:dev|start|serve))(?: .*)?|vite"
)
_WRITES_ITS_ARGUMENTS = {"sed", "tee", "touch"}
# An option to edit in place, or a script with the `w` command or flag.
_SED_WRITES = re.compile(r"^(?:-[a-zA-Z]*[iI]|--i)|(?<![a-zA-Z])[gpiI]*[wW]\s")
# Of the checks, those that are no build. A task called `lint` may well format.
_JUDGES = re.compile(
    r"test|rspec|phpunit|mocha|jest|^(?:ava|bats|tox|nox|mypy|pyright|pylint|flake8|eslint|shellcheck)$"
    r"|^(?:ruff|cargo|go|make) (?:check|clippy|vet)$| --check$"
)
_TASK_THAT_WRITES = re.compile(r"build|fix|lint\.|(?<!run)(?<!unit)(?<!integration)(?<!e2e)[-_]tests?\b")
_RUNS_A_FORMATTER = re.compile(r"(?:make|tox|nox) .*(?:fmt|format|fix|lint|gen)")
_REWRITES = re.compile(
    r"(?i)(?<!\S)(?:-u\b|(?:-[\w-]*|\w*(?=\w*=))(?:update|fix|write|bless|regen|record|accept|snapshot|golden))"
)
_TEST_OUTPUT = re.compile(
    r"(?i)snapshot|\.snap\b|golden|cassette|\.(?:ambr|approved|received|actual|log|lock|out)\b|coverage|junit"
    r"|(?:^|/)(?:go\.sum|[\w-]*-regressions|(?:test[-_]?)?(?:results?|reports?|outputs?)[/.])"
)


def starts_a_job(command: str) -> bool:
    return bool(_STARTS_A_JOB.search(command))


def stated_targets(command: str) -> list[str] | None:
    """The words that name what it writes, if besides that it only reads, tests or serves. Otherwise None."""
    if len(command) > _MAX_CHARS or not (steps := steps_of(command)):
        return None
    targets: list[str] = []
    for step, _operator in steps:
        redirected = _REDIRECTION.findall(step)
        text = _AROUND.sub("", _REDIRECTION.sub("", step))
        if re.search(r"[$<>]\(|`", step) or re.search(r"[$*?]", "".join(redirected)):
            return None
        targets += (_QUOTING.sub("", word) for word in redirected)
        if not text or _READS.fullmatch(text):
            continue
        if not (words := words_of(text)):
            return None
        plain = " ".join([basename(words[0]), *words[1:]])
        if (
            words[0] in _WRITES_ITS_ARGUMENTS
            and not re.search(r"[*?[{$]", _QUOTED.sub("", text))
            and not any("$" in quoted for quoted in _QUOTED.findall(text) if quoted[0] == '"')
        ):
            if words[0] != "sed" or any(map(_SED_WRITES.search, words)):
                targets += words[1:]
        elif _READS.fullmatch(plain) or _SERVES.fullmatch(plain) or _only_judges(text):
            targets += (word for word in words if word.startswith("--") and "=" in word)  # as in --junitxml=
        else:
            return None
    return targets


def _only_judges(command: str) -> bool:
    if not (check := check_command(command)) or _TASK_THAT_WRITES.search(check.tool):
        return False
    if runs_tests(command) and not runs_only_tests(command):
        return False
    options = " ".join([*words_of(command), *(word for word in command.split() if "=" in word)])
    return bool(
        _JUDGES.search(check.tool) and not (_REWRITES.search(options) or _RUNS_A_FORMATTER.match(options))
    )


def is_test_output(path: str) -> bool:
    """Whether a test run may write this without being told to, as it does a new snapshot."""
    return bool(_TEST_OUTPUT.search(path))


def is_snapshot_of(path: str, sources: Iterable[str]) -> bool:
    """Snapshots are named after their test file, as `cart.test.js.snap` and `test_cart.ambr` are."""
    stem, suffix = splitext(basename(path))
    names = map(basename, sources)
    return suffix in (".snap", ".ambr") and any(stem in (name, splitext(name)[0]) for name in names)
