"""`handoff completion SHELL`. The script holds the whole command table, so a Tab starts no process."""

import argparse
import json
from collections import defaultdict
from collections.abc import Iterator
from shlex import quote

from handoff_review.agents import registry
from handoff_review.app.command_line import parser_for
from handoff_review.app.jobs import LISTED
from handoff_review.cli import local_options
from handoff_review.cli.targets import target_names

# What may follow the words so far: "", "records", "records list", "records list --decision".
# An option with an empty list takes a value that we can't know, such as a path.
Table = dict[str, list[str]]


def run(arguments: list[str]) -> int:
    asked = local_options.completion().parse_args(arguments)
    table = _table()
    script = _fish(table) if asked.shell == "fish" else _lookup(table) + _HOOKS[asked.shell]
    print(json.dumps({"script": script}) if asked.json else script)
    return 0


def _table() -> Table:
    names = target_names()
    parsers = {
        "setup": local_options.setup(names),
        "doctor": local_options.doctor(names),
        "completion": local_options.completion(),
    }
    table: Table = defaultdict(list, {"setup": [*names], "doctor": [*names], "hub": ["status", "stop"]})
    table[""] = [*parsers, "hub", "lsp", "mcp", "--help", "--version"]
    for name, command in LISTED.items():
        group, _dot, member = name.partition(".")
        table[""].append(group)
        table[group] += [member] if member else []
        for words in {name.replace(".", " "), *([group] if command.default else [])}:
            parsers[words] = parser_for(command)
    for words, parser in parsers.items():
        for key, offered in _options(words, parser):
            table[key] += offered
    return {key: list(dict.fromkeys(offered)) for key, offered in table.items()}


def _options(words: str, parser: argparse.ArgumentParser) -> Iterator[tuple[str, list[str]]]:
    for action in parser._actions:
        if action.help == argparse.SUPPRESS:
            continue
        choices = (
            [*registry.names(), "checks"] if action.dest.startswith("reviewer") else [*(action.choices or ())]
        )
        yield words, [*action.option_strings[:1]] or choices
        if action.option_strings and action.nargs != 0:
            yield f"{words} {action.option_strings[0]}", choices
    yield words, ["--help"]


def _lookup(table: Table) -> str:
    """Shared by bash and zsh: given the words before the cursor, prints what may follow."""
    cases = "\n".join(f"    {quote(key)}) echo {quote(' '.join(words))} ;;" for key, words in table.items())
    return f"""_handoff_after() {{
  case $1 in
{cases}
    *) return 1 ;;
  esac
}}
_handoff_words() {{
  local command=$1 last=
  for last; do :; done
  [ $# -gt 1 ] && [ "${{2#-}}" = "$2" ] && _handoff_after "$1 $2" >/dev/null && command="$1 $2"
  _handoff_after "$command $last" || _handoff_after "$command"
}}
"""


_HOOKS = {
    "bash": """_handoff() {
  local offered=$(_handoff_words "${COMP_WORDS[@]:1:COMP_CWORD-1}")
  COMPREPLY=($(compgen -W "$offered" -- "${COMP_WORDS[COMP_CWORD]}"))
}
complete -o default -F _handoff handoff""",
    "zsh": """_handoff() {
  compadd -- $(_handoff_words ${words[2,CURRENT-1]}) || _files
}
compdef _handoff handoff""",
}


def _fish(table: Table) -> str:
    cases = "\n".join(
        f"    case {quote(key)}\n      printf '%s\\n' {' '.join(map(quote, words))}"
        for key, words in table.items()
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
  string match -qv -- '-*' $words[2]; and __handoff_after $words[1..2] >/dev/null
  and set command $words[1..2]
  __handoff_after $command $words[-1]; or __handoff_after $command
end
complete -c handoff -f -a '(__handoff_words)'
complete -c handoff -F -n 'test -z "$(__handoff_words)"'"""
