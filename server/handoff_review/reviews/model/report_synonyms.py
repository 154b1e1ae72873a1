"""Rewriting a report, as a model worded it, into the keys and values that we asked for.

What has no single reading is passed on as it is, to fail validation. Text is never dropped.
"""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from handoff_review.text.model_reply import BadReport


def _table(**synonyms: str) -> dict[str, str]:
    """From each plain word to the name that it stands for. A name comes before its synonyms."""
    return {_plain(word): name for name, words in synonyms.items() for word in (name, *words.split())}


def _plain(word: object) -> str:
    return re.sub(r"[\W_]", "", word).lower() if isinstance(word, str) else ""


_OUTCOMES = _table(
    approve="approved approval approve_with_nits approved_with_nits approve_with_comments",
    request_changes="changes_requested requested_changes request_change changes_required needs_changes "
    "needs_work reject rejected",
    could_not_review="cannot_review can't_review couldn't_review unable_to_review",
)
_SEVERITIES = _table(
    blocker="blockers blocking critical fatal P0",
    major="high error errors important serious severe P1",
    minor="medium moderate low warning warnings P2",
    nit="nits nitpick nitpicks trivial cosmetic style info suggestion P3",
)
_STATUSES = _table(
    fixed="resolved addressed done",
    open="still_open unresolved unfixed not_fixed not_resolved not_addressed partially_fixed partly_fixed",
    withdrawn="withdraw retracted false_positive",
)
_REPORT_KEYS = _table(
    outcome="verdict decision recommendation status result",
    summary="overview reason reasoning rationale explanation note notes comments message "
    "files_reviewed reviewed_files tests_run commands_run strengths",
    findings="finding new_findings issues problems bugs defects concerns review_comments results suggestions",
    earlier="earlier_findings previous previous_findings prior_findings",
)
_WRAPPERS = {"report", "review", "result", "output", "response", "data"}
_FINDING_KEYS = _table(
    severity="priority level",
    title="headline summary issue problem",
    detail="details description message body comment explanation text",
    path="file file_path filename location",
    line="start_line line_start line_number lines line_range range start",
    end_line="line_end last_line end",
    quote="snippet code_snippet",
    # Not `fix` or `suggested_fix`: those are often advice in words, and go into the detail.
    suggestion="replacement suggested_code",
    proof="repro reproduction",
)
_PROOF_KEYS = _table(command="cmd run", expect="expected expected_output expects", files="file")
_PROOF_FILE_KEYS = _table(path="file name filename", text="content contents code")
_EARLIER_KEYS = _table(id="finding finding_id", status="state resolution", note="notes reason comment")
_ABSENT: tuple[object, ...] = (None, "", [], {})


def is_report_like(found: dict[str, Any]) -> bool:
    """Whether an object is meant as a report or part of one, and not just quoted from the code."""
    keys = {_plain(key) for key, _ in _entries(found)}
    return not keys.isdisjoint(("outcome", "verdict", "findings", "issues", "severity"))


def standard_report(given: dict[str, Any]) -> dict[str, Any]:
    outcomes, summary, findings, earlier = [], [], [], []
    for key, value in _entries(given):
        word, name = _plain(key), _REPORT_KEYS.get(_plain(key))
        if value in _ABSENT:
            continue
        if name == "outcome" and (word not in ("status", "result") or _plain(value) in _OUTCOMES):
            outcomes.append(_OUTCOMES.get(_plain(value), value))
        elif name == "findings" or (word in ("comments", "notes", *_SEVERITIES) and _is_nested(value)):
            findings += _findings(value, _SEVERITIES.get(word))
        elif name == "earlier":
            earlier += _earlier(value)
        elif name == "summary":
            summary.append(_text(value) if word == "summary" else f"{key}: {_text(value)}")
        elif _is_nested(value) or len(str(value).split()) > 1 or not str(value).isascii():
            raise BadReport(f"its key {key[:50]!r} is unknown, and findings belong in `findings`")
    if any(outcome != outcomes[0] for outcome in outcomes):
        raise BadReport("it gives more than one outcome")
    report = {"summary": "\n".join(summary), "findings": findings, "earlier": earlier}
    return report | ({"outcome": outcomes[0]} if outcomes else {})


