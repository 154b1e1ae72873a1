"""A small project, what an agent does to it, and what a reviewer finds."""

from tests.support.steps import Shell, Write, finding

GOAL = "Retry failed uploads"
BEFORE = '''\
import requests


def upload(url, path):
    """Send a file, and return the server's id for it."""
    with open(path, "rb") as file:
        response = requests.put(url, data=file)
    return response.json()["id"]
'''
AFTER = '''\
import time

import requests

from backoff import delay_for


def upload(url, path):
    """Send a file, and return the server's id for it."""
    attempt = 0
    with open(path, "rb") as file:
        while True:
            response = requests.put(url, data=file)
            if response.ok:
                return response.json()["id"]
            attempt += 1
            time.sleep(delay_for(attempt))
'''
BACKOFF = """\
BASE = 0.5


def delay_for(attempt):
    return BASE * 2**attempt
"""
WORK = (
    Write("backoff.py", BACKOFF),
    Shell(f"cat > upload.py <<'END'\n{AFTER}END"),
    Write(".env", "UPLOAD_URL=local\n"),
)

ENDLESS = finding(
    "The retries never stop",
    "upload.py",
    12,
    quote="while True:",
    detail="A 403 fails the same way every time, so `upload` hangs instead of raising.",
    suggestion="        while attempt < 5:",
)
EMPTY = finding(
    "A retry uploads an empty file",
    "upload.py",
    13,
    severity="blocker",
    quote="response = requests.put(url, data=file)",
    detail="The first attempt reads `file` to its end. Call `file.seek(0)` before each one.",
)
UNCAPPED = finding(
    "The delay has no upper bound",
    "backoff.py",
    5,
    severity="minor",
    quote="return BASE * 2**attempt",
    detail="The tenth attempt waits over eight minutes.",
)
UNIT = finding("Name the unit of BASE", "backoff.py", 1, severity="nit", quote="BASE = 0.5")
