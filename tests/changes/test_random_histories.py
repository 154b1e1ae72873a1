"""Seeded random histories against a model in which every line is unique and names its author."""

import itertools
import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest

from handoff_review.changes.model.change_set import ChangeSet
from handoff_review.sessions.model.events import TurnEnded
from tests.changes.stage import Actor, Stage, changed_lines

PERSON = "person"
COMMIT = "git add -A; git commit -qm Work --allow-empty"
# Files merge by union, so that only renames and deletions conflict.
GIT_COMMANDS = (
    COMMIT,
    f"{COMMIT}; git rebase -q main || git rebase --abort",
    f"{COMMIT}; git merge -q main || git merge --abort",
    f"{COMMIT}; git checkout -q main; git checkout -q work",
    "git stash -qu; git stash pop -q || true",
)


class Play:
    def __init__(self, stage: Stage, seed: int) -> None:
        self.stage, self.dice = stage, random.Random(seed)
        self.numbers = itertools.count()
        self.anyones: set[str] = set()  # written when several may have, so added and removed can cancel out
        self.removed_by: dict[str, set[str]] = {}
        files = {
            f"{folder}f{n}.txt": "".join(self.new("base", 12)) for n, folder in enumerate(("", "", "x/"))
        }
        stage.commit(files | {".gitattributes": "*.txt merge=union\n"})
        stage.sh("git checkout -qb work; git clone -q -b main . ../upstream")
        self.change(PERSON, self.pick())
        self.sessions = [stage.session("A"), stage.session("B")]

    def new(self, author: str, count: int) -> list[str]:
        return [f"{author} {next(self.numbers)}\n" for _ in range(count)]

    def pick(self, root: Path | None = None) -> Path:
        return self.dice.choice(sorted((root or self.stage.project).rglob("*.txt")))

    def changed(self, author: str, file: Path) -> str:
        lines = file.read_text().splitlines(keepends=True)
        for _ in range(self.dice.randint(1, 2)):
            start = self.dice.randint(0, len(lines))
            stop = start + self.dice.randint(0, 2)
            for line in lines[start:stop]:
                self.removed_by.setdefault(line.strip(), set()).add(author)
            lines[start:stop] = self.new(author, self.dice.randint(0, 3))
        return "".join(lines)

    def change(self, author: str, file: Path, *, in_doubt: bool = False) -> None:
        before, after = file.read_text(), self.changed(author, file)
        self.stage.write(file, after)
        if in_doubt:
            self.anyones |= set(after.splitlines()) - set(before.splitlines())

    def move(self) -> None:
        one, other = self.dice.sample(self.sessions, 2)
        moves: list[Callable[[Actor, Actor], None]] = [self.edit, self.shell] * 3
        moves += [self.save, self.overlap, self.interrupt, self.create, self.rename, self.restart]
        moves += [self.upstream, self.git, self.git, self.away]
        self.dice.choice(moves)(one, other)

    def edit(self, one: Actor, _: Actor) -> None:
        file = self.pick()
        one.writes(file, self.changed(one.name, file))

    def shell(self, one: Actor, _: Actor) -> None:
        with one.running():
            for _ in range(2):
                self.change(one.name, self.pick())

    def save(self, one: Actor, _: Actor) -> None:
        self.change(PERSON, self.pick())
        with one.running():
            file = self.pick()
            self.stage.saves(str(file), self.changed(PERSON, file))

    def overlap(self, one: Actor, other: Actor) -> None:
        with one.running(), other.running():
            self.change(one.name, self.pick(), in_doubt=True)
            self.change(other.name, self.pick(), in_doubt=True)

    def interrupt(self, one: Actor, _: Actor) -> None:
        one.begins("make")
        self.change(self.dice.choice([one.name, PERSON]), self.pick(), in_doubt=True)
        one.does(TurnEnded(interrupted=True))

    def create(self, one: Actor, _: Actor) -> None:
        with one.running():
            self.stage.write(f"d{next(self.numbers)}/new.txt", "".join(self.new(one.name, 6)))

    def rename(self, one: Actor, _: Actor) -> None:
        file = self.pick()
        if file.read_text():
            with one.running():
                file.rename(file.with_name(f"r{next(self.numbers)}.txt"))

    def restart(self, *_: Actor) -> None:
        self.stage.restart(lambda: self.change(PERSON, self.pick()))

    def upstream(self, *_: Actor) -> None:
        clone = self.stage.root / "upstream"
        self.change("upstream", self.pick(clone))
        self.stage.sh(f"{COMMIT}; git push -q", clone)

    def git(self, one: Actor, _: Actor) -> None:
        script = self.dice.choice(GIT_COMMANDS)
        if self.dice.random() < 0.3:
            self.stage.sh(script)
            return
        with one.running(script):
            if self.dice.random() < 0.5:
                self.change(one.name, self.pick())
            self.stage.sh(script)

    def away(self, one: Actor, other: Actor) -> None:
        stash = ("git stash -qu", "git stash pop -q || true")
        there, back = self.dice.choice([stash, (f"{COMMIT}; git checkout -q main", "git checkout -q work")])
        one.runs(there)
        other.runs(back)

    def check(self, name: str, changes: ChangeSet) -> None:
        on_disk = {
            line for file in self.stage.project.rglob("*.txt") for line in file.read_text().splitlines()
        }
        shown = {line for file in changes.files for line in changed_lines(file.patch)}
        # A union merge can bring a removed line back. Git brought that one in.
        wanted = {f"+{line}" for line in on_disk - self.removed_by.keys() if line.startswith(f"{name} ")}
        for line, removers in self.removed_by.items():
            if removers == {name} and line not in on_disk | self.anyones and not line.startswith(f"{name} "):
                wanted.add(f"-{line}")
        assert wanted - shown == set(), f"{wanted - shown} missing for {name}"
        for line in (line for file in changes.files if file.certain for line in changed_lines(file.patch)):
            is_own = line.startswith(f"+{name} ") or (
                line[0] == "-" and name in self.removed_by.get(line[1:], ())
            )
            assert is_own, f"{line} is not {name}'s"


