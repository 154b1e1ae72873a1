"""Git's settings that hold a token are hidden from reviewers, wherever in the project they are."""

from handoff_review.workspace.secrets import git_settings_with_secrets
from tests.support.secrets import github_token


def test_those_of_submodules_worktrees_and_nested_clones_are_found(world):
    folders = [".git/modules/a", ".git/modules/libs/b", ".git/modules/a/modules/c", "vendor/clone/.git"]
    for folder in (*folders, ".git/modules/plain"):
        world.write(f"{folder}/HEAD", "ref: refs/heads/main\n")
    world.write(".git/modules/plain/config", "[core]\n")
    names = [f"{folder}/config" for folder in folders]
    names += [".git/config.worktree", ".git/worktrees/other/config.worktree"]
    remote = f'[remote "origin"]\n\turl = https://me:{github_token()}@example.invalid/a.git\n'
    files = [str(world.write(name, remote)) for name in names]

    assert sorted(git_settings_with_secrets(str(world.project))) == sorted(files)
