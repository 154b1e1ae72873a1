"""What an entry says, and how much of it a new session is told."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.journal.markdown import journal_markdown
from handoff_review.journal.model.entry import Fields, JournalEntry, cleaned
from handoff_review.journal.model.facts import by_rules, gather
from handoff_review.journal.model.notes import LABEL, notes_within
from handoff_review.journal.model.summary import prompt_for, read_summary
from handoff_review.sessions.model.session import LogKind, LogLine
from handoff_review.text.model_reply import BadReport
from tests.support.secrets import github_token

LOG = [
    LogLine(1, LogKind.PROMPT, "Retry failed uploads"),
    LogLine(2, LogKind.COMMAND, "pytest -q", False),
    LogLine(3, LogKind.COMMAND, "ls", True),
    LogLine(4, LogKind.COMMAND, "pytest -q", True),
    LogLine(5, LogKind.COMMAND, "ruff check", False),
    LogLine(6, LogKind.REPLY, "Added three tries. Next: add a backoff."),
]


def entry(title: str, text: str = "did it") -> JournalEntry:
    return JournalEntry(title, "/project", 0, "s", "claude", made=cleaned(Fields(title, text, text, text)))


def test_an_entry_is_made_from_the_facts():
    facts = replace(gather("", LOG, ["upload.py"], last_change=5.5), findings=("No limit (upload.py)",))
    assert by_rules(facts) == Fields(
        "Retry failed uploads",
        "Changed upload.py. Last reply: Added three tries.",
        "`pytest -q` passed. `ruff check` failed. Files changed after that.",
        "Open findings: No limit (upload.py). Get `ruff check` to pass. Next: add a backoff.",
    )


@pytest.mark.parametrize(
    "line", [LogLine(2, LogKind.REPLY, "All tests pass!"), LogLine(2, LogKind.COMMAND, "pytest")]
)
def test_a_claim_or_an_unseen_exit_status_is_no_result(line):
    assert by_rules(gather("", [LOG[0], line], [])).result == "undetermined"


@pytest.mark.parametrize(
    ("command", "succeeded", "result"),
    [
        ("cd /long/path && pytest -k 'a|b' 2>&1", False, "`pytest -k 'a|b'` failed."),
        ("make lint && make test && git push", True, "`make lint` passed. `make test` passed."),
        ("make test && git push", False, "undetermined"),
        ("pytest | tail -20", True, "undetermined"),
        ("npm test || true", True, "undetermined"),
        ("cargo test\necho done", True, "undetermined"),
        ("ls tests && git commit -m 'Add a test'", True, "undetermined"),
    ],
)
def test_a_check_is_given_only_the_exit_status_that_is_its_own(command, succeeded, result):
    assert (
        by_rules(gather("", [LOG[0], LogLine(2, LogKind.COMMAND, command, succeeded)], [])).result == result
    )


def test_a_reply_in_markdown_becomes_plain_statements():
    reply = (
        "## Summary\n\nI added **retries**:\n- three tries\n\n```py\nx = 1\n```\n| a | b |\n---\n"
        "**Next steps**\n1. Add a metric\n2. Tune limits\n\n## Notes\nIt is quick. Shall I push?"
    )
    made = by_rules(gather("", [LOG[0], LogLine(2, LogKind.REPLY, reply)], []))
    assert made.done == "Last reply: I added retries: three tries. It is quick."
    assert made.next == "Add a metric. Tune limits. Shall I push?"


def test_a_secret_is_removed_before_any_cut():
    token = github_token()
    log = [
        LogLine(1, LogKind.PROMPT, "x" * 85 + f" {token}"),
        LogLine(2, LogKind.COMMAND, f"make test TOKEN={token}", True),
        LogLine(3, LogKind.COMMAND, "echo hunter2 > .env && make test", True),
        LogLine(4, LogKind.REPLY, "y" * 285 + f" {token}"),
    ]
    facts = gather(f"Use {token}", log, [])
    for text in (repr(by_rules(facts)), prompt_for(facts)):
        assert token[:10] not in text
        assert "hunter2" not in text


def test_appended_words_stand_before_what_the_rules_wrote():
    appended = Fields(done="One", next="Old").followed_by(Fields(done="Two", result="Works", next="New"))
    both = JournalEntry(
        "1", "/project", 0, made=Fields("Title", "Changed a.py.", "undetermined"), appended=appended
    )
    assert both.fields == Fields("Title", "One. Two. Changed a.py.", "Works", "New")


@settings(max_examples=40, deadline=None)
@given(st.lists(st.text("ab `\n", max_size=900), min_size=1, max_size=4), st.integers(0, 2500))
def test_notes_keep_to_their_budget_and_inside_their_fence(texts, budget):
    told = notes_within([entry(f"Entry {n}", text) for n, text in enumerate(texts)], budget)
    assert len(told) <= budget
    assert told or budget < 400
    if told:
        label, fence, first, *rest = told.split("\n")
        assert (label, rest[-1], first[:9]) == (LABEL, fence, "- Entry 0")
        assert fence not in "\n".join(rest[:-1])


def test_long_entries_share_the_default_budget():
    told = notes_within([entry(f"Entry {n}", "word " * 500) for n in range(3)], 1200)
    assert told.count("Next: word") == 3
    assert len(told) > 1150


@pytest.mark.parametrize(
    "reply", ["", "Sure!", '{"title": "T"}', '{"title": "T", "done": ["a"]}', '{"title": "T", "do']
)
def test_a_reply_that_is_no_entry_is_not_taken_for_one(reply):
    with pytest.raises(BadReport):
        read_summary(reply)


def test_an_entry_stays_text_in_markdown():
    text = journal_markdown("/project", [entry("<img src=x>", "[run](command:evil) ![](http://a/b)\n# Head")])
    assert "\\<img" in text
    assert "\\[run\\](command:evil) \\!\\[\\](http\\://a/b) \\# Head" in text
