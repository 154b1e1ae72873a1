"""What reviewers reply: reports in the wordings that models use, and replies that must never pass."""

import json
from collections.abc import Callable
from typing import NamedTuple

from hypothesis import strategies as st

from tests.reviews.properties.oracle import SEVERITIES, Json

# Alike on purpose: a word apart, one inside another, and the same words in another order.
TITLES = [
    "Missing type check for user_id in get_user",
    "Missing authorization check for user_id in get_user",
    "Missing type check for user_id in get_user and charge",
    "Missing type check for get_user in user_id",
]


class Claim(NamedTuple):
    """A finding, before it has its place."""

    title: str
    severity: int
    line: int | None  # picks one of the lines that the reviewer was given
    repeats: int | None  # picks an earlier finding, whose title it takes
    moves: bool  # a repeat goes to `line`, not to the earlier one's


picks = st.integers(0, 11)
claims = st.builds(
    Claim, st.sampled_from(TITLES), st.integers(0, 3), picks | st.none(), st.none() | picks, st.booleans()
)
statuses = st.dictionaries(picks, st.sampled_from(["fixed", "withdrawn", "open"]), max_size=3)


def _in_other_words(report: Json) -> str:
    keys = {"path": "file", "detail": "description", "severity": "priority"}
    severities = dict(zip(SEVERITIES, ["nitpick", "Medium", "high", "CRITICAL"], strict=True))
    issues = [
        {keys.get(key, key): severities.get(value, value) for key, value in each.items()}
        for each in report["findings"]
    ]
    verdict = {"approve": "Approved", "request_changes": "changes requested"}[report["outcome"]]
    earlier = {each["id"].lower(): each["status"] for each in report["earlier"]}
    return json.dumps(
        {"verdict": verdict, "summary": report["summary"], "issues": issues, "earlier": earlier}
    )


WORDINGS: dict[str, Callable[[Json], str]] = {
    "plain": json.dumps,
    "fenced": lambda report: f"Here is my report.\n\n```json\n{json.dumps(report, indent=1)}\n```\n",
    "wrapped": lambda report: json.dumps({"review": report}),
    "other words": _in_other_words,
}

APPROVAL = json.dumps({"outcome": "approve", "summary": "It is fine."})
_OBJECTION = json.dumps({"outcome": "request_changes", "findings": [{"severity": "major", "title": "Leak"}]})

UNREADABLE = {
    "prose": "Looks good to me. Approved!",
    "cut short": _OBJECTION[:-9],
    "approval, then one cut short": f"{APPROVAL}\n{_OBJECTION[:-9]}",
    "quoted approval": f"I would answer {APPROVAL} if the tests passed.",
    "two reports": f"{_OBJECTION}\n{APPROVAL}",
    "findings under an unknown key": json.dumps({"outcome": "approve", "flaws": [{"title": "Leak"}]}),
    "unknown severity": json.dumps({"outcome": "approve", "findings": [{"severity": "?", "title": "Leak"}]}),
    "changes, but none named": json.dumps({"outcome": "request_changes"}),
}
COULD_NOT_REVIEW = json.dumps({"outcome": "could_not_review", "summary": "The diff is missing."})
