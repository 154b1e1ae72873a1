"""Where Codex keeps things."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from handoff_review.agents.interface import Env, user_home
from handoff_review.sessions.model.session import Session

NAME = "codex"
TITLE = "Codex"


@dataclass(frozen=True)
class Home:
    folder: Path

    @classmethod
    def named_by(cls, env: Env) -> Self:
        return cls(Path(env.get("CODEX_HOME") or user_home(env) / ".codex"))

    @classmethod
    def of(cls, session: Session) -> Self:
        return cls(Path((session.traits.address or {}).get("home") or cls.named_by({}).folder))

    @property
    def config(self) -> Path:
        return self.folder / "config.toml"

    @property
    def hooks(self) -> Path:
        return self.folder / "hooks.json"

    @property
    def titles(self) -> Path:
        return self.folder / "session_index.jsonl"

    @property
    def sessions(self) -> Path:
        return self.folder / "sessions"

    @property
    def socket(self) -> Path:
        """The shared server's socket, which is a symlink into `socket_folder`."""
        return self.folder / "app-server-control" / "app-server-control.sock"

    def rollout(self, session: str) -> Path | None:
        """A session's transcript. An archived session has none here."""
        return next(self.sessions.glob(f"*/*/*/rollout-*-{session}.jsonl*"), None)


def socket_folder() -> Path:
    """Where the shared server's real socket is. Codex ignores TMPDIR for this."""
    return Path(f"/tmp/codex-daemon-{os.geteuid()}")
