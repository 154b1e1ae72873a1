"""What people type: slash commands, an editor's command line and the config file."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import strategies as st

from handoff_review.commands.parser import read_slash_command
from handoff_review.commands.table import COMMANDS
from handoff_review.lsp.commands.table import read_typed
from handoff_review.store.config import ConfigFile
from tests.fuzz.inputs import JSON, fuzz, or_refused, text_of, words

pytestmark = pytest.mark.slow

NAMES = sorted({word for name in COMMANDS for word in name.split(".")})
OPTIONS = [
    "--",
    "--note",
    "--reviewer",
    "--round",
    "--help",
    "-h",
    "--base=",
    "F1",
    "R1.F2",
    "a.py:1",
    "1",
    "[1",
]
TYPED = st.builds(lambda name, rest: [name, *rest], st.sampled_from(NAMES), words(*OPTIONS, "set", "submit"))


@fuzz(TYPED | words(*OPTIONS))
def test_a_slash_command_is_read_or_refused(typed):
    with or_refused():
        command, given = read_slash_command(" ".join(typed))
        assert given.keys() <= command.arguments.model_fields.keys()


@fuzz(TYPED | words(*OPTIONS).map(["config", "set", "review.max_rounds"].__add__))
def test_an_editors_command_line_is_read_or_refused(typed):
    with or_refused():
        name, _given = read_typed(typed)
        assert name in COMMANDS or name.startswith("editor.")


KEYS = ["review", "reviewers", "journal", "max_rounds", "enabled", "agent", "acp", "mine", "."]
TOML = text_of(*KEYS, "[review]\n", "[reviewers.mine]\n", "[[", "]", " = ", "1", '"a"', "[]", "{}", "\n")


TABLES = st.sampled_from(["", "review = {}", "[review]\nmax_rounds = 1", "reviewers.mine.agent = 'codex'"])
SETTING = st.sampled_from(
    ["review.max_rounds", "review.reviewers", "reviewers.mine.acp", "journal.summarizer"]
)


@fuzz(TABLES | TOML, SETTING | st.lists(st.sampled_from([*KEYS, ""]), max_size=3).map(".".join), JSON)
def test_a_config_file_is_refused_or_stays_readable_through_any_change(text, key, value):
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "config.toml")
        file.write_bytes(text.encode(errors="surrogatepass"))
        with or_refused():
            ConfigFile(file).current()
        changed = None
        with or_refused():
            changed = ConfigFile(file).set(key, value)
        assert changed is None or ConfigFile(file).current() == changed
