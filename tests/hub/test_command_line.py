import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from handoff_review.cli import help_pages
from handoff_review.cli.command_line import split_command_line
from handoff_review.cli.syntaxes import LOCAL, SERVERS
from handoff_review.commands.dispatch import read_arguments
from handoff_review.commands.parser import read_slash_command, read_words, syntax_of
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.lsp.commands.table import read_typed
from handoff_review.refusal import Refusal
from handoff_review.views.terminal.paint import Painter


def read(words):
    command, rest = split_command_line(words)
    return command.name, read_words(command, rest)


@pytest.mark.parametrize("name", ["", "items", "setup", "hub", "hook", *LISTED])
def test_every_help_page_fits_a_narrow_terminal(name):
    page = help_pages.page(Painter(colour=False, width=50), name.split(".") if name else [])
    assert max(map(cell_len, page)) <= 50
    assert f"handoff {name.replace('.', ' ')}" in " ".join(page)


@pytest.mark.parametrize(
    "syntax", [*LOCAL, *SERVERS, *map(syntax_of, LISTED.values())], ids=lambda each: each.name
)
def test_help_describes_a_command_and_gives_an_example_that_parses(syntax):
    page = help_pages.page(Painter(colour=False, width=None), syntax.name.split())
    assert page[1] == syntax.description
    assert page[-1] == f"  handoff {syntax.example}"
    name, *words = shlex.split(syntax.example)
    if syntax in (*LOCAL, *SERVERS):
        given = syntax.read(words)
        for each in syntax.positionals:
            values = given[each.name] if each.many else [given[each.name]]
            assert not each.choices or set(values) <= set(each.choices)
    else:
        name, given = read([name, *words])
        read_arguments(LISTED[name], given)
    assert name.replace(".", " ") == syntax.name


def test_the_overview_has_one_line_for_each_command_at_80_columns():
    page = help_pages.page(Painter(colour=False, width=80), [])
    for syntax in (*LOCAL, *SERVERS, *(syntax_of(each) for name, each in LISTED.items() if "." not in name)):
        assert f"  {syntax.name:<10}  {syntax.summary}" in page


@pytest.mark.parametrize(
    ("line", "name", "arguments"),
    [
        ("review the --now loop", "review", {"focus": ["the", "loop"], "now": True}),
        ("review --json -- --now", "review", {"focus": ["--now"]}),
        ("--review R2 accept F1 --note x F2", "accept", {"review": "R2", "ids": ["F1", "F2"], "note": "x"}),
        ("rejections --json", "rejections.list", {}),
        ("records --decision deny,error", "records.list", {"decision": ["deny,error"]}),
        ("items submit B1 -", "items.submit", {"batch": "B1", "file": "-"}),
        ("config set review.max_rounds -1", "config.set", {"key": "review.max_rounds", "value": -1}),
        ("accept F1 --note=--force", "accept", {"ids": ["F1"], "note": "--force"}),
    ],
)
def test_words_become_arguments(line, name, arguments):
    assert read(line.split()) == (name, arguments)


@pytest.mark.parametrize(
    ("line", "cause", "next_step"),
    [
        ("reveiw", "no command `reveiw`", "`handoff review`?"),
        ("version", "no command `version`", "`handoff --version`?"),
        ("journal foo", "no command `journal foo`", "`handoff journal --help`"),
        ("items lst", "no command `items lst`", "`handoff items list`?"),
        ("--json setup", "Options go after `setup`", "`handoff setup`"),
        ("review --bsae HEAD", "no option --bsae", "--base?"),
        ("review --base", "--base needs a value", "--base=VALUE"),
        ("review --new=1", "--new takes no value", "[--new]"),
        ("review --fail-on high", '"high" won\'t do for `--fail-on`', "blocker, major, minor, nit"),
        ("status R1", 'no use for "R1"', "[--review ID]"),
        ("defer", "needs `ID…`", "handoff defer ID…"),
        ("edit F1", "needs `--title T`", "handoff edit ID"),
        ("comment a.py text", '"a.py" won\'t do for `PATH:LINE`', "PATH:LINE TEXT…"),
        ("show --round two", '"two" won\'t do for `--round N`', "a whole number"),
        ("journal backfill --per 0", '"0" won\'t do for `--per N`', "1 or more"),
    ],
)
def test_a_slip_is_refused_with_its_cause_and_the_next_step(line, cause, next_step):
    with pytest.raises(Refusal) as refused:
        read(line.split())
    assert cause in refused.value.message
    assert next_step in refused.value.next_step


