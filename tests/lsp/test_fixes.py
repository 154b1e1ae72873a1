"""A suggested fix that is asked for while its file is open."""

import pytest

from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding

TEXT = "tries = 1\n"


@pytest.fixture
async def editor(world, connect):
    world.write("a.py", TEXT)
    ScriptedReviewer(world).will(Report(finding("Retry", "a.py", 1, quote=TEXT, suggestion="tries = 3")))
    world.handoff("review", "--base", "HEAD")
    opened = await connect()
    opened.open("a.py")
    return opened


async def test_a_dry_run_shows_the_change_and_makes_none(world, editor):
    await editor.command("editor.run", words=["apply", "F1", "--dry-run"])
    shown = await editor.content((await editor.next("window/showDocument"))["uri"])
    assert shown == "a.py:1\n-tries = 1\n+tries = 3\n"
    assert editor.text("a.py") == world.read("a.py") == TEXT


async def test_a_closed_reviews_fix_is_refused_before_the_buffer_is_edited(world, editor):
    world.handoff("close")
    await editor.command("apply", id="R1.F1", interactive=True)
    await editor.told("Review R1 is closed")
    assert editor.text("a.py") == TEXT


async def test_a_word_that_apply_has_no_use_for_is_refused(world, editor):
    await editor.command("editor.run", words=["apply", "F1", "dry-run"])
    await editor.told('has no use for "dry-run"')
    assert editor.text("a.py") == TEXT
