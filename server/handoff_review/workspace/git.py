"""Running the user's git so that it writes nothing and starts nothing of its own."""

import os
import subprocess
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field

from handoff_review.core.refusal import Code, Refusal
from handoff_review.core.words import _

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
_VARIABLES = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "LC_ALL": "C"}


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
        # The hub may have been started from a git hook, whose variables name another repository.
        inherited = {k: v for k, v in os.environ.items() if k[:4] != "GIT_" or k.startswith("GIT_CONFIG_")}
        # Else a damaged repository would be passed over for one around it.
        ceiling = {"GIT_CEILING_DIRECTORIES": os.path.dirname(self.folder)}
        try:
            done = subprocess.run(
                ["git", *_OPTIONS, *arguments],
                cwd=self.folder,
                env={**inherited, **_VARIABLES, **ceiling, **self.variables},
                input=input,
                capture_output=True,
                timeout=timeout,
            )
        except subprocess.TimeoutExpired:
            raise self._failure(arguments[0], _("it took too long"), GitTimeout) from None
        except OSError as error:
            raise self._failure(arguments[0], str(error)) from error
        if done.returncode not in ok:
            raise self._failure(arguments[0], done.stderr.decode(errors="replace").strip()[:500])
        return done.stdout

    def line(self, *arguments: str) -> str | None:
        """The answer to a question that git may answer with a quiet no."""
        return os.fsdecode(self.run(*arguments, ok=(0, 1))).removesuffix("\n") or None

    def commit(self, name: str, ok: Container[int] = (0, 1)) -> str | None:
        found = self.run("rev-parse", "--quiet", "--verify", f"{name}^{{commit}}", ok=ok).strip()
        return found.decode() if found.isalnum() else None

    def branch(self) -> str | None:
        ref = self.line("symbolic-ref", "--quiet", "HEAD")
        return ref and ref.removeprefix("refs/heads/")

    def _failure(self, command: str, cause: str, kind: type[Refusal] = Refusal) -> Refusal:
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
