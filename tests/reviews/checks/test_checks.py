from gettext import NullTranslations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from handoff_review.changes.model.change_set import ChangeSet, Discarded, FileChange
from handoff_review.reviews.checks import run_checks
from handoff_review.reviews.checks.wording import CheckMessage, translated
from handoff_review.reviews.model.anchors import place
from handoff_review.reviews.model.report import MAX_FINDINGS
from handoff_review.text.i18n import catalog
from tests.support.secrets import github_token, noise, private_key_lines

OURS, THEIRS = "<" * 7 + " HEAD", ">" * 7 + " topic"


def check(*files, discarded=()):
    """Each file is its path, its text before and its text after."""
    changes = [FileChange(path, "modified", before, after, "", b"", 0, 0) for path, before, after in files]
    return run_checks(ChangeSet("/w", 0, tuple(changes), discarded=discarded))


def titles(*files):
    return [finding.title for finding in check(*files)]


def test_an_added_secret_is_placed_and_not_quoted():
    after = f'import os\n\nTOKEN = "{github_token()}"\n'
    [finding] = check(("app.py", "import os\n", after))
    assert (finding.severity, finding.title, finding.line) == (
        "blocker",
        "A secret was added: GitHub token",
        3,
    )
    assert github_token()[4:12] not in finding.model_dump_json()
    assert place(after, None, None, finding.quote).line == 3


def test_a_private_key_is_one_finding():
    key = private_key_lines()
    [finding] = check(("deploy.sh", None, "\n".join(key)))
    assert (finding.line, finding.end_line) == (2, len(key) - 1)
    assert key[1][:10] not in finding.model_dump_json()


def test_a_hard_coded_password_counts_outside_tests_and_prose():
    line = 'password = "hunter2"\n'
    findings = check(*[(path, None, line) for path in ("db.py", "tests/test_db.py", "README.md")])
    assert [(finding.path, finding.severity) for finding in findings] == [("db.py", "major")]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        pytest.param(f"a = '{github_token()}'\n", f"b = '{github_token()}'\n", id="already there"),
        pytest.param(f"a = '{github_token()}'\n", "", id="removed"),
        pytest.param("", "a = 'gh" + "p_" + "x" * 36 + "'\n", id="a blank"),
        pytest.param("", f"a = '{github_token()}'  # gitleaks:allow\n", id="waived"),
    ],
)
def test_no_alarm_about_a_secret(before, after):
    assert titles(("a.py", before, after)) == []


@pytest.mark.parametrize(
    ("path", "before", "after", "spans"),
    [
        ("a.py", "", f"a\n{OURS}\nb\n=======\nc\n{THEIRS}\n", [(2, 6)]),
        ("a.py", "", f"\ufeff{OURS}\r\nb\r\n=======\r\nc\r\n{THEIRS}\r\n", [(1, 5)]),
        ("a.py", "", f"c\n{THEIRS}\n", [(2, 2)]),
        ("a.md", "", f"{OURS}\n```\n=======\n{THEIRS}\n", [(1, 4)]),
        ("a.md", "", f"```\n{OURS}\n=======\n{THEIRS}\n```\n", []),
        ("a.rst", "", "Heading\n=======\n", []),
        ("a.py", f"{OURS}\nb\n{THEIRS}\n", f"{OURS}\nb\n{THEIRS}\nc\n", []),
    ],
)
def test_conflict_markers(path, before, after, spans):
    assert [(finding.line, finding.end_line) for finding in check((path, before, after))] == spans


# A test named NAME that holds BODY; an assertion; and the edit that switches the test off.
LANGUAGES = {
    "test_a.py": ("def test_NAME():\n    BODY\n", "assert NAME(1) == 2", ("def", "@pytest.mark.skip\ndef")),
    "tests/a.py": (
        "    def test_NAME(self):\n        BODY\n",
        "self.assertEqual(NAME(1), 2)",
        ("(self):", "(self):\n        self.skipTest('later')"),
    ),
    "a.test.ts": ("it('NAME', () => {\n  BODY\n});\n", "expect(NAME(1)).toBe(2);", ("it(", "it.skip(")),
    "a.spec.js": (
        "test(\n  'NAME',\n  () => {\n    BODY\n  },\n);\n",
        "assert.ok(NAME(1));",
        ("test(", "xtest("),
    ),
    "a_test.go": (
        "func TestNAME(t *testing.T) {\n\tBODY\n}\n",
        "require.True(t, NAME(1))",
        ("T) {", "T) {\n\tt.Skip()"),
    ),
    "src/a.rs": (
        "#[test]\nfn checks_NAME() {\n    BODY\n}\n",
        "assert_eq!(NAME(1), 2);",
        ("fn", "#[ignore]\nfn"),
    ),
    "ATest.java": (
        "@Test\nvoid NAME() {\n  BODY\n}\n",
        "assertEquals(2, NAME(1));",
        ("void", "@Disabled\nvoid"),
    ),
    "ATest.kt": ("@Test\nfun `NAME`() {\n  BODY\n}\n", "assertTrue(NAME(1))", ("fun", "@Ignore\nfun")),
    "ATests.cs": (
        "[Fact]\npublic void NAME()\n{\n  BODY\n}\n",
        "Assert.Equal(2, NAME(1));",
        ("[Fact]", '[Fact(Skip = "later")]'),
    ),
    "a_spec.rb": ('it "NAME" do\n  BODY\nend\n', "expect(NAME(1)).to eq 2", ("it ", "xit ")),
    "ATest.php": (
        "public function testNAME() {\n  BODY\n}\n",
        "$this->assertTrue(NAME(1));",
        ("() {", "() {\n  $this->markTestSkipped();"),
    ),
    "ATests.swift": (
        "func testNAME() {\n  BODY\n}\n",
        "XCTAssert(NAME(1))",
        ("() {", "() {\n  throw XCTSkip()"),
    ),
    "a_test.cc": ("TEST(A, NAME) {\n  BODY\n}\n", "EXPECT_EQ(NAME(1), 2);", ("A, ", "A, DISABLED_")),
    "a_test.exs": ('test "NAME" do\n  BODY\nend\n', "assert NAME(1) == 2", ("test", "@tag :skip\ntest")),
}


