"""Putting the application together."""

import sqlite3
from pathlib import Path

from handoff_review import places
from handoff_review.app.courier import Courier
from handoff_review.app.jobs import JOBS
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Intake
from handoff_review.app.slash import SlashCommands
from handoff_review.store.config import ConfigFile
from handoff_review.store.database import is_damage
from handoff_review.store.salvage import replace_damaged_store
from handoff_review.store.schema import open_store


def build_app() -> App:
    folder = Path(places.state_folder())
    database = open_store(folder)
    try:
        return _build(folder, database)
    except sqlite3.DatabaseError as error:
        # The services read their tables as they start, which shows damage that opening doesn't.
        if not is_damage(error):
            raise
    database.close()
    replace_damaged_store(folder)
    return _build(folder, open_store(folder))


def _build(folder: Path, database: sqlite3.Connection) -> App:
    app = App(folder, database, ConfigFile(Path(places.config_file())))
    shared: list[type[Service]] = [Intake, Courier, SlashCommands]
    for service in shared + [each for job in JOBS for each in job.services]:
        app.service(service)
    return app
