"""`handoff --help` and `handoff COMMAND --help`."""

from collections import defaultdict
from collections.abc import Iterable

from handoff_review.cli.command_line import split_command_line
from handoff_review.cli.syntaxes import LOCAL, SERVERS
from handoff_review.commands.parser import syntax_of
from handoff_review.commands.syntax import CommandSyntax
from handoff_review.commands.table import LISTED
from handoff_review.text.i18n import _
from handoff_review.views.terminal.paint import Painter

_MAX_TERM_WIDTH = 20


def page(paint: Painter, words: list[str]) -> list[str]:
    words = [word for word in words if word not in ("--help", "-h", "--json")]
    rows = [syntax_of(command) for command in LISTED.values()]
    if not words:
        return _overview(paint, rows)
    group = [each for each in rows if each.name.startswith(f"{words[0]} ")]
    if group and len(words) == 1:
        return _terms(paint, _titles(group))
    other = next((each for each in (*LOCAL, *SERVERS) if each.name == words[0]), None)
    return _command(paint, other or syntax_of(split_command_line(words)[0]))


def _overview(paint: Painter, rows: list[CommandSyntax]) -> list[str]:
    groups = defaultdict[str, list[str]](list)
    for each in rows:
        group, _space, member = each.name.partition(" ")
        if member:
            groups[group].append(member)
    sections = {
        _("Setting up"): _titles(LOCAL),
        _("Reviews"): _titles(each for each in rows if " " not in each.name),
        _("With commands of their own"): {group: ", ".join(members) for group, members in groups.items()},
        _("For editors and agents"): _titles(SERVERS),
    }
    lines = paint.prose(_("Have one coding agent's work reviewed by another."))
    for heading, terms in sections.items():
        lines += ["", paint(heading, "bold"), *_terms(paint, terms)]
    ending = _(
        "Start with `handoff setup`, let your agent work, then run `handoff review`. "
        "Every command takes --help and --json."
    )
    return [*lines, "", *paint.prose(ending)]


def _command(paint: Painter, syntax: CommandSyntax) -> list[str]:
    needed = [each.usage for each in syntax.parameters if each.positional or each.required]
    usage = " ".join(["handoff", syntax.name, *needed, *(["[OPTION…]"] if syntax.options else [])])
    terms = {each.shape: _(each.help) for each in syntax.positionals + syntax.options}
    for each in syntax.parameters:
        if each.choices and "|" not in each.metavar:
            terms[each.shape] += f" ({', '.join(each.choices)})"
    return [*paint.prose(usage, "bold"), *paint.prose(_(syntax.title)), *_terms(paint, terms)]


def _titles(syntaxes: Iterable[CommandSyntax]) -> dict[str, str]:
    return {each.name: _(each.title) for each in syntaxes}


def _terms(paint: Painter, terms: dict[str, str]) -> list[str]:
    """A long term has a line to itself."""
    width = max([10, *(len(term) for term in terms if len(term) <= _MAX_TERM_WIDTH)])
    lines = []
    for term, meaning in terms.items():
        if len(term) > width:
            lines += [f"  {paint(term, 'cyan')}", *paint.prose(meaning, indent=width + 4)]
        else:
            lines += paint.item((f"  {term:<{width}}  ", "cyan"), text=meaning)
    return lines
