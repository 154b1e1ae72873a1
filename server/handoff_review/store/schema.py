"""The main store's format. A released script never changes: a new format appends a migration."""

import sqlite3
from pathlib import Path

from handoff_review.store.database import open_database

STORE_NAME = "store.db"
_FOLDER = Path(__file__).parent / "formats"


def migrations() -> list[str]:
    """`formats/N/` holds the scripts, one per job, that make format N."""
    formats = sorted(_FOLDER.iterdir(), key=lambda folder: int(folder.name))
    return ["\n".join(script.read_text() for script in sorted(folder.glob("*.sql"))) for folder in formats]


def open_store(folder: Path) -> sqlite3.Connection:
    return open_database(folder / STORE_NAME, migrations())
