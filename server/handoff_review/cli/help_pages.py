"""`handoff --help` and `handoff COMMAND --help`."""

from collections.abc import Iterable

from handoff_review.cli.command_line import split_command_line
from handoff_review.cli.syntaxes import LOCAL, SERVERS
from handoff_review.commands.parser import members_of, syntax_of
from handoff_review.commands.syntax import CommandSyntax
from handoff_review.commands.table import LISTED
from handoff_review.text.i18n import _
from handoff_review.views.terminal.paint import Painter

_MAX_TERM_WIDTH = 20


def page(paint: Painter, words: list[str]) -> list[str]:
    words = [word for word in words if word not in ("--help", "-h", "--json")]
    if not words:
        return _overview(paint)
    if len(words) == 1 and (members := members_of(words[0])):
        return _group(paint, words[0], {name: syntax_of(each).summary for name, each in members.items()})
    other = next((each for each in (*LOCAL, *SERVERS) if each.name == words[0]), None)
    return _command(paint, other or syntax_of(split_command_line(words)[0]))


def _overview(paint: Painter) -> list[str]:
    defaults = {name.partition(".")[0]: syntax_of(each) for name, each in LISTED.items() if each.default}
    sections = {
        _("Setting up"): _summaries(LOCAL),
        _("Reviews"): _summaries(syntax_of(each) for name, each in LISTED.items() if "." not in name),
        _("With commands of their own"): {
            group: f"{syntax.summary}\n({', '.join(members_of(group))})" for group, syntax in defaults.items()
        },
        _("For editors and agents"): _summaries(SERVERS),
    }
    lines = paint.prose(_("Have one coding agent's work reviewed by another."))
    for heading, terms in sections.items():
        lines += ["", paint(heading, "bold"), *_terms(paint, terms)]
    ending = _(
        "Start with `handoff setup`, let your agent work, then run `handoff review`. "
        "Every command takes --help and --json."
    )
    return [*lines, "", *paint.prose(ending)]


def _group(paint: Painter, group: str, summaries: dict[str, str]) -> list[str]:
    ending = _("For options and an example, run `handoff {group} COMMAND --help`.", group=group)
    return [
        paint(f"handoff {group} [COMMAND]", "bold"),
        "",
        *_terms(paint, summaries),
        "",
        *paint.prose(ending),
    ]


def _command(paint: Painter, syntax: CommandSyntax) -> list[str]:
    needed = [each.usage for each in syntax.parameters if each.positional or each.required]
    usage = " ".join(["handoff", syntax.name, *needed, *(["[OPTION…]"] if syntax.options else [])])
    terms = {each.shape: _(each.help) for each in syntax.positionals + syntax.options}
    for each in syntax.parameters:
        if each.choices and "|" not in each.metavar:
            terms[each.shape] += f" ({', '.join(each.choices)})"
    return [
        *paint.prose(usage, "bold"),
        *paint.prose(_(syntax.description)),
        *(["", *_terms(paint, terms)] if terms else []),
        "",
        paint(_("Example"), "bold"),
        *paint.prose(f"handoff {syntax.example}", indent=2),
    ]


def _summaries(syntaxes: Iterable[CommandSyntax]) -> dict[str, str]:
    return {each.name: each.summary for each in syntaxes}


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
