"""What an entry says, and how much of it a new session is told."""

from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.journal.markdown import journal_markdown
from handoff_review.journal.model.entry import JournalEntry, by_importance
from handoff_review.journal.model.facts import ReviewFacts, by_rules, gather
from handoff_review.journal.model.fields import Fields, cleaned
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
    review = ReviewFacts("R1", findings=("No limit (upload.py)",))
    facts = replace(gather("", LOG, ["upload.py"], last_change=5.5), review=review)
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
    assert made.done == "Last reply: I added retries: three tries. It is quick. Shall I push?"
    assert made.next == "Add a metric. Tune limits."


WORK = """\
I added retries to `upload.py`, and the remaining callers use them.

## What changed

- **Retries:** three tries, with the same request id
- Fixed the remaining issues:
  - the socket is closed

```python
retry(send, times=3)  # TODO: not a next step
```

| case | tries |
|---|---|
| 503 | 3 |

{label}

- Backoff between tries
- In `worker.py`:
  - the queue has no limit

{after}Anything else?
"""


@pytest.mark.parametrize(
    "label",
    [
        *("## Not done", "### Follow-ups", "## ⚠️ Known issues", "## 3. Remaining work (optional)"),
        *(
            "**Known limitations**",
            "**Not done / follow-ups:**",
            "Follow-ups:",
            "What's left:",
            "Still to do:",
        ),
        *("That is all. A few things I didn't do:", "Here are the next steps:", "Follow-ups"),
        *("**后续工作：**", "## 後續工作", "## 未完成", "已知问题：", "**待办事项**：", "## 下一步建议"),
    ],
)
def test_what_a_reply_labels_as_left_is_next_and_nothing_else_is(label):
    reply = WORK.format(label=label, after="## Notes\n" if label.startswith("#") else "")
    facts = gather("", [LOG[0], LogLine(2, LogKind.REPLY, reply)], [])
    assert facts.left_to_do == "Backoff between tries. In `worker.py`: the queue has no limit."
    assert all(text in facts.reply for text in ("remaining callers", "socket is closed", "Anything else?"))
    assert "Backoff" not in facts.reply


@pytest.mark.parametrize(
    ("reply", "said", "left"),
    [
        ("Done.\n## Follow-ups\nNone.", "Done.", ""),
        ("Done.\n- **Known issues:** none", "Done.", ""),
        ("## Not done\n### API\n- paging\n## Tests\nThey pass", "Tests: They pass.", "API: paging."),
        ("## Won't fix\n- the typo", "Won't fix: the typo.", ""),
        ("- [x] retries\n- [ ] backoff", "retries.", "backoff."),
        ("改动如下：\n- 重试三次\n\n下一步：加上退避", "改动如下：重试三次。", "下一步：加上退避。"),
    ],
)
def test_a_statement_keeps_the_sense_that_its_heading_gave_it(reply, said, left):
    facts = gather("", [LOG[0], LogLine(2, LogKind.REPLY, reply)], [])
    assert (facts.reply, facts.left_to_do) == (said, left)


def conversation(*texts: str) -> list[LogLine]:
    return [LogLine(n + 1, (LogKind.PROMPT, LogKind.REPLY)[n % 2], text) for n, text in enumerate(texts)]


@pytest.mark.parametrize("thanks", ["thanks", "Great, thank you!", "好的，谢谢"])
@pytest.mark.parametrize(("files", "last_change"), [(["a.py"], 1.5), (["a.py"], None), ([], None)])
def test_thanks_change_nothing(thanks, files, last_change):
    work = ("Retry uploads", "It retries.\n\n## Next steps\n- Add a backoff")
    before = gather("", conversation(*work), files, last_change)
    assert gather("", conversation(*work, thanks, "You're welcome!"), files, last_change) == before
    assert before.left_to_do == "Add a backoff."


def test_next_steps_outlast_talk_but_not_further_work():
    log = conversation("Retry uploads", "It retries. Next: a backoff.", "thanks, and why three?", "Habit.")
    made = by_rules(gather("", log, ["a.py"], last_change=1.5))
    assert (made.done, made.next) == ("Changed a.py. Last reply: It retries.", "Next: a backoff.")
    made = by_rules(gather("", log, ["a.py"], last_change=3.5))
    assert (made.done, made.next) == ("Changed a.py. Last reply: Habit.", "")


def test_a_failure_that_stands_is_kept_among_many_passes():
    passes = [LogLine(3, LogKind.COMMAND, text, True) for text in ("mypy", "ruff check", "tsc", "eslint .")]
    assert by_rules(gather("", [*LOG[:2], *passes], [])).next == "Get `pytest -q` to pass."


def test_chatter_never_shortens_a_note():
    note = JournalEntry("1", "/project", 1, appended=Fields("Deploys", "Use the staging bucket. " * 38))
    chatter = [replace(entry(f"Question {n}", "word " * 50), updated=2 + n) for n in range(2)]
    assert note.appended.done in notes_within(by_importance([*chatter, note]), 1200)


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
