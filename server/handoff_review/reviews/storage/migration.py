"""Converting what store format 1 holds of reviews. Each review is converted whole, or not at all."""

import json
import logging
import os
import re
import sqlite3
from contextlib import suppress
from dataclasses import replace
from typing import Any

from pydantic import TypeAdapter

from handoff_review.changes.model.versions import ABSENT, EXECUTABLE, REGULAR
from handoff_review.reviews.model.drafts import quote_at
from handoff_review.reviews.model.excerpts import without_secrets_of
from handoff_review.reviews.model.repeats import Point
from handoff_review.reviews.model.review import CHECKS, PERSON, Anchor, Review
from handoff_review.reviews.storage.coverage import CoverageStore
from handoff_review.reviews.storage.index import ReviewIndex
from handoff_review.reviews.storage.rejections import RejectionStore
from handoff_review.reviews.texts import Texts
from handoff_review.runtime.log import log_trace
from handoff_review.workspace.files.digests import disk_digest
from handoff_review.workspace.git.roots import main_worktree

log = logging.getLogger(__name__)

_Json = dict[str, Any]
_MODE = re.compile(r"^(new file|deleted file|old|new) mode (\d+)$", re.MULTILINE)


def migrate(database: sqlite3.Connection) -> None:
    """Indexes each review that the index lacks, which is every one after the store's upgrade.

    One that can't be converted stays as it is, covers nothing, and is tried again at the next start.
    """
    query = "SELECT id FROM reviews WHERE id NOT IN (SELECT id FROM review_index) ORDER BY rowid"
    if keys := [key for (key,) in database.execute(query)]:
        codec = TypeAdapter(Review)
        for key in keys:
            try:
                with database:
                    _migrate_review(database, codec, key)
            except sqlite3.Error:
                raise  # The whole store is in trouble, and may have to be salvaged.
            except Exception as error:
                log.error("Review %s couldn't be converted", key)
                log_trace(error)
    _migrate_corrections(database)


def _migrate_review(database: sqlite3.Connection, codec: TypeAdapter[Review], key: str) -> None:
    stored = json.loads(database.execute("SELECT body FROM reviews WHERE id = ?", (key,)).fetchone()[0])
    review = codec.validate_json(
        json.dumps(_review(stored, Texts(database)) if "seats" in stored else stored)
    )
    database.execute("UPDATE reviews SET body = ? WHERE id = ?", (codec.dump_json(review).decode(), key))
    ReviewIndex(database).put(review)
    CoverageStore(database).add(review, review.reported_snapshots)
    rejections = RejectionStore(database)
    points = {f"{key}.{each.id}": Point.of(each) for each in review.findings}
    for rejection in rejections.with_ids(points):
        rejections.put(replace(rejection, point=points[rejection.id]))


def _review(old: _Json, texts: Texts) -> _Json:
    origins: dict[str, _Json] = {}
    rounds = [
        each | {"snapshot": each["packet"] and _snapshot(each["packet"], old["workspace"], origins, texts)}
        for each in old["rounds"]
    ]
    selection = {
        key: old[key] for key in ("base", "base_commit", "since", "skip_merged", "include", "exclude")
    }
    selection["skip_reviewed"] = old["skip_merged"] and not old["base"]  # no --since and no --base
    if old["recipient"] not in (None, old["session"]):
        selection["heirs"] = [(old["recipient"], old["created"])]
    return old | {
        "repository": main_worktree(old["workspace"]),
        "reviewers": old["seats"],
        "rounds": rounds,
        "selection": selection,
        "findings": [_finding(each, texts) for each in old["findings"]],
    }


def _snapshot(packet: _Json, workspace: str, origins: dict[str, _Json], texts: Texts) -> _Json:
    """`origins` has, by path, each file as it was before the review's first round that held it."""
    patches = re.split(r"^(?=diff --git )", texts.get(packet["diff"]), flags=re.MULTILINE)[1:]
    files = []
    for file, patch in zip(packet["files"], [*patches, *[""] * len(packet["files"])], strict=False):
        # Modes were stored only in the patch, and only where they changed.
        modes = {kind: int(mode, 8) for kind, mode in _MODE.findall(patch.partition("\n@@")[0])}
        usual = EXECUTABLE if os.access(os.path.join(workspace, file["path"]), os.X_OK) else REGULAR
        old_mode = modes.get("old", modes.get("deleted file", usual)) if file["before"] else ABSENT
        new_mode = modes.get("new", modes.get("new file", usual)) if file["after"] else ABSENT
        old_path = file["old_path"] or file["path"]
        origin = origins.pop(old_path, None) or {"path": old_path, "mode": old_mode, "digest": file["before"]}
        origins[file["path"]] = origin
        files.append(file | {"mode": new_mode, "origin": origin})
    left_out = [_left_out(each, workspace, packet["taken_at"]) for each in packet["left_out"]]
    return packet | {"files": files, "left_out": left_out}


def _left_out(old: _Json, workspace: str, briefed_at: float) -> _Json:
    """No digest was stored. Today's is the same if the file hasn't been touched since the brief."""
    with suppress(OSError, ValueError):
        if old.get("unseen_work") and os.lstat(os.path.join(workspace, old["path"])).st_ctime < briefed_at:
            return old | {"digest": disk_digest(workspace, old["path"])}
    return old


def _finding(old: _Json, texts: Texts) -> _Json:
    """The note joins the thread. Its texts are masked again: they could hold a line of a private key."""
    note = {
        "by": PERSON,
        "text": old["note"],
        "at": None,
        "kind": "reason" if old["verdict"] == "reject" else "note",
    }
    anchor = old["anchor"] and Anchor(**old["anchor"])
    text = texts.get(anchor.version) if anchor else ""
    remarks = [*([note] if old["note"] else []), *old["remarks"]]
    return old | {
        "title": without_secrets_of(text, old["title"]),
        "detail": without_secrets_of(text, old["detail"]),
        "remarks": [each | {"text": without_secrets_of(text, each["text"])} for each in remarks],
        "quote": quote_at(text, anchor) if anchor else "",
        "sticky": old["reviewer"] == CHECKS and not old["path"] and bool(old["detail"]),
    }


def _migrate_corrections(database: sqlite3.Connection) -> None:
    """Each was a session's, and is now the repository's too."""
    query = """
        SELECT corrections.id, json_extract(sessions.body, '$.workspace')
        FROM corrections LEFT JOIN sessions USING (id)
        WHERE json_extract(corrections.body, '$.repository') IS NULL
    """
    with database:
        for key, workspace in database.execute(query).fetchall():
            update = "UPDATE corrections SET body = json_set(body, '$.repository', ?) WHERE id = ?"
            database.execute(update, (main_worktree(workspace) if workspace else "", key))
