"""The extension's manifest repeats what the server knows. These fail when the two drift apart."""

import json
import re

import pytest
from pydantic.alias_generators import to_camel

from handoff_review import __version__
from handoff_review.cli.editors.vscode import EXTENSION
from handoff_review.commands.table import LISTED, TREES
from handoff_review.lsp.commands.context import Extras
from handoff_review.lsp.commands.table import EDITOR_COMMANDS
from handoff_review.settings import Settings
from tests.support.programs import REPOSITORY

CLIENT = REPOSITORY / "client-vscode"
SERVERS = LISTED | EDITOR_COMMANDS


def load(name: str):
    return json.loads((CLIENT / name).read_text())


MANIFEST = load("package.json")
CONTRIBUTES = MANIFEST["contributes"]
VARIANTS = load("src/variants.json")
SOURCE = "".join(file.read_text() for file in (CLIENT / "src").glob("*.ts"))
DECLARED = {each["command"].removeprefix("handoff.") for each in CONTRIBUTES["commands"]}


def test_it_is_the_extension_that_setup_installs():
    assert (f"{MANIFEST['publisher']}.{MANIFEST['name']}", MANIFEST["version"]) == (EXTENSION, __version__)


def test_every_command_of_the_server_is_declared_and_every_declared_one_exists():
    clients = set(re.findall(r'registerCommand\("handoff\.([\w.]+)"', SOURCE))
    replaced = {"config.show", "config.set", "editor.run"}  # by the Settings editor and the Command Palette
    assert SERVERS.keys() - replaced | VARIANTS.keys() | clients == DECLARED
    assert not SERVERS.keys() & (VARIANTS.keys() | clients)


def test_variants_and_keys_give_only_arguments_that_their_command_takes():
    calls = [dict(each) for each in VARIANTS.values()]
    for key in CONTRIBUTES["keybindings"]:
        calls.append({"name": key["command"].removeprefix("handoff."), **key.get("args", {})})
    for given in calls:
        takes = SERVERS[given.pop("name")].arguments.model_fields.keys()
        assert {*given, *given.get("ask", [])} <= takes | Extras.model_fields.keys(), given


def test_menus_name_only_what_exists():
    entries = [each for menu in CONTRIBUTES["menus"].values() for each in menu] + CONTRIBUTES["keybindings"]
    for entry in entries:
        assert entry["command"].removeprefix("handoff.") in DECLARED
        assert set(re.findall(r"/,(?:\w+:)?([\w.]+),/", entry["when"])) <= DECLARED, entry
        assert set(re.findall(r"applies =~ /,(.+?),/", entry["when"])) <= SERVERS.keys(), entry


def test_each_tree_has_a_view():
    assert {view["id"] for view in CONTRIBUTES["views"]["handoff"]} == {f"handoff.{name}" for name in TREES}


def test_settings_are_those_of_the_config_file_and_no_workspace_can_set_them():
    declared = {
        key: value for part in CONTRIBUTES["configuration"] for key, value in part["properties"].items()
    }
    defaults = {
        f"handoff.{table}.{to_camel(key)}": value
        for table, keys in Settings().model_dump().items()
        for key, value in keys.items()
    }
    assert {key: each["default"] for key, each in declared.items()} == defaults | {"handoff.path": ""}
    assert {each["scope"] for each in declared.values()} == {"machine"}


@pytest.mark.parametrize("language", ["zh-cn", "zh-tw"])
def test_all_its_text_is_translated(language):
    def kept(text: str) -> list[str]:
        return re.findall(r"\{\d\}|\(command:.+?\)", text)

    english, manifest = load("package.nls.json"), load(f"package.nls.{language}.json")
    assert set(re.findall(r'"%([\w.]+)%"', json.dumps(MANIFEST))) == english.keys() == manifest.keys()
    bundle = load(f"l10n/bundle.l10n.{language}.json")
    assert set(re.findall(r'l10n\.t\(\s*"(.+?)"', SOURCE)) == bundle.keys()
    for source, translation in [*bundle.items(), *((english[key], manifest[key]) for key in english)]:
        assert re.search("[\u4e00-\u9fff]", translation), source
        assert kept(source) == kept(translation)


def test_the_lock_file_names_no_registry():
    assert not [
        name for name, package in load("package-lock.json")["packages"].items() if "resolved" in package
    ]
