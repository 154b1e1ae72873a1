"""Tests that were deleted, switched off or stripped of assertions, as opposed to moved or rewritten."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property

from handoff_review.reviews.checks.changed_file import ChangedFile
from handoff_review.reviews.checks.frameworks import (
    Framework,
    Test,
    find_tests,
    framework_of,
    indentation,
    is_code,
)
from handoff_review.reviews.checks.wording import CheckMessage
from handoff_review.reviews.model.report import ReportedFinding, Severity

_DEFINITION = re.compile(
    r"\b(?:def|class|func|fn|function|struct|enum|interface|module|export const)\s+"
    r"(?:\([^)\n]{0,80}\) *)?(\w{4,})"
)
_WORD = re.compile(r"\w+")
_CALL = re.compile(r"\b(\w+) ?\(")
_CONDITION = re.compile(
    r"(?:\} *)?(?:if|else|elif|elsif|unless|except|catch|rescue|case|when|default|guard)\b"
)
_MOST_NAMED = 10


def weakened_tests(files: list[ChangedFile]) -> Iterator[ReportedFinding]:
    suites = _suites(files)
    rest = _RestOfChange(files, suites)
    for suite in suites:
        yield from _deleted(suite, rest)
        yield from _skipped(suite)
        yield from _lost_assertions(suite, rest)


def edited_tests(files: list[ChangedFile]) -> Iterator[tuple[str, list[str]]]:
    """Each file in which existing tests were changed or removed, with their names.

    It has no names if lines went only from around them, as from a table of cases or a fixture.
    """
    for suite in _suites([file for file in files if file.before]):
        names = [test.name for test, _now in suite.edited] + [f"{test.name} (gone)" for test in suite.gone]
        if names or (suite.file.is_test and any(hunk.old for hunk in suite.file.hunks)):
            yield suite.file.path, names


def _suites(files: list[ChangedFile]) -> list["_Suite"]:
    return [
        _Suite(file, framework)
        for file in files
        if (framework := framework_of(file.path)) and (file.is_test or file.path.endswith(".rs"))
    ]


class _Suite:
    """One file's tests, paired by name. Among tests with the same name, unchanged ones pair first."""

    def __init__(self, file: ChangedFile, framework: Framework) -> None:
        self.file, self.framework = file, framework
        self.tests = find_tests(file.new, framework)
        old = find_tests(file.old, framework)
        waiting: dict[str, list[Test]] = {}
        for test in _changed(self.tests, old):
            waiting.setdefault(test.name, []).append(test)
        self.gone: list[Test] = []
        self.edited: list[tuple[Test, Test]] = []
        for test in _changed(old, self.tests):
            if waiting.get(test.name):
                self.edited.append((test, waiting[test.name].pop(0)))
            else:
                self.gone.append(test)
        self.fresh = [test for tests in waiting.values() for test in tests]


def _changed(tests: list[Test], others: list[Test]) -> Iterator[Test]:
    unchanged = Counter((test.name, test.body) for test in others)
    for test in tests:
        unchanged[test.name, test.body] -= 1
        if unchanged[test.name, test.body] < 0:
            yield test


class _RestOfChange:
    """What the rest of the change says about a test that lost something."""

    def __init__(self, files: list[ChangedFile], suites: list[_Suite]) -> None:
        self._files = files
        self._suites = suites
        self.fresh_names = {test.name for suite in suites for test in suite.fresh}

    @cached_property
    def added_lines(self) -> set[str]:
        return {suite.file.new[index].strip() for suite in self._suites for index in suite.file.added}

    @cached_property
    def _removed_definitions(self) -> set[str]:
        sources = [file for file in self._files if not file.is_test]
        before = {name for file in sources for name in _DEFINITION.findall(file.before)}
        return before - {name for file in self._files for name in _DEFINITION.findall(file.after)}

    def uses_removed_code(self, lines: Sequence[str]) -> bool:
        return not self._removed_definitions.isdisjoint(_WORD.findall(" ".join(lines)))

    def was_moved(self, test: Test) -> bool:
        distinctive = test.assertions or [line for line in test.body if _WORD.search(line)]
        kept = sum(line in self.added_lines for line in distinctive)
        return test.name in self.fresh_names or 2 * kept > len(distinctive)


def _deleted(suite: _Suite, rest: _RestOfChange) -> Iterator[ReportedFinding]:
    lost = [test for test in suite.gone if not (rest.was_moved(test) or rest.uses_removed_code(test.body))]
    if not lost or not (lost := _not_replaced(suite, lost)):
        return
    names = ", ".join(test.name for test in lost[:_MOST_NAMED]) + ("…" if len(lost) > _MOST_NAMED else "")
    yield suite.file.finding(
        Severity.MAJOR,
        CheckMessage.DELETED.format(name=names)
        if len(lost) == 1
        else CheckMessage.SEVERAL_DELETED.format(n=len(lost)),
        CheckMessage.DELETED_ADVICE.format(names=names),
        _line_after(suite.file, lost[0]),
    )


