"""What DSH keeps in its home: logs, workspaces, and which sessions are archived. We only read."""

import io
import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

import zstandard

from handoff_review.agents.interface import Env, user_home
from handoff_review.agents.shared.json_lines import SHAPE_ERRORS, Row, newest_first


def home_of(env: Env) -> Path:
    chosen = env.get("DSH_HOME", "").strip() or "~/.dsh"
    return Path(f"{user_home(env)}{chosen[1:]}" if chosen.startswith("~") else chosen).absolute()


def patch_files(env: Env) -> list[Path]:
    """The person's settings files, lowest priority first."""
    home = home_of(env)
    return [home / "profiles" / profile_of(env) / "cordis.patch.yml", home / "cordis.patch.yml"]


def profile_of(env: Env) -> str:
    return env.get("HANDOFF_DSH_PROFILE", "web")


def session_folder(home: Path, session: str) -> Path | None:
    folders = (project / session for project in home.glob("sessions/*"))
    return next(filter(Path.is_dir, folders), None)


def log_file(folder: Path) -> Path | None:
    """A session that DSH has migrated has a log in each format."""
    return next((file for _changed, file in newest_first(folder.glob("session*.jsonl*"))), None)


def session_records(home: Path, session: str, *kinds: str) -> Iterator[Row]:
    folder = session_folder(home, session)
    file = folder and log_file(folder)
    return read_log(file, *kinds) if file else iter(())


def read_log(file: Path, *kinds: str) -> Iterator[Row]:
    """Records of these types, stopping at any damage. DSH appends a zstd frame for each batch."""
    starts = tuple(f'{{"type":"{kind}"'.encode() for kind in kinds)
    with suppress(OSError, ValueError, zstandard.ZstdError), file.open("rb") as stored:
        frames: Any = zstandard.ZstdDecompressor().stream_reader(stored, read_across_frames=True)
        for line in io.BufferedReader(frames) if file.suffix == ".zstd" else stored:
            if line.startswith(starts):
                yield json.loads(line)


def text_of(blocks: list[Row]) -> str:
    return "\n".join(block["text"] for block in blocks if block.get("type") == "text")


def is_archived(home: Path, session: str) -> bool:
    with suppress(OSError, *SHAPE_ERRORS):
        return session in _registry(home)["global"]["archivedSessionIds"]
    return False


def workspaces(home: Path) -> list[str]:
    with suppress(OSError, *SHAPE_ERRORS):
        paths = (each.get("path") for each in _registry(home)["tables"]["workspaces"].values())
        return [path for path in paths if isinstance(path, str)]
    return []


def _registry(home: Path) -> Any:
    return json.loads((home / "storages/workspace.json").read_bytes())
