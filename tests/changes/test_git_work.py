"""Git as agents really use it. Each script is run as one command, and again a command at a time."""

from collections.abc import Iterator

import pytest

from tests.changes.conftest import NUMBERS
from tests.changes.stage import Stage, lines

pytestmark = pytest.mark.slow

EDIT = "sed -i s/one/ONE/ a.txt"
COMMIT = f"{EDIT}; git commit -qam Mine"
EDITED = {"a.txt": "-one +ONE"}
REMOVE = "sed -i /person/d b.txt; git rm -q p.txt; git commit -qam Removed"
REMOVED = {"b.txt": "-person", "p.txt": "-private"}
SQUASHED = "git commit -qm Squashed; git branch -qD work"
OLDER = "echo older >> b.txt"
CRLF = "git config core.autocrlf true"
SPARSE = (
    "mkdir in out; echo x > in/x; echo y > out/y; git add .; git commit -qm Two; git sparse-checkout set in"
)


def rebase(edit: str) -> str:
    return f"GIT_SEQUENCE_EDITOR='perl -pi -e \"{edit}\"' git rebase -qi HEAD~2"


# What the person did before, what the session runs, and its diff.
CASES = {
    "squash and delete": ("git checkout -q main", f"git merge -q --squash 'work'; {SQUASHED}", {}),
    "commit, squash and delete": (
        "",
        f"{COMMIT}; git checkout -q main; git merge -q --squash -; {SQUASHED}",
        EDITED,
    ),
    "squashing pull": ("", "git pull -q --no-rebase --squash . main; git commit -qm Squashed", {}),
    "rebase that squashes": ("", f"{COMMIT}; {rebase('s/^pick(?=.*Mine)/squash/')}", EDITED),
    "rebase that drops": ("", f"{COMMIT}; {rebase('s/^pick(?=.*Mine)/drop/')}", {}),
    "rebase that edits": (
        "",
        f"{COMMIT}; {rebase('s/^pick(?=.*Person)/edit/')}; sed -i s/red/RED/ b.txt;"
        "git add .; git rebase --continue",
        EDITED | {"b.txt": "-red +RED"},
    ),
    "rebase over a rename": (
        "git checkout -q main; git mv a.txt z.txt; git commit -qm Renamed; git checkout -q work",
        f"{COMMIT}; git rebase -q main",
        {"z.txt": "-one +ONE"},
    ),
    "reset and back": ("", f"{COMMIT}; git reset -q --hard HEAD~2; git reset -q --hard ORIG_HEAD", EDITED),
    "bisect": ("", f"{COMMIT}; git bisect start HEAD HEAD~2; git bisect good; git bisect reset", EDITED),
    "orphan branch": (
        "",
        "git switch -q --orphan new; echo n > n; git add n; git commit -qm New",
        {"n": "+n"},
    ),
    "orphan branch and back": ("", f"{COMMIT}; git switch -q --orphan new; git switch -q work", EDITED),
    "stash that keeps the index": (
        OLDER,
        f"{EDIT}; git add a.txt; git stash -qk; git commit -qm Mine; git stash pop -q",
        EDITED,
    ),
    "stash of ignored files": ("echo older > run.log", f"{EDIT}; git stash -qa; git stash pop -q", EDITED),
    "removal left behind": ("", f"{REMOVE}; git checkout -q main", {}),
    "removal on a visit": (
        "git checkout -q main",
        f"git checkout -q work; {REMOVE}; git checkout -q main",
        {},
    ),
    "removal come back to": ("", f"{REMOVE}; git checkout -q main; git checkout -q work", REMOVED),
    "removal merged": ("", f"{REMOVE}; git checkout -q main; git merge -q work", REMOVED),
    "removal rebased": (
        "",
        f"{REMOVE}; git branch backup; git rebase -q main; git checkout -qb next",
        REMOVED,
    ),
    "removal carried along": (OLDER, "git checkout -q b.txt; git checkout -q main", {"b.txt": "-older"}),
    "replacement stashed": ("", "sed -i s/person/mine/ b.txt; git stash -q; git checkout -q main", {}),
    "autocrlf and a stash": (f"{CRLF}; {OLDER}", f"git stash -q; git stash pop -q; {EDIT}", EDITED),
    "autocrlf and a checkout": (CRLF, f"{COMMIT}; git checkout -q main; git checkout -q work", EDITED),
    "autocrlf and a restore": (CRLF, f"{EDIT}; git checkout -q a.txt", {}),
    "sparse checkout": (
        SPARSE,
        "echo z >> in/x; git commit -qam Mine; git sparse-checkout set out",
        {"in/x": "+z"},
    ),
    "submodule update": (
        "git clone -q . ../lib; git submodule -q add ../lib sub; git commit -qm Sub;"
        "git -C ../lib revert HEAD",
        f"git submodule -q update --remote; {EDIT}",
        EDITED,
    ),
}


@pytest.fixture
def parted() -> Iterator[Stage]:
    """On `work`, which has a commit of the person's, while `main` has one from upstream."""
    with Stage() as stage:
        stage.commit({"a.txt": NUMBERS, "b.txt": lines("red green blue"), ".gitignore": "*.log\n"})
        stage.sh(
            "git branch work; echo upstream >> a.txt; git commit -qam Upstream; git checkout -q work;"
            "echo person >> b.txt; echo private > p.txt; git add .; git commit -qm Person"
        )
        yield stage


@pytest.mark.parametrize("in_one_call", [False, True])
@pytest.mark.parametrize("case", CASES)
def test_only_what_the_session_wrote_is_its_own(parted, case, in_one_call):
    before, script, diff = CASES[case]
    parted.sh(before)
    a = parted.session()
    for command in [script] if in_one_call else script.split(";"):
        a.runs(command)

    assert a.diff() == diff
    assert not any(entry.unseen_work for entry in a.changes().left_out)