def _hunk_at(file: ChangedFile, old_line: int) -> int:
    return bisect_right(file.hunks, old_line, key=lambda hunk: hunk.old.start) - 1


def _not_replaced(suite: _Suite, lost: list[Test]) -> list[Test]:
    """A new test in the same file may be an old one rewritten, or several folded into one."""
    if not suite.fresh:
        return lost
    replacing = {
        bisect_right(suite.file.hunks, test.line, key=lambda hunk: hunk.new.start) - 1 for test in suite.fresh
    }
    vocabulary = {word for test in suite.fresh for word in _WORD.findall(" ".join(test.body))}

    def is_replaced(test: Test) -> bool:
        words = set(_WORD.findall(" ".join(test.body)))
        return _hunk_at(suite.file, test.line) in replacing or len(words & vocabulary) >= 0.8 * len(words)

    return [test for test in lost if not is_replaced(test)]


def _line_after(file: ChangedFile, test: Test) -> int | None:
    """The nearest line with text to where the test was."""
    at = file.hunks[max(_hunk_at(file, test.line), 0)].new.start
    nearby = [*range(at, min(at + 5, len(file.new))), *range(min(at, len(file.new)) - 1, max(at - 6, -1), -1)]
    return next((index for index in nearby if file.new[index].strip()), None)


def _skipped(suite: _Suite) -> Iterator[ReportedFinding]:
    file, skips = suite.file, re.compile(suite.framework.skips)
    had = Counter(line.strip() for line in file.old if skips.match(line.strip()))
    now = [index for index, line in enumerate(file.new) if skips.match(line.strip())]
    if len(now) <= had.total():
        return
    fresh = set(suite.fresh)
    for index in now:
        line = file.new[index].strip()
        if index not in file.added or _is_conditional(file.new, index):
            continue
        test = _test_at(suite, index)
        if re.match(r"[\w.]+\.only\b|f(?:it|describe)\b", line):
            yield file.finding(Severity.MAJOR, CheckMessage.FOCUSED, CheckMessage.FOCUSED_ADVICE, index)
        elif test not in fresh or ".todo" not in line:
            yield file.finding(
                Severity.MINOR if test in fresh else Severity.MAJOR,
                CheckMessage.SKIPPED.format(name=test.name) if test else CheckMessage.SEVERAL_SKIPPED,
                CheckMessage.SKIPPED_ADVICE,
                index,
            )


def _test_at(suite: _Suite, index: int) -> Test | None:
    """The test that a marker stands above, on or in."""
    lines = suite.file.new
    number = bisect_right(suite.tests, index, key=lambda test: test.line)
    if lines[index].lstrip().startswith(("@", "#[", "[")):
        below = suite.tests[number] if number < len(suite.tests) else None
        return below if below and indentation(lines[below.line]) == indentation(lines[index]) else None
    above = suite.tests[number - 1] if number else None
    inside = above and (above.line == index or indentation(lines[above.line]) < indentation(lines[index]))
    return above if inside else None


def _is_conditional(lines: list[str], index: int) -> bool:
    depth = indentation(lines[index])
    for line in reversed(lines[max(index - 30, 0) : index]):
        if is_code(line.strip()) and line.strip() != "{" and indentation(line) < depth:
            if _CONDITION.match(line.strip()):
                return True
            depth = indentation(line) + line.strip().startswith(")")
    return False


def _lost_assertions(suite: _Suite, rest: _RestOfChange) -> Iterator[ReportedFinding]:
    for old, new in suite.edited:
        lost = len(old.assertions) - len(new.assertions)
        if lost <= 0:
            continue
        removed = list((Counter(old.assertions) - Counter(new.assertions)).elements())
        if rest.added_lines.issuperset(removed) or rest.uses_removed_code(removed):
            continue
        # A new assertion, or a call that is new to the test, may check the same in another way.
        calls = set(_CALL.findall(" ".join(new.body))) - set(_CALL.findall(" ".join(old.body)))
        helpers = [call for call in calls if not re.match(r"(?i)print|log|assert|expect|to[A-Z]|skip", call)]
        if helpers or not set(new.assertions) <= set(old.assertions):
            continue
        left = len(new.assertions)
        yield suite.file.finding(
            Severity.MINOR if left else Severity.MAJOR,
            (CheckMessage.WEAKENED if left else CheckMessage.EMPTIED).format(
                n=lost, total=lost + left, name=new.name
            ),
            CheckMessage.WEAKENED_ADVICE.format(code=removed[0][:200]),
            new.line,
        )
