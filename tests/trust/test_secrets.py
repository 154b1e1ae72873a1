"""A secret is in no output, no model's request and no byte that we keep, bar the stated exceptions."""

import fcntl
import json
import os

import pytest

from tests.support.hooked_session import Hooks
from tests.support.judgements import judged
from tests.trust.disk import exposed_in, kept_in
from tests.trust.outputs import Kind, Output
from tests.trust.planted import FILE_SECRET, Plants

pytestmark = pytest.mark.slow


def may_hold(output: Output) -> set[str]:
    """The exceptions in docs/security.md: source files as they are, and records shown to the person."""
    source, records = {"source"}, {"record-action", "record-reason"}
    if output.kind is Kind.KEPT:
        is_an_editors_copy = "/run/editors/" in output.source
        return source | records if is_an_editors_copy else source if ".db" in output.source else set()
    if output.kind is Kind.FILE or output.source.startswith(("LSP diff", "CLI 'diff")):
        return source
    return records if output.source.startswith(("CLI 'records", "LSP")) else set()


def test_no_secret_is_shown_sent_or_kept(tour):
    found = tour.story.plants.secrets_in
    assert {
        (each.source, field) for each in tour.outputs for field in found(each.text) - may_hold(each)
    } == set()


def test_the_search_would_find_one_in_a_compressed_file_version(tour):
    kept = [each for each in tour.of_kind(Kind.KEPT) if "source" in tour.story.plants.secrets_in(each.text)]
    assert {"store.db", "timeline.db"} <= {os.path.basename(each.source) for each in kept}


def test_secret_files_are_listed_by_name(tour):
    brief = tour.story.reviewer.requests[0].text.partition("## Left out")[2]
    assert "`.env`" in brief
    assert "in-secret-path" in brief


def test_events_that_wait_for_a_hub_are_private_and_hold_no_secret(world):
    plants, author = Plants(), Hooks(world, "author")
    # With the lock taken no hub starts, and with something in the spool a hook waits only briefly.
    spool = world.write(world.handoff_home / "run/spool/0", "").parent
    with open(world.handoff_home / "run/hub.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        author.send("UserPromptSubmit", prompt=plants.text("prompt"), session_title=plants.text("title"))
        author.begin_command(f"echo {FILE_SECRET} > .env")
        author.end_command(FILE_SECRET)
        written = {"file_path": "a.py", "content": FILE_SECRET}
        author.send("PreToolUse", tool_name="Write", tool_use_id="w", tool_input=written)
        record = judged(world, "judged", plants.text("record"), session="author")
        world.run("handoff", "hook", "claude", input=json.dumps(record))
        author.send("Stop", last_assistant_message=plants.text("reply"))

    waiting = "".join(text for _path, text in kept_in(spool))
    assert (plants.shown_in(waiting), plants.secrets_in(waiting)) == ({"prompt", "reply"}, set())
    assert exposed_in(spool) == {spool / "0"}
    assert "in-prompt" in world.handoff("review", "All", "--reviewer", "checks", "--dry-run")["brief"]
    assert not list(spool.iterdir())
