"""What the benchmarks share. A topic is a module here with `measure() -> Iterable[Figure]`."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    what: str
    value: float  # a ratio, unless `unit` says otherwise
    unit: str = "x"
    at_most: float | None = None
    at_least: float | None = None
    detail: str = ""  # the raw numbers behind a ratio

    @property
    def met(self) -> bool:
        too_high = self.at_most is not None and self.value > self.at_most
        return not too_high and not (self.at_least is not None and self.value < self.at_least)


def medians(*subjects: Callable[[], object], runs: int = 15) -> list[float]:
    """Seconds for each, after a warm-up. They take turns, so that load on the machine hits them alike."""
    times: list[list[float]] = [[] for _ in subjects]
    for _ in range(runs + 1):
        for subject, taken in zip(subjects, times, strict=True):
            start = time.perf_counter()
            subject()
            taken.append(time.perf_counter() - start)
    return [statistics.median(taken[1:]) for taken in times]


def bare_python() -> None:
    subprocess.run([sys.executable, "-c", "pass"], check=True)


def versus(ours: float, theirs: float) -> str:
    return f"{ours * 1000:,.1f} ms against {theirs * 1000:,.1f} ms"
