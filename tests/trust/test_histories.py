"""Version history, with its old secrets and remotes' tokens, is found wherever the project keeps it."""

from handoff_review.workspace.secrets import history_folders


def test_those_of_nested_clones_other_tools_and_separate_git_folders_are_found(world):
    folders = [".git", "vendor/clone/.git", ".jj", "old/.svn", "store.git"]
    for folder in folders[1:]:
        world.write(f"{folder}/HEAD", "ref: refs/heads/main\n")
    world.write("apart/.git", "gitdir: ../store.git\n")

    assert history_folders(str(world.project)) == sorted(str(world.project / name) for name in folders)
