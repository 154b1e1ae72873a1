import pytest

from handoff_review.refusal import Code, Refusal
from handoff_review.views import inbox
from handoff_review.views.terminal.paint import Painter, short_ids

ROWS = [
    ["F1", "", "上传.py:2", "The retries never stop, whatever the server says"],
    ["F10", "", "a.py", "Rename"],
]


@pytest.mark.parametrize(
    ("width", "lines"),
    [
        (
            None,
            ["F1   上传.py:2  The retries never stop, whatever the server says", "F10  a.py       Rename"],
        ),
        (40, ["F1   上传.py:2  The retries never stop,…", "F10  a.py       Rename"]),
        (30, ["F1   上传.py:2", "    The retries never stop, w…", "F10  a.py       Rename"]),
    ],
)
def test_a_table_fits_the_terminal(width, lines):
    assert Painter(colour=False, width=width).table(ROWS) == lines


def test_a_refusal_breaks_between_words_and_obeys_no_escape_code():
    refusal = Refusal(
        Code.NOT_FOUND, "There is no \x1b[2J in this review.", "Run `handoff show` for its findings."
    )
    assert Painter(colour=False, width=32).refusal(refusal) == [
        "NOT_FOUND: There is no \\x1b[2J",
        "in this review.",
        "Run `handoff show` for its",
        "findings.",
    ]


@pytest.mark.parametrize(
    ("env", "width", "colour"),
    [
        ({}, 80, True),
        ({}, None, False),
        ({"NO_COLOR": "1"}, 80, False),
        ({"TERM": "dumb"}, 80, False),
        ({"FORCE_COLOR": "1"}, None, True),
    ],
)
def test_colour_follows_the_terminal_and_the_usual_variables(env, width, colour):
    assert ("\x1b[" in Painter.of(env, width)("text", "red")) == colour


def test_ids_are_shortened_only_while_they_stay_distinct():
    ids = ["0199aaaa-bbbb-1", "0199aaaa-bbbb-2", "0199aaaa-cccc-3"]
    assert list(short_ids(ids).values()) == [*ids[:2], "0199aaaa-cccc"]


def test_one_long_path_pushes_no_row_over_the_edge():
    rows = [["F1", "services/payments/src/main/上传/Uploader.py:2", "Retries"], ["F2", "", "Rename"]]
    assert Painter(colour=False, width=32).table(rows)[0] == "F1  services/…上传/Uploader.py:2"
    assert Painter(colour=True, width=32).table(rows, ["", "cyan", ""])[2] == "F2"


def test_a_second_column_is_cut_where_the_widest_gives_too_little():
    rows = [["R1", "changes requested", "feature/retry-failed-uploads", "Retry"]]
    assert len(Painter(colour=False, width=32).table(rows)[0]) == 32


def test_code_in_prose_is_not_wrapped_so_that_it_can_be_copied():
    command = "pytest tests/test_upload.py -k 'retry and not slow'"
    text = f"```sh\n{command}\n```\nThat fails on every second run."
    assert Painter(colour=False, width=24).prose(text) == [
        "```sh",
        command,
        "```",
        "That fails on every",
        "second run.",
    ]


def test_the_inbox_shows_each_state_and_tells_sessions_of_one_minute_apart():
    title = "把所有的配置文件迁移到新的格式并且更新文档和测试用例以及持续集成的设置"
    waiting = [
        inbox.Waiting(kind="unreviewed", id=key, workspace="/shop", title=title, state="not reviewed")
        for key in ("0199aaaa-bbbb-7000", "0199aaaa-cccc-7000")
    ]
    assert inbox.draw(Painter(colour=False, width=52), inbox.Inbox(waiting=waiting))[1:3] == [
        "  0199aaaa-bbbb  not reviewed  把所有的配置文件迁移…",
        "  0199aaaa-cccc  not reviewed  把所有的配置文件迁移…",
    ]


@pytest.mark.parametrize(("start", "end"), [("claude: ```sh", "```"), ("````md\n```sh", "```\n````")])
def test_code_may_follow_a_name_or_hold_a_fence(start, end):
    code = f"{start}\npytest tests/test_upload.py -k 'retry and not slow'\n{end}"
    lines = Painter(colour=False, width=24).prose(f"{code}\nThat fails on every second run.")
    assert lines == [*code.split("\n"), "That fails on every", "second run."]
