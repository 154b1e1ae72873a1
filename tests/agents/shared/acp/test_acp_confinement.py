"""What is kept from an agent that has its own shell."""

from pathlib import Path

import pytest

from handoff_review.agents.shared.acp.confinement import confinement, environment
from handoff_review.sandbox.policy import Access
from tests.support.assignments import assignment


def can_read(world, command: list[str], path: Path, *writable: Path) -> bool:
    rules = confinement(assignment(world), command, writable, []).rules()
    real = path.resolve()
    return next((rules[str(at)] for at in (real, *real.parents) if str(at) in rules), None) != Access.HIDDEN


@pytest.mark.parametrize(
    ("program", "own"), [("sh", []), ("code", []), ("codex-acp", [".codex/a"]), ("claude", [".claude.json"])]
)
def test_of_agents_logins_and_shell_settings_it_sees_only_its_own(world, program, own):
    names = [".codex/a", ".dsh/a", ".claude.json", ".local/share/opencode/a", ".config/opencode/a"]
    names += [".profile", ".bash_profile", ".zprofile", ".config/fish/config.fish", ".psql_history"]
    files = {name: world.write(world.home / name, "") for name in names}
    assert [name for name, file in files.items() if can_read(world, [program], file)] == own


def test_a_project_on_the_path_shows_its_programs_and_no_secret_file(world):
    names = ("bin/tool", "lib/part", ".env", "bin/deploy.key")
    files = [world.write(world.home / "work/other" / name, "") for name in names]
    world.env["PATH"] += f":{files[0].parent}"
    assert [can_read(world, ["mine"], file) for file in files] == [True, True, False, False]


def test_it_sees_its_login_in_a_folder_that_is_linked_into_dotfiles(world):
    login = world.write(world.home / "dotfiles/mine/oauth_creds.json", "")
    (own := world.home / ".mine").symlink_to(login.parent)
    assert can_read(world, ["mine"], login, own)


@pytest.mark.parametrize("program", ["node", "npm", "uv", "python3.12", "docker", "mine-acp"])
def test_the_credentials_of_what_only_starts_it_are_not_its_own(world, program):
    names = ["NODE_AUTH_TOKEN", "NPM_TOKEN", "UV_PUBLISH_TOKEN", "PYTHON3_KEY", "DOCKER_PASSWORD", "MINE_KEY"]
    kept = environment(assignment(world, env=dict.fromkeys([*names, "NODE_ENV"], "violet")), program)
    assert list(kept) == ["MINE_KEY"] * (program == "mine-acp") + ["NODE_ENV"]
