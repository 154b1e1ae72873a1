"""The command table and the views, gathered from each job."""

from handoff_review.app import configuration, health
from handoff_review.app.items import job as items
from handoff_review.app.journal import job as journal
from handoff_review.app.records import job as records
from handoff_review.app.reviews import job as reviews

JOBS = (reviews.JOB, items.JOB, journal.JOB, records.JOB, configuration.JOB, health.JOB)
COMMANDS = {command.name: command for job in JOBS for command in job.commands}
# What help pages and editors offer.
LISTED = {name: command for name, command in COMMANDS.items() if command.listed}
TREES = {view: source for job in JOBS for view, source in job.trees.items()}
DOCUMENTS = {prefix: source for job in JOBS for prefix, source in job.documents.items()}
