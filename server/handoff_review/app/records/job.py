"""This job's rows in the command table, and its views."""

from handoff_review.app.command import Job

JOB = Job()
