"""`handoff completion SHELL`. The script holds the whole command table, so a Tab starts no process."""

import json
import shlex
from collections import defaultdict
from collections.abc import Sequence

from handoff_review.agents import registry
from handoff_review.cli import syntaxes
from handoff_review.cli.command_line import first_words
from handoff_review.commands.parser import syntax_of
from handoff_review.commands.syntax import Parameter
from handoff_review.commands.table import LISTED
from handoff_review.reviews.model.review import CHECKS
from handoff_review.text.i18n import _

SYNTAX = syntaxes.COMPLETION
_TAB = "\t"
# By the words typed so far ("", "records", "records list --decision"): what may follow, with descriptions.
# An option with nothing to follow takes a value that we can't list, such as a path.
Table = dict[str, dict[str, str]]


def run(shell: str, *, as_json: bool) -> int:
    if shell not in _SCRIPTS:
        raise SYNTAX.bad_value("shell", shell)
    script = _SCRIPTS[shell](_table())
    print(json.dumps({"script": script}) if as_json else script)
    return 0


def _table() -> Table:
    table: Table = defaultdict(dict, {"": dict.fromkeys(first_words(), "")})
    by_words = {each.name: each for each in (*syntaxes.LOCAL, *syntaxes.SERVERS)}
    for command in LISTED.values():
        syntax = syntax_of(command)
        by_words[syntax.name] = syntax
        if command.default:
            by_words[syntax.name.partition(" ")[0]] = syntax
    for words, syntax in by_words.items():
        before, _space, last = words.rpartition(" ")
        table[before][last] = syntax.summary
        table[words] |= {value: "" for each in syntax.positionals for value in _values(each)}
        table[words] |= {each.option: _(each.help) for each in syntax.options} | {"--help": ""}
        for option in syntax.options:
            if option.metavar:
                table[f"{words} {option.option}"] = dict.fromkeys(_values(option), "")
    return table


def _values(parameter: Parameter) -> Sequence[str]:
    return [*registry.names(), CHECKS] if parameter.name == "reviewer" else parameter.choices


def _printf(words: dict[str, str], separator: str | None) -> str:
    """A command that prints a line for each word. With a separator, its description follows."""
    lines = (f"{word}{separator}{text}" if separator and text else word for word, text in words.items())
    return f"printf '%s\\n' {shlex.join(lines)}"


def _lookup(table: Table, separator: str | None = None) -> str:
    """Shared by bash and zsh. Options are offered only after a dash, so that a bare Tab gives files."""
    cases = "\n".join(
        f"    {shlex.quote(key)}) {_printf(words, separator)} ;;" for key, words in table.items()
    )
    return f"""_handoff_after() {{
  case $1 in
{cases}
    *) return 1 ;;
  esac
}}
_handoff_words() {{
  local typed=$1 command=$2 last= word IFS=$'\\n'
  shift
  for last; do :; done
  [ $# -gt 1 ] && [ "${{2#-}}" = "$2" ] && _handoff_after "$1 $2" >/dev/null && command="$1 $2"
  for word in $(_handoff_after "$command $last" || _handoff_after "$command"); do
    case $word in -*) [ -n "$typed" ] || continue ;; esac
    echo "$word"
  done
}}
"""


def _bash(table: Table) -> str:
    return f"""{_lookup(table)}_handoff() {{
  local typed=${{COMP_WORDS[COMP_CWORD]}}
  COMPREPLY=($(compgen -W "$(_handoff_words "$typed" "${{COMP_WORDS[@]:1:COMP_CWORD-1}}")" -- "$typed"))
}}
complete -o default -F _handoff handoff"""


def _zsh(table: Table) -> str:
    return f"""{_lookup(table, ":")}_handoff() {{
  local -a found=(${{(f)"$(_handoff_words "$PREFIX" ${{words[2,CURRENT-1]}})"}})
  _describe handoff found || _files
}}
compdef _handoff handoff"""


def _fish(table: Table) -> str:
    cases = "\n".join(
        f"    case {shlex.quote(key)}\n      {_printf(words, _TAB)}" for key, words in table.items()
    )
    return f"""function __handoff_after
  switch "$argv"
{cases}
    case '*'
      return 1
  end
end
function __handoff_words
  set -l words (commandline -opc)[2..]
  set -l command $words[1]
  set -l typed (commandline -ct)
  string match -qv -- '-*' $words[2]; and __handoff_after $words[1..2] >/dev/null
  and set command $words[1..2]
  for word in (__handoff_after $command $words[-1]; or __handoff_after $command)
    string match -q -- '-*' $word; and not string match -q -- '-*' $typed; or echo $word
  end
end
complete -c handoff -f -a '(__handoff_words)'
complete -c handoff -F -n 'test -z "$(__handoff_words)"'"""


_SCRIPTS = {"bash": _bash, "zsh": _zsh, "fish": _fish}