def _entries(given: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    for key, value in given.items():
        if _plain(key) in _WRAPPERS and isinstance(value, dict):
            yield from value.items()
        else:
            yield key, value


def _is_nested(value: object) -> bool:
    return isinstance(value, list | dict)


def _text(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        return "\n".join(value)
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _findings(value: object, severity: str | None) -> list[object]:
    """From a list, that list as JSON text, one finding, or lists by severity."""
    if isinstance(value, str):
        with suppress(ValueError):
            value = json.loads(value)
    if isinstance(value, dict) and all(_plain(key) in _SEVERITIES for key in value):
        return [each for key, group in value.items() for each in _findings(group, _SEVERITIES[_plain(key)])]
    listed = value if isinstance(value, list) else [value]
    return [_finding(each, severity) if isinstance(each, dict) else each for each in listed]


def _finding(given: dict[str, Any], severity: str | None) -> dict[str, Any]:
    if isinstance(place := given.get("location"), dict) and given.keys().isdisjoint(place):
        given = given | place | {"location": None}
    found, rest = _renamed(given, _FINDING_KEYS)
    if severity := found.get("severity", severity):
        found["severity"] = _SEVERITIES.get(_plain(severity), severity)
    for name in ("end_line", "line"):
        if name in found:
            written = _text(found.pop(name))
            numbers = [int(number) for number in re.findall(r"(?:^-)?\d{1,9}", written.removesuffix(".0"))]
            found |= {name: numbers[0]} if numbers else {}
            if name == "line" and len(numbers) == 2 and _RANGE.fullmatch(written):
                found.setdefault("end_line", numbers[1])
            elif len(numbers) != 1:
                rest.append(f"{name}: {written}")
    for name in ("quote", "suggestion"):
        if isinstance(found.get(name), list):
            found[name] = _text(found[name])
    if "proof" in found:
        found["proof"], unread = _proof(found["proof"])
        rest += unread
    detail = _text(found.get("detail", ""))
    if "title" not in found and detail.strip():
        found["title"], _, detail = detail.strip().partition("\n")
    return found | {"detail": "\n\n".join(filter(None, [detail, *rest]))}


def _proof(given: object) -> tuple[dict[str, Any] | None, list[str]]:
    """The proof, and the text that isn't part of it. One that we can't read costs no finding and no turn."""
    value = given
    if isinstance(given, str):
        with suppress(ValueError):
            value = json.loads(given)
    found, rest = _renamed(value, _PROOF_KEYS) if isinstance(value, dict) else ({}, [_text(given)])
    if not found and not rest:
        return None, []
    files = found.get("files", {})
    if isinstance(files, list):
        listed = [_renamed(each, _PROOF_FILE_KEYS)[0] if isinstance(each, dict) else {} for each in files]
        pairs = [(each.get("path"), each.get("text", "")) for each in listed]
    else:
        pairs = list(files.items()) if isinstance(files, dict) else [(None, None)]
    texts = [found.get("command"), found.get("expect", ""), *(text for pair in pairs for text in pair)]
    if not all(isinstance(text, str) for text in texts) or len(dict(pairs)) < len(pairs):
        return None, [f"proof: {_text(given)}"]
    return found | {"files": dict(pairs)}, rest


# "3-5", "L3..L5", [3, 5] or {"start": 3, "end": 5}, but not "3, 5", which names two places, or "3:5".
_RANGE = re.compile(r"(?s)\D*\d+\s*(?:[-–—~\n]|\.\.|to)\D*\d+\D*|\[.*\]|\{.*start.*end.*\}")


def _earlier(value: object) -> list[object]:
    """From a list, one entry, or entries by id."""
    if isinstance(value, dict) and "status" not in value:
        value = [
            {"id": key} | (each if isinstance(each, dict) else {"status": each})
            for key, each in value.items()
        ]
    listed = value if isinstance(value, list) else [value]
    return [_earlier_entry(each) if isinstance(each, dict) else each for each in listed]


def _earlier_entry(given: dict[str, Any]) -> dict[str, Any]:
    found, rest = _renamed(given, _EARLIER_KEYS)
    if str(found.get("id")).isdigit():
        found["id"] = f"F{found['id']}"
    if status := _STATUSES.get(_plain(found.get("status"))):
        found["status"] = status
    return found | {"note": "\n".join(filter(None, [_text(found.get("note", "")), *rest]))}


def _renamed(given: dict[str, Any], names: dict[str, str]) -> tuple[dict[str, Any], list[str]]:
    """The values by our names, and the text under every other key. Of two synonyms the closer one wins."""
    rank = {word: number for number, word in enumerate(names)}
    found: dict[str, Any] = {}
    rest = []
    for key, value in sorted(given.items(), key=lambda entry: rank.get(_plain(entry[0]), len(rank))):
        name = names.get(_plain(key))
        if value in _ABSENT:  # strict structured output gives null for each field that a model skips
            continue
        if name and name not in found:
            found[name] = value
        elif isinstance(value, str | list | dict):
            rest.append(f"{key}: {_text(value)}")
    return found, rest
