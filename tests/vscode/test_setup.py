"""`handoff setup vscode`, with a real editor's command line."""

import pytest

from handoff_review.agents.interface import site_for
from handoff_review.cli.editors import vscode
from handoff_review.refusal import Refusal
from tests.support.code_server import add_code_server, built_extension


def installed(world) -> bool:
    return vscode.EXTENSION in world.run("code-server", "--list-extensions").stdout


def test_setup_installs_the_extension_once_and_removes_it(world):
    built_extension()
    add_code_server(world)
    site = site_for("vscode", world.env)
    assert [(check.ok, check.fix) for check in vscode.INSTALLER.diagnose(site)] == [
        (False, "Run `handoff setup vscode`.")
    ]

    world.handoff("setup", "vscode")
    assert installed(world)
    assert vscode.INSTALLER.plan_install(site) == []

    world.handoff("setup", "vscode", "--remove")
    assert not installed(world)


def test_without_a_package_it_says_how_to_build_one(world, monkeypatch):
    add_code_server(world)
    monkeypatch.setattr(vscode, "VSIX", world.root / "absent.vsix")
    with pytest.raises(Refusal) as refused:
        vscode.INSTALLER.plan_install(site_for("vscode", world.env))
    assert "scripts/build-vscode" in refused.value.next_step


def test_without_an_editor_it_says_so(world):
    with pytest.raises(Refusal, match="isn't on PATH"):
        vscode.INSTALLER.plan_install(site_for("vscode", world.env))


def test_an_editor_that_fails_is_quoted(world):
    world.write(world.bin / "code", "#!/bin/sh\necho 'No display.' >&2\nexit 1\n").chmod(0o700)
    with pytest.raises(Refusal, match="No display"):
        vscode.INSTALLER.plan_install(site_for("vscode", world.env))
