"""The command reference comes from the command table. `scripts/reference` runs this file to rewrite it."""

from pathlib import Path

from handoff_review.cli.syntaxes import LOCAL, SERVERS
from handoff_review.commands.parser import syntax_of
from handoff_review.commands.table import LISTED

PAGE = Path(__file__).parents[2] / "docs/commands.md"
START = "<!-- Written by scripts/reference. -->\n"
SHARED = {"--json", "--review", "--session"}


def row(syntax) -> str:
    usage = " ".join([syntax.name, *(each.usage for each in syntax.positionals)])
    options = [f"`{each.shape}`: {each.help}" for each in syntax.options if each.option not in SHARED]
    cells = [f"`{usage}`", f"{syntax.description}<br>`handoff {syntax.example}`", "<br>".join(options)]
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


def page() -> str:
    sections = {
        "Setting up": LOCAL,
        "Everything else": map(syntax_of, LISTED.values()),
        "For editors and agents": SERVERS,
    }
    header = "| command | what it does, and an example | options |\n|---|---|---|\n"
    tables = [f"\n## {title}\n\n{header}{''.join(map(row, each))}" for title, each in sections.items()]
    return PAGE.read_text().partition(START)[0] + START + "".join(tables)


def test_the_reference_is_up_to_date():
    assert PAGE.read_text() == page(), "Run scripts/reference."


if __name__ == "__main__":
    PAGE.write_text(page())
