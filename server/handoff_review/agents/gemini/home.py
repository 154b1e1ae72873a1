"""Where Gemini CLI keeps things."""

from pathlib import Path

from handoff_review.agents.interface import Env, user_home

NAME = "gemini"
TITLE = "Gemini CLI"
EXTENSION = "handoff-review"


def gemini_folder(env: Env) -> Path:
    return Path(env.get("GEMINI_CLI_HOME") or user_home(env), ".gemini")


def transcripts(folder: Path, session: str = "") -> list[Path]:
    """Transcripts of all sessions, or of those with this id's prefix. Subagents' are in subfolders."""
    return sorted(folder.glob(f"tmp/*/chats/session-*{session[:8]}.jsonl"))
