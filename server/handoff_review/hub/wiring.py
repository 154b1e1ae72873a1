"""Putting the application together."""

from pathlib import Path

from handoff_review import places
from handoff_review.app.courier import Courier
from handoff_review.app.jobs import JOBS
from handoff_review.app.services import App, Service
from handoff_review.app.sessions.intake import Intake
from handoff_review.app.slash import SlashCommands
from handoff_review.store.config import ConfigFile
from handoff_review.store.schema import open_store


def build_app() -> App:
    folder = Path(places.state_folder())
    app = App(folder, open_store(folder), ConfigFile(Path(places.config_file())))
    shared: list[type[Service]] = [Intake, Courier, SlashCommands]
    for service in shared + [each for job in JOBS for each in job.services]:
        app.service(service)
    return app
