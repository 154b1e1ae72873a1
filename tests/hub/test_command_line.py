import pytest

from handoff_review.app.command_line import parser_for, read_words
from handoff_review.app.dispatch import read_arguments
from handoff_review.app.jobs import COMMANDS
from handoff_review.app.slash import read_typed
from handoff_review.cli.naming import find_command
from handoff_review.core.refusal import Refusal


@pytest.mark.parametrize("name", COMMANDS)
def test_every_row_makes_a_help_page(name):
    assert COMMANDS[name].title in " ".join(parser_for(COMMANDS[name]).format_help().split())


@pytest.mark.parametrize(
    ("line", "name", "given"),
    [
        ("review the --now loop", "review", {"focus": ["the", "loop"], "now": True}),
        ("review --json -- --now", "review", {"focus": ["--now"]}),
        ("--review R2 accept F1 --note x F2", "accept", {"review": "R2", "ids": ["F1", "F2"], "note": "x"}),
        ("rejections --json", "rejections.list", {}),
    ],
)
def test_words_become_arguments(line, name, given):
    command, rest = find_command(line.split())
    assert (command.name, read_words(command, rest)) == (name, given)


@pytest.mark.parametrize(
    ("line", "hint"),
    [("reveiw", "handoff review"), ("accept", "accept --help"), ("show --round two", "show --help")],
)
def test_a_slip_is_refused_with_the_next_step(line, hint):
    def read():
        command, rest = find_command(line.split())
        read_arguments(command, read_words(command, rest))

    with pytest.raises(Refusal) as refused:
        read()
    assert hint in refused.value.next_step


@pytest.mark.parametrize(
    ("typed", "name", "given"),
    [
        ("", "review", {}),
        (" don't miss --force's path", "review", {"focus": ["don't", "miss", "--force's", "path"]}),
        ("-- status codes", "review", {"focus": ["status", "codes"]}),
        ("stop conditions", "review", {"focus": ["stop", "conditions"]}),
        ("--reviewer codex locks", "review", {"reviewer": ["codex"], "focus": ["locks"]}),
        ("stop", "stop", {}),
        ("feedback keep it\nsmall", "feedback", {"note": "keep it\nsmall"}),
        ("feedback --resend --note do it", "feedback", {"resend": True, "note": "do it"}),
        ("revision --force", "revision", {"force": True}),
    ],
)
def test_a_slash_command_is_prose(typed, name, given):
    command, read = read_typed(typed)
    assert (command.name, read) == (name, given)


def test_an_editor_may_spell_options_its_own_way():
    asked = read_arguments(COMMANDS["review"], {"dry-run": True, "failOn": "nit", "focus": "x", "base": None})
    assert (asked.dry_run, asked.fail_on, asked.focus) == (True, "nit", ["x"])
    assert read_arguments(COMMANDS["accept"], {"id": "F1"}).ids == ["F1"]


def test_help_and_version_need_no_hub(world):
    assert "Send feedback" in world.run("handoff", "--help").stdout
    assert "--fail-on" in world.run("handoff", "review", "--help").stdout
    assert world.run("handoff", "--version").stdout.startswith("handoff 0.")
    assert not world.handoff("hub", "status")["running"]
    alone = world.run("handoff", "items", "--help").stdout
    world.handoff("sessions")
    assert world.run("handoff", "items", "--help").stdout == alone


def test_settings_change_without_a_restart_and_a_bad_file_is_named(world):
    assert world.handoff("config", "set", "review.max_rounds", "7")["settings"]["review"]["max_rounds"] == 7
    world.handoff("config", "set", "review.start_on", "turn")
    assert (world.handoff_home / "config.toml").read_text() == '[review]\nmax_rounds = 7\nstart_on = "turn"\n'
    (world.handoff_home / "config.toml").write_text("[review]\nmax_rounds = -1\n")
    assert "config.toml: line 2, `review.max_rounds`" in world.refusal("config")["message"]
