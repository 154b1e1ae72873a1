"""What mypy can't check in the command table: the names of commands and arguments that are strings."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import ValidationError

import handoff_review
from handoff_review.commands.table import COMMANDS, LISTED
from handoff_review.lsp.commands.context import Extras
from handoff_review.lsp.commands.table import EDITOR_COMMANDS

SOURCE = Path(handoff_review.__file__).parent
OFFERED = LISTED | EDITOR_COMMANDS
COMPUTED = object()  # a value that is only known at run time


def faults(name: str, given: dict) -> list[str]:
    """Arguments may be missing, since an editor asks for those."""
    if name not in OFFERED:
        return [f"no command {name}"]
    model = OFFERED[name].arguments
    wanted = [] if given.get("ask") is COMPUTED else given.get("ask", [])
    found = [f"{name}: can't ask for {each}" for each in wanted if each not in model.model_fields]
    try:
        model.model_validate({key: value for key, value in given.items() if key not in Extras.model_fields})
    except ValidationError as error:
        found += [
            f"{name}: {each['loc'][0]}: {each['msg']}"
            for each in error.errors()
            if each["type"] == "extra_forbidden"
            or (each["type"] != "missing" and each["input"] is not COMPUTED)
        ]
    return found


def literal(node: ast.expr) -> object:
    try:
        return ast.literal_eval(node)
    except ValueError:
        return COMPUTED


def entries(node: ast.expr | None, variables: dict[str, ast.expr]) -> dict:
    """What the source shows of a dict, through `|`, `**`, conditionals and local variables."""
    match node:
        case ast.Dict(keys, values):
            found = {}
            for key, value in zip(keys, values, strict=True):
                found |= {literal(key): literal(value)} if key else entries(value, variables)
            return {key: value for key, value in found.items() if key is not COMPUTED}
        case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
            return entries(left, variables) | entries(right, variables)
        case ast.Name(name) if name in variables:
            return entries(variables[name], {key: variables[key] for key in variables.keys() - {name}})
    return {}


def actions_in(source: str):
    """The command and arguments of each `Action(title, "name", …)`."""
    for function in ast.walk(ast.parse(source)):
        if not isinstance(function, ast.FunctionDef | ast.AsyncFunctionDef):
            continue
        variables = {}
        for node in ast.walk(function):
            match node:
                case ast.Assign([ast.Name(name)], value):
                    variables[name] = value
                case ast.Assign([ast.Tuple(names)], ast.Tuple(values)):
                    variables |= {
                        ast.unparse(name): value for name, value in zip(names, values, strict=False)
                    }
        for node in ast.walk(function):
            match node:
                case ast.Call(ast.Name("Action"), [_, ast.Constant(name), *rest]):
                    yield name, entries(rest[0] if rest else None, variables)


def test_every_action_names_a_command_and_fits_its_arguments():
    actions = [each for path in SOURCE.rglob("*.py") for each in actions_in(path.read_text("utf-8"))]
    assert {"accept", "items.decide", "journal.clear", "editor.open"} <= {name for name, _given in actions}
    assert [fault for action in actions for fault in faults(*action)] == []


@pytest.mark.parametrize(
    ("call", "fault"),
    [
        ('"acept", named', "no command acept"),
        ('"journal.undo", named', "review: Extra inputs"),
        ('"open", named | {"who": "nobody"}', "who: Input should be"),
        ('"close", {**named, "ask": ["note"]}', "can't ask for note"),
    ],
)
def test_a_wrong_action_is_noticed(call, fault):
    (action,) = actions_in(f'def view(key):\n named = {{"review": key}}\n return Action("", {call})')
    (found,) = faults(*action)
    assert fault in found


def test_a_row_names_only_its_own_arguments():
    for command in COMMANDS.values():
        named = {command.prose, command.finding and command.finding.name, *command.prompts} - {None}
        assert named <= command.arguments.model_fields.keys(), command.name
    for each in EDITOR_COMMANDS.values():
        assert each.positional in (None, *each.arguments.model_fields), each.name


def test_a_hub_answers_hooks_without_importing_rich_or_pygls():
    code = "import sys, handoff_review.hub.server, handoff_review.hook.serve; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "handoff_review.commands.table" in loaded
    assert not {"rich", "pygls", "lsprotocol"} & set(loaded)
