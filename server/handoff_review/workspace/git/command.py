"""Running the user's git so that it writes nothing and starts nothing of its own."""

import os
import re
import subprocess
import tempfile
import threading
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import IO

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

TIMEOUT_SECONDS = 60

_SETTINGS = (
    "core.fsmonitor=false",
    "core.hooksPath=/dev/null",
    "core.splitIndex=false",
    "core.untrackedCache=false",
    "core.ignoreStat=false",
    "core.trustctime=true",
    "core.checkStat=default",
    "core.safecrlf=false",
    "log.showSignature=false",
)
_OPTIONS = [word for setting in _SETTINGS for word in ("-c", setting)]
_VARIABLES = {
    "GIT_OPTIONAL_LOCKS": "0",
    "GIT_NO_LAZY_FETCH": "1",
    "GIT_ALLOW_PROTOCOL": "none",  # for a git too old to know the one above
    "GIT_TERMINAL_PROMPT": "0",
    "LC_ALL": "C",
}
_FILTERING = {"status", "hash-object", "checkout-index", "--filters"}  # words of commands that run filters


class GitTimeout(Refusal):
    pass


@dataclass(frozen=True)
class Git:
    folder: str
    variables: Mapping[str, str] = field(default_factory=dict)

    def using(self, **variables: str) -> "Git":
        return Git(self.folder, {**self.variables, **variables})

    def run(
        self, *arguments: str, input: bytes = b"", ok: Container[int] = (0,), timeout: float = TIMEOUT_SECONDS
    ) -> bytes:
        with self._started(arguments, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as process:
            try:
                output, errors = process.communicate(input, timeout)
            except subprocess.TimeoutExpired:
                raise self._failure(arguments[0], _("it took too long"), GitTimeout) from None
        if process.returncode not in ok:
            raise self._failure(arguments[0], errors.decode(errors="replace").strip()[:500])
        return output

    @contextmanager
    def reading(self, *arguments: str, input: bytes) -> Iterator[IO[bytes]]:
        """Its output as it comes, so that git works while we do. One that fails or hangs is cut short."""
        with tempfile.TemporaryFile() as input_file:
            input_file.write(input)
            input_file.seek(0)
            with self._started(arguments, stdin=input_file, stderr=subprocess.DEVNULL) as process:
                assert process.stdout
                watchdog = threading.Timer(TIMEOUT_SECONDS, process.kill)
                watchdog.daemon = True
                watchdog.start()
                try:
                    yield process.stdout
                finally:
                    watchdog.cancel()

    @contextmanager
    def _started(
        self, arguments: Sequence[str], stdin: int | IO[bytes], stderr: int
    ) -> Iterator[subprocess.Popen[bytes]]:
        # The hub may have been started from a git hook, whose variables name another repository.
        inherited = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith("GIT_CONFIG_")}
        # Else a damaged repository would be passed over for one around it.
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(self.folder)}
        overrides = {} if _FILTERING.isdisjoint(arguments[:2]) else self.filter_overrides()
        # Unlike -c, this takes a key that has "=" in it.
        options = [f"--config-env={key}=HANDOFF_GIT_{n}" for n, key in enumerate(overrides)]
        values = {f"HANDOFF_GIT_{n}": value for n, value in enumerate(overrides.values())}
        try:
            process = subprocess.Popen(
                ["git", *_OPTIONS, *options, *arguments],
                cwd=self.folder,
                env={**inherited, **_VARIABLES, **ceiling, **values, **self.variables},
                stdin=stdin,
                stdout=subprocess.PIPE,
                stderr=stderr,
            )
        except OSError as error:
            if isinstance(error, FileNotFoundError) and error.filename == "git":
                next_step = _("Install git, then run `handoff hub stop` and try again.")
                raise Refusal(Code.INVALID, _("`git` isn't on PATH."), next_step) from error
            raise self._failure(arguments[0], str(error)) from error
        with process:
            try:
                yield process
            finally:
                process.kill()

    def filter_overrides(self) -> dict[str, str]:
        """Settings that undo the repository's own filters: nothing in a workspace may name a program."""
        programs = r"^filter\..*\.(clean|smudge|process)$"
        rows = fields(self.run("config", "--show-scope", "-z", "--get-regexp", programs, ok=(0, 1)))
        own: dict[str, str] = {}
        users: dict[str, str] = {}
        for scope, row in zip(rows[::2], rows[1::2], strict=True):
            key, _newline, value = row.partition("\n")
            (users if scope in ("system", "global", "command") else own)[key] = value
        overrides = {key: users.get(key, "") for key in own if own[key] != users.get(key)}
        return overrides | {f"{key.rpartition('.')[0]}.required": "false" for key in overrides}

    def line(self, *arguments: str) -> str | None:
        """A command's output, or None if it has none. Exit status 1 is no failure."""
        return os.fsdecode(self.run(*arguments, ok=(0, 1))).removesuffix("\n") or None

    def commit(self, name: str, ok: Container[int] = (0, 1)) -> str | None:
        found = self.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=ok).strip()
        return found.decode() if found.isalnum() else None

    def branch(self) -> str | None:
        ref = self.line("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def _failure(self, command: str, cause: str, kind: type[Refusal] = Refusal) -> Refusal:
        if re.fullmatch(r"fatal: (bad object [0-9a-f]{40,}|not a tree object)", cause):
            return kind(
                Code.NOT_FOUND,
                _(
                    "A commit that is needed is no longer in {folder}. "
                    "`git gc` removes those that no branch has.",
                    folder=self.folder,
                ),
                _("Fetch it again, or review what is there now with `handoff review --new`."),
            )
        return kind(
            Code.INVALID,
            _("git {command} failed in {folder}: {cause}", command=command, folder=self.folder, cause=cause),
            _("Check that `git status` works there, then try again."),
        )


def fields(output: bytes) -> list[str]:
    """Split what git prints with -z."""
    return os.fsdecode(output).split("\0")[:-1]


def null_ended(paths: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{path}\0" for path in paths))