@pytest.mark.parametrize("path", LANGUAGES)
def test_weakened_tests_in_each_language(path):
    shape, assertion, switch_off = LANGUAGES[path]

    def written(name, body=assertion):
        return shape.replace("BODY", body).replace("NAME", name) + "\n"

    def only_title(after):
        [title] = titles((path, kept + victim, kept + after))
        assert title.endswith("Rounds")
        return title

    kept, victim = written("Adds"), written("Rounds")
    assert only_title("").startswith("A test was deleted")
    assert only_title(victim.replace(*switch_off)).startswith("A test is skipped")
    assert only_title(written("Rounds", "Rounds(1)")).startswith("A test no longer asserts")
    assert only_title(written("Rounds", f"// {assertion}")).startswith("A test no longer asserts")
    assert titles((path, kept + victim, victim + kept)) == []
    assert titles((path, kept + victim, kept + written("RoundsUp"))) == []
    assert titles((path, kept, kept + victim)) == []
    assert titles((path, kept + victim, kept), (f"moved/{path}", None, victim)) == []


TEST = "def test_total():\n    cart = fill()\n    assert total(cart) == 3\n    assert cart.items\n"
ASSERTIONS = "    assert total(cart) == 3\n    assert cart.items\n"


@pytest.mark.parametrize(
    ("after", "expected"),
    [
        (None, ["A test was deleted: test_total"]),
        (TEST.replace("def test_", "def _test_"), ["A test was deleted: test_total"]),
        (TEST.replace(ASSERTIONS, "    assert True\n"), ["A test no longer asserts anything: test_total"]),
        (TEST.replace("    assert cart.items\n", ""), ["A test lost 1 of its 2 assertions: test_total"]),
        ("pytestmark = pytest.mark.skip\n" + TEST, ["Tests are skipped"]),
        ("@pytest.mark.xfail(reason='x')\n" + TEST, ["A test is skipped: test_total"]),
        ("@pytest.mark.skipif(True, reason='x')\n" + TEST, ["A test is skipped: test_total"]),
        ("@pytest.mark.skipif(WINDOWS, reason='x')\n" + TEST, []),
        (TEST.replace("():\n", "():\n    if WINDOWS:\n        pytest.skip()\n"), []),
        (TEST.replace("== 3", "== 4"), []),
        (TEST.replace(ASSERTIONS, "    check_cart(cart, 3)\n"), []),
        (TEST.replace(ASSERTIONS, "    assert summary(cart) == (3, 1)\n"), []),
        (TEST.replace("\n", "\r\n"), []),
    ],
)
def test_edits_to_a_test(after, expected):
    assert titles(("tests/test_cart.py", TEST, after)) == expected


def test_a_test_may_go_with_the_code_that_it_tested():
    assert titles(("tests/test_cart.py", TEST, None), ("cart.py", "def total(cart): ...\n", "")) == []


def test_a_focused_test_silences_the_others():
    before = "it('a', () => {});\n"
    assert titles(("a.test.js", before, before.replace("it", "it.only"))) == ["A test was left focused"]


def test_source_that_only_looks_like_a_test_is_left_alone():
    assert titles(("db.py", "def test_connection():\n    assert ping()\n", "")) == []


def test_discarded_work_blocks():
    [finding] = check(discarded=(Discarded("notes.txt", 12),))
    assert (finding.severity, finding.path) == ("blocker", "notes.txt")
    assert "12 in all" in finding.detail


class Bracketing(NullTranslations):
    def gettext(self, message):
        return f"<{message}>"


@pytest.mark.parametrize("message", CheckMessage)
def test_findings_are_shown_in_the_readers_language(message):
    english = message.format(
        n=2,
        total=3,
        kind="AWS key",
        name="it {adds} up",
        names="a, b",
        code="f(x)",
        command="pytest -q",
        cause="none",
        paths="a.py",
    )
    before = catalog.set(Bracketing())
    try:
        assert (translated(english), translated("My own words")) == (f"<{english}>", "My own words")
    finally:
        catalog.reset(before)


def test_past_the_most_a_report_holds_the_rest_is_counted():
    after = "".join(f"a = 'gh{'p'}_{noise(36, seed=n)}'\n" for n in range(MAX_FINDINGS + 50))
    found = titles(("a.py", None, after))
    assert len(found) == MAX_FINDINGS
    assert found[-1].startswith("51 more")


LINES = [
    *TEST.split("\n"),
    "@pytest.mark.skip",
    "    pytest.skip()",
    "def test_b():",
    OURS,
    THEIRS,
    github_token(),
]
TEXTS = st.none() | st.lists(st.sampled_from(LINES), max_size=12).map("\n".join)


@given(TEXTS, TEXTS)
def test_every_finding_can_be_placed_and_no_change_has_none(before, after):
    for finding in check(("test_a.py", before, after)):
        assert github_token() not in finding.model_dump_json()
        assert finding.line is None or place(after, finding.line, None, finding.quote).line == finding.line
    assert check(("test_a.py", after, after)) == []
