"""The server uses only the public names of pygls and lsprotocol, since any release may change the others."""

import ast
import re
from collections.abc import Iterator
from pathlib import Path

import pytest
from pygls.lsp.server import LanguageServer

from handoff_review import lsp

_SERVER = LanguageServer("example", "1")
INHERITED = {*dir(_SERVER), *dir(_SERVER.protocol)}


def is_private(name: str) -> bool:
    return name.startswith("_") and not name.endswith("__")


def private_names(source: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Import() | ast.ImportFrom() if re.search("pygls|lsprotocol", text := ast.unparse(node)):
                yield from filter(is_private, re.findall(r"\w+", text))
            case ast.Attribute(owner, name) if is_private(name) and ast.unparse(owner) not in ("self", "cls"):
                yield name
            case ast.ClassDef(bases=bases) if re.search("Server|Protocol", str([*map(ast.unparse, bases)])):
                yield from filter(is_private, INHERITED.intersection(re.findall(r"\w+", ast.unparse(node))))


def test_no_private_name_is_imported_used_or_overridden():
    found = {
        file.name: names
        for file in Path(lsp.__file__).parent.rglob("*.py")
        if (names := set(private_names(file.read_text())))
    }
    assert found == {}


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("from pygls.lsp._capabilities import get_capability", "_capabilities"),
        ("from pygls.protocol import _dict_to_object", "_dict_to_object"),
        ("self.server.protocol._send_data(1)", "_send_data"),
        ("class Ours(LanguageServerProtocol):\n  def _send_data(self, data): ...", "_send_data"),
        ("class Ours(LanguageServerProtocol):\n  def done(self): return self._shutdown", "_shutdown"),
    ],
)
def test_the_check_finds_each_kind_of_use(source, name):
    assert set(private_names(source)) == {name}
