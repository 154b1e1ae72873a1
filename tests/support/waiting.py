"""Tests wait for conditions, never for fixed times."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
PATIENCE = float(os.environ.get("HANDOFF_TEST_PATIENCE", 60))  # lower it to see failures sooner


def wait_until(
    condition: Callable[[], T | None], what: str | Callable[[], str] = "", timeout: float = PATIENCE
) -> T:
    """Return the condition's first true value. `what` may be a function, to describe the final state."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := condition()):
        if time.monotonic() > deadline:
            raise AssertionError(f"Waited {timeout:g} s in vain for {what() if callable(what) else what}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.15)
    return value
