"""Finds the tests in a file by how the common frameworks declare, switch off and assert. No parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise


@dataclass(frozen=True)
class Framework:
    """Patterns for one language's test frameworks."""

    declares: str  # matches at a line's start; its last group is the test's name
    skips: str  # matches at a line's start, and only unconditional skips
    marks: str = ""  # where set, a declaration is a test only below such a line


_TITLE = r"""(?:"([^"]*)"|'([^']*)'|`([^`]*)`|$)"""
_FUNCTION = r"(?:[\w<>\[\],?]+ +){0,5}(?:`([^`]+)`|(\w+)) ?[(<]"
_JS_BLOCK = r"(?:it|test|describe|context|suite|specify)(?:\.(?:describe|concurrent|serial))?"
_ANNOTATED = r"@(?:[\w.]+\.)?(?:Test|ParameterizedTest|RepeatedTest|TestFactory)\b"

_FRAMEWORKS = {
    "py": Framework(
        r"(?:async +)?def +(test\w*)",
        r"(?:@|pytestmark *= *\[?)(?:\w+\.)*(?:(?:skip|expectedFailure)\b"
        r"|xfail\b(?!\((?!reason|strict|raises|\)))|skip[iI]f\(True|skipUnless\(False)"
        r"|(?:pytest\.(?:skip|xfail)|self\.skipTest|raise [\w.]*SkipTest)\b",
    ),
    "js jsx mjs cjs ts tsx mts cts": Framework(
        rf"(?:await |Deno\.)?[xf]?(?:it|test|specify)"
        r"(?:\.(?:skip|only|todo|fixme|failing|concurrent|serial))*"
        rf"(?:\.\w+\(.*?\))?\( *{_TITLE}",
        rf"""{_JS_BLOCK}\.(?:skip|only|todo|fixme|failing)(?:\.each|\( *(?:["'`)]|true|$))"""
        r"|(?:x(?:it|test|describe|context)|f(?:it|describe))[(.]|(?:this|t)\.skip\(",
    ),
    "go": Framework(r"func +(?:\([^)]*\) *)?((?:Test|Fuzz)\w*)\(", r"(?:t|s\.T\(\))\.Skip(?:f|Now)?\("),
    "rs": Framework(
        r"(?:pub +)?(?:async +)?fn +(\w+)", r"#\[ignore\b", r"#\[(?:\w+::)*(?:test|rstest|test_case)\b"
    ),
    "java kt groovy scala": Framework(
        rf"(?:@\w+ +)*{_FUNCTION}", r"(?:@Test +)?@(?:Disabled|Ignore)\b", _ANNOTATED
    ),
    "cs": Framework(
        _FUNCTION,
        r"\[(?:\w+, *)?(?:Ignore\b|(?:Fact|Theory)\(.*\bSkip *=)|Assert\.(?:Ignore|Inconclusive)\(",
        r"\[(?:Fact|Theory|Test|TestCase|TestMethod|DataTestMethod)\b",
    ),
    "rb": Framework(
        rf"def +(test_\w+)|[xf]?(?:it|test|specify|scenario)[ (]+{_TITLE}",
        r"(?:x(?:it|describe|context|specify|scenario)|fit|fdescribe|skip|pending)\b"
        r"(?! *[=:.])(?!.* (?:if|unless) )",
    ),
    "php": Framework(
        rf"(?:public +)?function +(test\w*)|(?:it|test)\( *{_TITLE}",
        r"(?:\$this->|self::|static::)markTest(?:Skipped|Incomplete)\(",
    ),
    "swift": Framework(
        r"(?:@Test\b.*?func +(\w+)|func +(test\w*))", r"throw XCTSkip\(|@Test\(.*\.disabled\((?!if)"
    ),
    "c cc cpp cxx": Framework(
        rf"(?:TYPED_)?TEST(?:_[FP])?\( *\w+, *(?:DISABLED_)?(\w+)|TEST_CASE\( *{_TITLE}",
        r"(?:TYPED_)?TEST(?:_[FP])?\(.*\bDISABLED_|GTEST_SKIP\(",
    ),
    "ex exs": Framework(rf"test +{_TITLE}", r"@(?:module|describe)?tag +:skip\b"),
    "dart": Framework(rf"test(?:Widgets)?\( *{_TITLE}", r"@Skip\(|.*\bskip: *(?:true|['\"])"),
}
_BY_EXTENSION = {extension: framework for key, framework in _FRAMEWORKS.items() for extension in key.split()}


def framework_of(path: str) -> Framework | None:
    return _BY_EXTENSION.get(path.rpartition(".")[2])


_COMMENT = ("#", "//", "/*", "* ", "*/")
_ASSERTION = re.compile(
    r"(?<![a-z])(?:assert|expect(?:\b|[A-Z_])|refute|should\b|verify|require\.[A-Z])|Assert|ASSERT|EXPECT_"
    r"|\b(?:REQUIRE|CHECK)\w*\(|\.Should\w*\(|\.(?:raises|warns|fail)\("
    r"|\bt\.(?:Error|Fatal|Fail|is\b|not|ok|true|false|throws|same|match|\w*[eE]qual)"
)
_EMPTY_ASSERTION = re.compile(
    r"(?:self\.|Assert\.|\$this->)?(?:assert(?:\.ok|True|!)?|True|IsTrue|expect)[ (]+(?:true|1)\b"
    r"(?: *== *1| *,.*)?\)?(?:\.to\w+\((?:true|1)?\))?;?$|assert\b.* or True$",
    re.IGNORECASE,
)
_ENDS_A_TEST = re.compile(
    r"[@}]|\);?$|end\b|(?:async |pub )?(?:def|class|func|fn|describe|context|if __name__)\b"
)
_LONGEST_LINE = 500


@dataclass(frozen=True)
class Test:
    name: str
    line: int  # of its declaration, from 0
    body: tuple[str, ...]  # stripped, without comments and blank lines

    @cached_property
    def assertions(self) -> list[str]:
        return [line for line in self.body if _ASSERTION.search(line) and not _EMPTY_ASSERTION.match(line)]


def is_code(line: str) -> bool:
    return bool(line) and (not line.startswith(_COMMENT) or line.startswith(("#[", "#expect")))


def find_tests(lines: list[str], framework: Framework) -> list[Test]:
    declares, marks = re.compile(framework.declares), re.compile(framework.marks)
    declarations: dict[int, re.Match[str]] = {}
    marked = False
    for index, line in enumerate(lines):
        start = line.lstrip()[:_LONGEST_LINE]
        marked = marked or bool(marks.match(start))
        if marked and (found := declares.match(start.rstrip())):
            declarations[index], marked = found, False
    tests = []
    for index, stop in pairwise([*declarations, len(lines)]):
        found = declarations[index]
        body = list(_body(lines[index + 1 : stop], indentation(lines[index])))
        # With no title here, a formatter has put it on the next line.
        name = found[found.lastindex] if found.lastindex else "".join(body[:1]).strip("\"'`,")
        if _ASSERTION.search(rest := found.string[found.end() :]):
            body.insert(0, rest)
        tests.append(Test(name, index, tuple(body)))
    return tests


def _body(lines: list[str], depth: int) -> Iterator[str]:
    for line in lines:
        code = line.strip()[:_LONGEST_LINE]
        if indentation(line) <= depth and _ENDS_A_TEST.match(code):
            return
        if is_code(code):
            yield code


def indentation(line: str) -> int:
    return len(line) - len(line.lstrip())
