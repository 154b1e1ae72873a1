"""The command reference comes from the command table. `scripts/reference` runs this file to rewrite it."""

import argparse
from pathlib import Path

from handoff_review.app.command_line import parser_for
from handoff_review.app.jobs import LISTED

PAGE = Path(__file__).parents[2] / "docs/commands.md"
START = "<!-- Written by scripts/reference. -->\n"
SHARED = {"--json", "--review", "--session"}


def option(action: argparse.Action) -> str:
    value = "\\|".join(action.choices or ()) or action.metavar or ""
    return f"`{action.option_strings[0]} {value}".rstrip() + f"`: {action.help}"


def row(command) -> str:
    actions = [action for action in parser_for(command)._actions if action.help != argparse.SUPPRESS]
    shapes = {"*": "[{}…]", "+": "{}…", "?": "[{}]", None: "{}"}
    words = [shapes[action.nargs].format(action.metavar) for action in actions if not action.option_strings]
    usage = " ".join([*command.name.split("."), *words]).replace("|", "\\|")
    options = [
        option(each) for each in actions if each.option_strings and each.option_strings[0] not in SHARED
    ]
    return f"| `{usage}` | {command.title} | {'<br>'.join(options)} |\n"


def page() -> str:
    table = "| command | does | options |\n|---|---|---|\n" + "".join(map(row, LISTED.values()))
    return PAGE.read_text().partition(START)[0] + START + table


def test_the_reference_is_up_to_date():
    assert PAGE.read_text() == page(), "Run scripts/reference."


if __name__ == "__main__":
    PAGE.write_text(page())
