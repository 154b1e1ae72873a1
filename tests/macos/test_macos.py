"""What is particular to macOS, as far as any system can test it."""

import os
import subprocess
import sys
import unicodedata
from pathlib import Path

import pytest

from handoff_review import places
from handoff_review.lab import copies
from handoff_review.lab.confine import View, in_seatbelt
from handoff_review.lab.toolchains import Toolchains
from handoff_review.sandbox.keychain import keychain_folders
from handoff_review.workspace.files import names
from handoff_review.workspace.files.disk import DiskReader
from handoff_review.workspace.git.roots import relative_to
from handoff_review.workspace.watch.portable import PortableWatcher
from tests.support.programs import REPOSITORY, Conda, Program

COMPOSED = "café"
DECOMPOSED = unicodedata.normalize("NFD", COMPOSED)


@pytest.fixture
def folding(tmp_path, monkeypatch):
    """A folder in which `stat` finds a file under any case or form of its name, as on APFS."""

    def fold(name):
        return unicodedata.normalize("NFD", name).casefold()

    def found(path):
        if not str(path).startswith(f"{tmp_path}/"):
            return path
        at = tmp_path
        for name in Path(path).relative_to(tmp_path).parts:
            at /= next((each for each in os.listdir(at) if fold(each) == fold(name)), name)
        return at

    for call in ("stat", "lstat"):
        real = getattr(os, call)
        monkeypatch.setattr(os, call, lambda path, real=real, **options: real(found(path), **options))
    monkeypatch.setattr(names, "FOLDS_NAMES", True)
    return tmp_path


def test_a_file_has_one_name_in_any_case_or_form(folding):
    (folding / "Src" / DECOMPOSED).mkdir(parents=True)
    (folding / "Src/README.md").write_text("text")

    assert names.real_path(f"{folding}/src/readme.MD") == f"{folding}/Src/README.md"
    new = names.real_path(f"{folding}/SRC/{COMPOSED.upper()}/New.py")
    assert new == f"{folding}/Src/{DECOMPOSED}/New.py"
    assert relative_to(str(folding), new) == f"Src/{COMPOSED}/New.py"
    assert not names.is_other_case(str(folding), f"Src/{COMPOSED}")


def test_a_rename_that_changes_only_case_removes_the_old_name(folding):
    (folding / "util.py").write_text("text")
    assert DiskReader(str(folding)).read("util.py").version.exists
    (folding / "util.py").rename(folding / "Util.py")

    disk = DiskReader(str(folding))
    assert os.path.lexists(folding / "util.py")
    assert [disk.read(name).version.exists for name in ("util.py", "Util.py")] == [False, True]


def test_the_watcher_names_files_as_git_does_through_a_linked_state_folder(tmp_path, monkeypatch):
    monkeypatch.setattr(names, "FOLDS_NAMES", True)
    (root := tmp_path / "private/project").mkdir(parents=True)
    (root / DECOMPOSED).mkdir()
    (tmp_path / "tmp").symlink_to("private")
    watcher = PortableWatcher(str(root), lambda _folders: set(), f"{tmp_path}/tmp/state")
    try:
        (root / DECOMPOSED / DECOMPOSED).write_text("text")
        assert watcher.covers(f"{COMPOSED}/{COMPOSED}")
        assert watcher.drain() == {f"{COMPOSED}/{COMPOSED}"}
    finally:
        watcher.close()


def test_a_copy_replaces_both_names_of_a_project_in_private_tmp():
    text = "/private/tmp/app/a /tmp/app/b /tmp/application /var/tmp/app"
    assert (
        copies.moved(text, "/private/tmp/app", Path("/copy"))
        == "/copy/a /copy/b /tmp/application /var/tmp/app"
    )


def test_the_keychain_is_writable_and_a_labs_path_has_no_space(monkeypatch):
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(os, "confstr", {65538: "/var/folders/x/C/"}.get)
    monkeypatch.setenv("HOME", "/Users/ann")
    monkeypatch.delenv("HANDOFF_HOME", raising=False)
    locks, home = Path("/var/folders/x/C/mds"), Path("/Users/ann")

    assert keychain_folders(home, renews=True) == [locks, home / "Library/Keychains"]
    assert keychain_folders(home, renews=False) == [locks]
    assert " " not in places.labs_folder()


def test_the_labs_profile_grants_each_path_by_its_innermost_rule(tmp_path):
    apps, state = tmp_path / "Applications", tmp_path / 'state") (allow default'
    (scratch := state / "lab").mkdir(parents=True)
    (tmp_path / "link").symlink_to(apps)
    shown = [str(tmp_path / "link"), f"{apps}/other/.venv"]
    tools = Toolchains(str(tmp_path / "home"), {}, shown, [], [f"{apps}/other", str(state)])

    confined = in_seatbelt("sandbox-exec", View(f"{scratch}/copy", scratch / "copy", scratch), tools)

    *words, profile = confined.command
    paths = [word.partition("=")[2] for word in words[2::2]]
    rules = [line[1:].partition(" (subpath")[0] for line in profile.splitlines() if "(param " in line]

    def rule_for(path):
        fitting = [rule for at, rule in zip(paths, rules, strict=True) if path.is_relative_to(at)]
        return fitting[-1] if fitting else None

    assert rule_for(apps / "tool") == rule_for(apps / "other/.venv/bin") == "allow file-read*"
    assert rule_for(apps / "other/.env") == rule_for(state / "store.db") == "deny file-read*"
    assert rule_for(scratch / "copy/a.py") == rule_for(scratch / "tmp") == "allow file-read* file-write*"
    assert rule_for(tmp_path / "home/.ssh") is None
    assert profile.count("(") == profile.count(")")
    assert str(tmp_path) not in profile
    assert "network" not in profile


@pytest.mark.slow
@pytest.mark.parametrize("processor", ["aarch64", "x86_64"])
@pytest.mark.parametrize("wanted", ["requirements/runtime.txt", "pyproject.toml"])
def test_every_dependency_has_a_wheel_for_macos_14(processor, wanted):
    """Wheels alone must give the versions that an ordinary install picks."""
    command = [Path(sys.executable).with_name("uv"), "pip", "compile", "--no-header", "--no-annotate", wanted]
    command += ["--python-platform", f"{processor}-apple-darwin"]
    env = os.environ | {"MACOSX_DEPLOYMENT_TARGET": "14.0"}
    picked, with_wheels = (
        subprocess.check_output([*command, *more], cwd=REPOSITORY, env=env)
        for more in ([], ["--only-binary", ":all:"])
    )
    assert picked == with_wheels


@pytest.mark.slow
def test_the_workflow_is_valid():
    actionlint = Program("actionlint", Conda("actionlint=1.7.12"))
    subprocess.run([actionlint.path, REPOSITORY / ".github/workflows/test.yml"], check=True)
