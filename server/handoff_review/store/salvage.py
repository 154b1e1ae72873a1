"""Replacing a damaged store with one that holds each table that can still be read whole."""

import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from handoff_review.store.database import read_only, set_aside
from handoff_review.store.schema import STORE_NAME, open_store

# A table here refers to the rows of those before it, so it is lost with them.
_CHAINS = (
    ("texts", "reviews", "reviewed_changes", "named_changes", "review_index"),
    ("batches", "drafts", "deliveries"),
)


def replace_damaged_store(folder: Path) -> None:
    damaged = set_aside(folder / STORE_NAME)
    with closing(open_store(folder)) as store, suppress(sqlite3.DatabaseError):
        tables = {name for (name,) in store.execute("SELECT name FROM sqlite_schema WHERE type = 'table'")}
        store.execute("ATTACH ? AS damaged", (read_only(damaged),))
        for chain in (*_CHAINS, *((table,) for table in tables.difference(*_CHAINS))):
            with suppress(sqlite3.DatabaseError):
                for table in chain:
                    # An older format's table may have fewer columns.
                    rows = f"SELECT * FROM damaged.{table} ORDER BY rowid"
                    columns = ", ".join(
                        f'"{each[0]}"' for each in store.execute(f"{rows} LIMIT 0").description
                    )
                    with store:
                        store.execute(f"INSERT INTO {table} ({columns}) {rows}")