WORDS = st.sampled_from(["--", "--json", "--note", "--new", "--round", "--all="]) | st.text(
    "-= a1\n", max_size=4
)


@given(st.sampled_from(sorted(LISTED)), st.lists(WORDS, max_size=5))
def test_any_words_are_read_or_refused_and_never_exit_the_hub(name, words):
    try:
        arguments = read_words(LISTED[name], words)
    except Refusal as refusal:
        arguments = refusal.code
    assert arguments == "INVALID" or read_arguments(LISTED[name], arguments)


@pytest.mark.parametrize(
    ("typed", "name", "arguments"),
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
def test_a_slash_command_is_prose(typed, name, arguments):
    command, found = read_slash_command(typed)
    assert (command.name, found) == (name, arguments)


@pytest.mark.parametrize(
    ("typed", "name", "arguments"),
    [
        ("", "editor.menu", {}),
        ("pin 4f2a", "editor.pin", {"session": "4f2a"}),
        ("items", "items.list", {}),
        ("reject it's public", "reject", {"note": "it's public"}),
        ("accept F1 R2.F3 with a test", "accept", {"ids": ["F1", "R2.F3"], "note": "with a test"}),
        ("edit F1 F2 is the cause", "edit", {"id": "F1", "title": "F2 is the cause"}),
        ("apply --dry-run", "apply", {"dry_run": True}),
        ("ask F1 why so", "ask", {"id": "F1", "text": "why so"}),
        ("ask --detach why", "ask", {"detach": True, "text": ["why"]}),
        ("comment Mine --severity nit", "comment", {"text": ["Mine"], "severity": "nit"}),
        ("comment a.py:3 Mine", "comment", {"place": "a.py:3", "text": ["Mine"]}),
        ("config set review.max_rounds 2", "config.set", {"key": "review.max_rounds", "value": 2}),
    ],
)
def test_an_editor_leaves_the_finding_or_line_to_the_cursor(typed, name, arguments):
    assert read_typed(typed.split()) == (name, arguments)


def test_an_editor_may_spell_options_its_own_way():
    asked = read_arguments(COMMANDS["review"], {"dry-run": True, "failOn": "nit", "focus": "x", "base": None})
    assert (asked.dry_run, asked.fail_on, asked.focus) == (True, "nit", ["x"])
    assert read_arguments(COMMANDS["accept"], {"id": "F1"}).ids == ["F1"]


def test_help_and_version_need_no_hub(world):
    assert "Send the open findings" in world.run("handoff", "--help").stdout
    assert "--fail-on" in world.run("handoff", "review", "--help").stdout
    assert world.run("handoff", "--version").stdout.startswith("handoff 0.")
    assert "--dry-run" in world.run("handoff", "help", "setup").stdout
    assert "status|stop" in world.run("handoff", "hub", "stop", "--help").stdout
    assert not world.handoff("hub", "status")["running"]
    alone = world.run("handoff", "--help").stdout
    world.handoff("sessions")
    assert world.run("handoff", "--help").stdout == alone


def test_a_piped_diff_applies_even_where_colour_is_forced(world):
    world.write("README.md", "# Changed\n")
    patch = world.run("handoff", "diff", "--base", "HEAD", env={"FORCE_COLOR": "1"}).stdout
    world.run("git", "apply", "-R", input=patch)
    assert world.read("README.md") == "# Project\n"


def test_settings_change_without_a_restart_and_a_bad_file_is_named(world):
    assert world.handoff("config", "set", "review.max_rounds", "7")["settings"]["review"]["max_rounds"] == 7
    world.handoff("config", "set", "review.start_on", "turn")
    assert (world.handoff_home / "config.toml").read_text() == '[review]\nmax_rounds = 7\nstart_on = "turn"\n'
    (world.handoff_home / "config.toml").write_text("[review]\nmax_rounds = -1\n")
    assert "config.toml: line 2, `review.max_rounds`" in world.refusal("config")["message"]
