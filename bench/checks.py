"""How often the built-in checks speak up about real commits, and what they cost."""

import time
from collections.abc import Iterator

from bench.harness import Figure
from bench.history import commits, repositories
from handoff_review.reviews.checks import run_checks


def measure() -> Iterator[Figure]:
    alarms, seconds = [], 0.0
    for repository in repositories():
        for _commit, changes in commits(repository, 700):
            start = time.process_time()
            alarms.append(bool(run_checks(changes)))
            seconds += time.process_time() - start
    detail = f"{sum(alarms)} of {len(alarms):,}, true alarms included"
    yield Figure("Real commits with a finding", 100 * sum(alarms) / len(alarms), "%", detail=detail)
    yield Figure("Time for a commit", 1000 * seconds / len(alarms), "ms")