def play(seed: int, watcher: str, moves: int) -> list[object]:
    seen: list[object] = []
    with Stage(watcher=watcher) as stage:
        game = Play(stage, seed)
        for _ in range(moves):
            game.move()
            for session in game.sessions:
                changes = session.changes()
                game.check(session.name, changes)
                seen.append(changes.files)
        for session in game.sessions:
            if (changes := session.changes()).files:
                stage.without(changes)
    return seen


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(8))
def test_every_line_has_its_owner_by_watcher_and_by_scan(seed):
    assert play(seed, "portable" if seed % 4 == 0 else "native", 20) == play(seed, "none", 20)


@dataclass
class Slot:
    """A place in a file. Only one author ever changes it, so the file without that author is known."""

    first: str
    now: str
    author: str = ""


def edit_slots(slots: list[Slot], author: str, dice: random.Random, numbers: Iterator[int]) -> None:
    """One change to a few neighbouring lines. A replaced line keeps its first two words."""
    at = dice.randrange(len(slots))
    kind = dice.choice(["replace", "replace", "delete", "insert"])
    if kind == "insert":
        # Beside a deleted line, nobody could tell which side was meant.
        if all(slot.now for slot in slots[max(at - 1, 0) : at + 1]):
            name = next(numbers)
            slots.insert(at, Slot("", f"k{name} v{name} {author}\n", author))
        return
    for slot in slots[at : at + dice.randint(1, 3)]:
        if slot.now and slot.author in ("", author):
            slot.author = author
            slot.now = (
                "" if kind == "delete" else f"{' '.join(slot.now.split()[:2])} {author}{next(numbers)}\n"
            )


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(6))
def test_taking_a_patch_back_gives_the_file_that_the_model_expects(seed):
    dice, numbers = random.Random(seed), itertools.count(100)
    files = {
        f"f{n}.txt": [Slot(line, line) for line in map("k{0} v{0}\n".format, range(8))] for n in range(25)
    }

    def text(slots: list[Slot], without: str | None = None) -> str:
        return "".join(slot.first if slot.author == without else slot.now for slot in slots)

    def edit_all(author: str) -> None:
        for path, slots in files.items():
            edit_slots(slots, author, dice, numbers)
            stage.write(path, text(slots))

    with Stage() as stage:
        stage.commit({path: text(slots) for path, slots in files.items()})
        sessions = [stage.session("A"), stage.session("B")]
        for session in dice.sample(sessions * 3, 6):
            with session.running():
                edit_all(session.name)
            edit_all(PERSON)
        for session in sessions:
            copy = stage.without(session.changes())
            for path, slots in files.items():
                assert (copy / path).read_text() == text(slots, without=session.name)


@pytest.mark.soak
@pytest.mark.parametrize("seed", range(100, 300))
def test_longer_histories(seed):
    assert play(seed, "native", 40) == play(seed, "none", 40)
