import pytest

from handoff_review.refusal import Refusal
from handoff_review.settings import Settings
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
        ('[journal]\nenabled = true\n[review]\nread_only = "never"\n', "line 4, `review.read_only`"),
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


def test_a_value_with_one_reading_is_read_as_meant(config):
    config.path.write_text(
        '[review]\nmax_rounds = "5"\nstart_on = "Turn"\nauto_summarize = "True"\ntimeout_seconds = 60.0\n'
        'reviewers = "Claude:Opus, second"\n[reviewers.Second]\nagent = "Codex"\n'
    )
    settings = config.current()
    review = settings.review
    assert (review.max_rounds, review.start_on, review.auto_summarize) == (5, "turn", True)
    assert (review.timeout_seconds, settings.reviewers["Second"].agent) == (60, "codex")
    assert settings.chosen_reviewers() == ["claude:Opus", "Second"]


@pytest.mark.parametrize(
    "line", ["max_rounds = true", "max_rounds = 2.5", 'max_rounds = "1,5"', "reviewers = 1"]
)
def test_a_value_that_needs_a_guess_is_refused(config, line):
    config.path.write_text(f"[review]\n{line}\n")
    assert config.fault().line == 2


def test_the_example_changes_nothing_and_works_uncommented_after_a_change(config):
    config.create_example()
    assert config.current() == Settings()
    config.set("journal.enabled", False)
    config.create_example()
    config.path.write_text(config.path.read_text().partition("\n")[2].replace("# ", ""))
    assert (config.current().journal.enabled, [*config.current().reviewers]) == (False, ["second"])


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
