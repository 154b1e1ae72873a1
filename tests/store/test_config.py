import pytest

from handoff_review.refusal import Refusal
from handoff_review.store.config import ConfigFile

MINE = "# mine\n[journal]\nenabled = false # quiet\n\n[review]\nmax_rounds = 5\n"


@pytest.fixture
def config(tmp_path):
    return ConfigFile(tmp_path / "config.toml")


@pytest.mark.parametrize("saved", [MINE, "\ufeff" + MINE, MINE.replace("\n", "\r\n"), MINE.rstrip()])
def test_a_file_as_people_save_it_reads_the_same(config, saved):
    config.path.write_bytes(saved.encode())
    assert (config.current().review.max_rounds, config.current().journal.enabled) == (5, False)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            "[review]\n# max_round = 1\nmax_round = 2\n",
            "line 3, `review.max_round`: there is no such setting",
        ),
        ('[journal]\nenabled = true\n[review]\nread_only = "no"\n', "line 4, `review.read_only`"),
        ('[reviewers.a]\nagent = "x"\n[reviewers.b]\nmodel = "m"\n', "line 3, `reviewers.b`"),
        ("[review]\nmax_rounds = \n", "line 2"),
    ],
)
def test_a_fault_names_the_file_the_line_and_the_key(config, text, cause):
    config.path.write_text(text)
    with pytest.raises(Refusal) as refused:
        config.current()
    assert str(config.path) in refused.value.message
    assert cause in refused.value.message


def test_a_change_keeps_comments_order_and_a_link(config, tmp_path):
    (tmp_path / "dotfile").write_text(MINE)
    config.path.symlink_to("dotfile")
    config.set("review.max_rounds", 2)
    assert (tmp_path / "dotfile").read_text() == MINE.replace("5", "2")
    config.set("reviewers.second.agent", "codex")
    config.set("review.max_rounds", None)
    assert (config.current().review.max_rounds, config.current().reviewers["second"].agent) == (3, "codex")


@pytest.mark.parametrize(
    ("key", "value", "said"),
    [
        ("review.max_rounds", 0, "That won't do for review.max_rounds"),
        ("reviewers.new.model", "m", "give either `agent` or `acp`"),
        ("max_rounds", 4, "Did you mean review.max_rounds?"),
        ("review.max_round", None, "Did you mean review.max_rounds?"),
        ("reviewers.new.modle", "m", "Did you mean reviewers.new.model?"),
    ],
)
def test_a_bad_change_blames_the_change_and_leaves_the_file_alone(config, key, value, said):
    config.path.write_text(MINE)
    with pytest.raises(Refusal) as refused:
        config.set(key, value)
    assert said in f"{refused.value.message} {refused.value.next_step}"
    assert str(config.path) not in refused.value.message
    assert config.path.read_text() == MINE


def test_a_mistyped_key_can_be_removed_and_one_reviewer_needs_no_list(config):
    config.path.write_text("[review]\nmax_round = 2\n")
    config.set("review.max_round", None)
    assert config.set("review.reviewers", "codex").review.reviewers == ["codex"]


def test_a_reviewer_can_be_added_to_an_inline_table(config):
    config.path.write_text('reviewers = { first = { agent = "claude" } }\n')
    assert [*config.set("reviewers.second.agent", "codex").reviewers] == ["first", "second"]
