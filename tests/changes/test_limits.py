"""Past each stated limit the rest is named, and neither the work nor the memory grows with it."""

import tracemalloc
from collections.abc import Iterator
from contextlib import contextmanager

import pytest

from handoff_review.changes.model.change_set import ChangeSet, Scope
from handoff_review.changes.model.git_moves import MAX_TRANSITIONS
from handoff_review.changes.model.versions import MAX_BYTES_AT_ONCE, MAX_FILE_BYTES
from handoff_review.workspace.git.command import Git
from tests.changes.stage import Stage

pytestmark = pytest.mark.slow


@pytest.fixture
def stage() -> Iterator[Stage]:
    with Stage() as stage:
        stage.commit({"a.txt": "one\n"})
        yield stage


@contextmanager
def memory_under(most: float) -> Iterator[None]:
    tracemalloc.start()
    try:
        yield
        assert tracemalloc.get_traced_memory()[1] < most
    finally:
        tracemalloc.stop()


def uncommitted(stage: Stage, **scope) -> ChangeSet:
    return stage.wait(stage.timelines.range_changes(str(stage.project), "HEAD", Scope(**scope)))


def test_a_file_of_a_terabyte_is_never_read(stage):
    a = stage.session()
    with memory_under(MAX_FILE_BYTES):
        with a.running("./generate"), open(stage.project / "huge.txt", "w") as file:
            file.truncate(1 << 40)
        answers = a.changes(), uncommitted(stage)

    for changes in answers:
        assert [(entry.path, entry.reason) for entry in changes.left_out] == [
            ("huge.txt", "too large: over 5 MB")
        ]


def test_a_file_just_within_the_limit_is_shown(stage):
    text = "".join(f"{number:079}\n" for number in range(MAX_FILE_BYTES // 80))
    stage.commit({"long.txt": text})
    a = stage.session()
    a.replaces("long.txt", f"{7:079}", "seven")

    assert a.diff() == {"long.txt": f"-{7:079} +seven"}


@pytest.mark.parametrize("command", ["git read-tree -u --reset HEAD~", "git read-tree -u --reset many"])
def test_ten_times_the_bytes_that_one_call_may_delete_or_write(stage, command):
    budget = MAX_BYTES_AT_ONCE // 32
    for module in (
        "changes.record.updates",
        "changes.attribute.diff_cache",
        "changes.diff.git_range",
        "workspace.git.commits",
    ):
        stage.patch(f"{module}.MAX_BYTES_AT_ONCE", budget)
    stage.commit({f"many/{n}.txt": f"{n:099}\n" * (budget // 1000) for n in range(100)})
    stage.sh("git checkout -qb many; git checkout -q --detach" + " HEAD~" * command.endswith("many"))
    uncommitted(stage)  # for its imports
    a = stage.session()
    with memory_under(3 * budget):
        a.runs(command)
        stage.wait(stage.timelines.authors_of(a.workspace, "a.txt"))
    for ask in (a.changes, lambda: uncommitted(stage)):
        with memory_under(8 * budget):
            changes = ask()

        assert 0 < len(changes.files) <= 11
        assert changes.left_out[-1].path.endswith("more files")
        assert all(entry.unseen_work for entry in changes.left_out)


def test_past_the_most_files_in_a_diff_the_rest_are_named_until_it_is_narrowed(stage):
    for module in ("attribute.diff_cache", "diff.git_range"):
        stage.patch(f"changes.{module}.MAX_FILES_IN_A_DIFF", 3)
    a = stage.session()
    a.runs("mkdir gen; touch gen/{1..4}; echo mine > z.txt")

    for ask in (a.changes, lambda **scope: uncommitted(stage, **scope)):
        assert [file.path for file in ask().files] == ["gen/1", "gen/2", "gen/3"]
        assert [entry.path for entry in ask().left_out if "--exclude" in entry.reason] == ["gen/4", "z.txt"]
        assert [file.path for file in ask(exclude=("gen",)).files] == ["z.txt"]


def test_weeks_of_git_work_between_two_looks_cost_few_processes(stage):
    stage.sh("git checkout -qb other; echo theirs >> a.txt; git commit -qam Theirs; git checkout -q main")
    a = stage.session()
    a.writes("b.txt", "mine\n")
    stage.restart(lambda: stage.sh(f"for n in {{0..{MAX_TRANSITIONS}}}; do git checkout -q -; done"))
    commands, run = [], Git.run
    stage.patch(
        "workspace.git.command.Git.run", lambda *words, **more: commands.append(words) or run(*words, **more)
    )

    assert a.diff() == {"b.txt": "+mine"}
    assert len(commands) < MAX_TRANSITIONS / 2
