"""The order in which a change is read: by folder, each file before its tests."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from handoff_review.changes.model.change_set import FileChange
from handoff_review.reviews.model.review import Kind

_TEST_FOLDERS = {"test", "tests", "__tests__", "spec", "specs", "testing", "testdata", "e2e"}
_TEST_NAME = re.compile(r"tests?[_-]|Test(?=[A-Z])")
_TEST_ENDING = re.compile(r"([._-](tests?|spec|unittest)|(?<=[a-z0-9])(Tests?|Spec|IT))$")
_FOLDER_MODULES = {"__init__", "index", "mod"}
_MOST_COMPARED = 20  # past this many files of one name, only the folder's name pairs them with a test
_LAST: list[Kind | None] = [None, "formatting", "minified", "generated"]


def in_reading_order(files: Sequence[FileChange], kinds: Mapping[str, Kind]) -> list[FileChange]:
    by_path = {file.path: file for file in files}
    paths = [path for group in related_files(by_path) for path in group]
    return [by_path[path] for path in sorted(paths, key=lambda path: _LAST.index(kinds.get(path)))]


def related_files(paths: Iterable[str]) -> list[list[str]]:
    """Each file with its tests. A test of no changed file follows the folder that is named like its own."""
    groups: dict[str, list[str]] = {}
    by_subject: dict[str, list[str]] = defaultdict(list)
    tests = []
    for path in sorted(paths, key=lambda path: (path.split("/")[:-1], path)):
        subject, is_test = _subject(path)
        if is_test:
            tests.append((path, subject))
        else:
            groups[path] = [path]
            by_subject[subject].append(path)
    last_in_folder = {_folder_name(path): path for path in groups}
    by_folder = {(subject, _folder_name(path)): path for subject, same in by_subject.items() for path in same}
    following: dict[str | None, list[list[str]]] = defaultdict(list)
    for test, subject in tests:
        candidates = by_subject.get(subject, [])
        if len(candidates) > _MOST_COMPARED:
            candidates = [path] if (path := by_folder.get((subject, _folder_name(test)), "")) else []
        source = max(candidates, key=lambda path: _closeness(path, test), default=None)
        folder = _folder_name(test)
        # `tests/cart/test_model.py` is about `cart/`, even if only another folder's `model.py` has changed.
        if source and (not folder or folder not in last_in_folder or folder in source.split("/")):
            groups[source].append(test)
        else:
            following[last_in_folder.get(folder)].append([test])
    ordered = [each for path, group in groups.items() for each in (group, *following.get(path, ()))]
    return ordered + following[None]


def _subject(path: str) -> tuple[str, bool]:
    """What a file is named after, and whether it is a test."""
    *folders, name = path.split("/")
    stem = name.rpartition(".")[0] or name
    bare = stem[start.end() :] if (start := _TEST_NAME.match(stem)) else _TEST_ENDING.sub("", stem)
    subject = _folder_name(path) if bare in _FOLDER_MODULES else bare
    is_test = bare != stem or not _TEST_FOLDERS.isdisjoint(folders)
    return subject.lower().replace("_", "").replace("-", ""), is_test


def _folder_name(path: str) -> str:
    """The innermost one that isn't just for tests."""
    return next((name for name in path.split("/")[-2::-1] if name not in _TEST_FOLDERS), "")


def _closeness(path: str, test: str) -> tuple[bool, int, int]:
    folders, others = set(path.split("/")[:-1]), set(test.split("/")[:-1])
    is_same_language = path.rpartition(".")[2][:2] == test.rpartition(".")[2][:2]
    return is_same_language, len(folders & others), -len(folders - others)
