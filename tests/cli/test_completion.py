import shlex

import pytest

from tests.support.programs import Apt, Conda, Program

ZSH = Program("zsh", Conda("zsh=5.9"), Apt("zsh"))
FISH = Program("fish", Apt("fish"))
SHELLS = {
    "bash": (None, ".bashrc", 'eval "$(handoff completion bash)"'),
    "zsh": (ZSH, ".zshrc", 'autoload -U compinit; compinit -u; eval "$(handoff completion zsh)"'),
    "fish": (FISH, ".config/fish/config.fish", "handoff completion fish | source"),
}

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
    "open a": {"author"},
    "completion z": {"zsh"},
    "--v": {"--version"},
}


def test_bash(plain_world):
    asks = [
        f'COMP_WORDS=(handoff {typed}); COMP_CWORD={len(typed.split())}; _handoff; echo "${{COMPREPLY[*]}}"'
        for typed in CASES
    ]
    said = plain_world.run("bash", "-c", "\n".join(['eval "$(handoff completion bash)"', *asks])).stdout
    assert dict(zip(CASES, [set(line.split()) for line in said.splitlines()], strict=True)) == CASES


def test_fish(plain_world):
    asks = [f"echo (complete -C {shlex.quote(f'handoff {typed}')} | cut -f1)" for typed in CASES]
    said = plain_world.run(FISH.path, "-c", "\n".join(["handoff completion fish | source", *asks])).stdout
    for typed, line in zip(CASES, said.splitlines(), strict=True):
        assert {word for word in line.split() if word.startswith(typed.split()[-1])} == CASES[typed]


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_completes_commands_options_values_and_paths(plain_world, shell):
    program, file, start = SHELLS[shell]
    plain_world.write("only.py", "")
    plain_world.write(plain_world.home / file, f"{start}\necho loaded\n")
    terminal = plain_world.terminal(program.path if program else shell)
    terminal.wait_for("loaded")
    for keys, line in [
        ("handoff rec\t--dec\td\t--fo\t", "handoff records --decision deny --follow"),
        ("handoff include \t", "handoff include only.py"),
        ("handoff review --exclude o\t", "handoff review --exclude only.py"),
    ]:
        terminal.type(keys)
        terminal.wait_for(line)
        terminal.press("C-e", "C-u")


@pytest.mark.parametrize("shell", ["zsh", "fish"])
def test_tab_says_what_each_command_does(plain_world, shell):
    program, file, start = SHELLS[shell]
    plain_world.write(plain_world.home / file, f"{start}\necho loaded\n")
    terminal = plain_world.terminal(program.path)
    terminal.wait_for("loaded")
    terminal.type("handoff sta\t--s\t")
    terminal.wait_for("one line, for a prompt")
    terminal.press("C-e", "C-u")
    terminal.type("handoff a\t")
    terminal.wait_for("Mark findings as worth fixing")
