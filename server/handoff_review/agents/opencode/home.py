"""Where OpenCode keeps things."""

from pathlib import Path

from handoff_review.agents.interface import Env, user_home

_USUAL = {"config": ".config", "data": ".local/share", "state": ".local/state", "cache": ".cache"}


def folder(env: Env, kind: str) -> Path:
    return Path(env.get(f"XDG_{kind.upper()}_HOME") or user_home(env) / _USUAL[kind], "opencode")


def database(env: Env) -> Path:
    return folder(env, "data") / (env.get("OPENCODE_DB") or "opencode.db")
