import shlex

import pytest

from tests.support.programs import Apt, Conda, Program

ZSH = Program("zsh", Conda("zsh=5.9"), Apt("zsh"))
FISH = Program("fish", Apt("fish"))

CASES = {
    "rec": {"records"},
    "records a": {"about"},
    "records --fo": {"--follow"},
    "records list --decision d": {"deny"},
    "records --decision allow --ri": {"--risk"},
    "review the tests --fail-on m": {"major", "minor"},
    "review --reviewer ch": {"checks"},
    "setup codex cl": {"claude"},
    "hub st": {"status", "stop"},
    "doctor fa": set(),
}


def test_bash(plain_world):
    asks = [
        f'COMP_WORDS=(handoff {typed}); COMP_CWORD={len(typed.split())}; _handoff; echo "${{COMPREPLY[*]}}"'
        for typed in CASES
    ]
    said = plain_world.run("bash", "-c", "\n".join(['eval "$(handoff completion bash)"', *asks])).stdout
    assert dict(zip(CASES, [set(line.split()) for line in said.splitlines()], strict=True)) == CASES


@pytest.mark.slow
def test_fish(plain_world):
    asks = [f"echo (complete -C {shlex.quote(f'handoff {typed}')})" for typed in CASES]
    said = plain_world.run(FISH.path, "-c", "\n".join(["handoff completion fish | source", *asks])).stdout
    for typed, line in zip(CASES, said.splitlines(), strict=True):
        assert {word for word in line.split() if word.startswith(typed.split()[-1])} == CASES[typed]


@pytest.mark.slow
def test_zsh(plain_world):
    start = 'autoload -U compinit; compinit -u; eval "$(handoff completion zsh)"; PS1="ready> "\n'
    plain_world.write(plain_world.home / ".zshrc", start)
    terminal = plain_world.terminal(ZSH.path, "-d")
    terminal.wait_for("ready>")
    terminal.type("handoff rec\t--dec\td\t--fo\t")
    terminal.wait_for("handoff records --decision deny --follow")
