import ast
import subprocess
import sys
import warnings

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.reviews.model.whitespace import MAX_CHARS, reflowed
from handoff_review.text.line_diff import hunks


def all_reflowed(path: str, before: str, after: str) -> bool:
    changed = hunks(before, after)
    return reflowed(path, before, after, changed) == set(changed)


HARMLESS = [
    ("a.py", "x=-1#why\ny = f( a,b )  \n", "x = -1  # why\n\n\ny = f(a, b)\n"),
    ("a.py", "if a:\n    f(a, b)\n", "if a:\n    f(\n        a, b\n    )\n"),
    ("a.py", "x = 1\r\ny = 2", "x = 1\ny = 2\n"),
    ("a.js", "if(a){f(a,b);}\n", "if (a) {\n  f(\n    a,\n    b\n  );\n}\n"),
    ("a.ts", "const a = b.c().d(e ? f : g);\n", "const a = b\n  .c()\n  .d(e\n ? f\n : g);\n"),
    ("a.js", "/**\n* Why.\n*/\nx=(a+b)/2;\n", "  /**\n   * Why.\n   */\n  x = (a + b) / 2;\n"),
    ("a.go", "func f(){\n  x:=g(a,b)\n}\n", "func f() {\n\tx := g(a,\n\t\tb)\n}\n"),
    (
        "a.c",
        "#define A 1\nint f(char* p)\n{\nreturn 1;\n}\n",
        "#define A 1\n\nint f(char *p) { return 1; }\n",
    ),
    ("A.java", "class A{int a=1;}\n", "class A {\n  int a = 1;\n}\n"),
    ("a.rs", "fn f(a:&str)->u8{1}\n", "fn f(a:&str) -> u8 {\n    1\n}\n"),
    ("a.json", '{"a":[1,2]}\n', '{\n  "a": [1, 2]\n}\n'),
    ("a.md", "One \n\n\n\nTwo\n", "One\n\nTwo\n"),
]

MEANINGFUL = [
    ("a.py", "if a:\n    b()\n    c()\n", "if a:\n    b()\nc()\n"),
    ("a.py", "if a:\n    b()\n    # why\n    c()\n", "if a:\n    b()\n    # why\nc()\n"),
    ("a.py", "a\n(b)\n", "a(b)\n"),
    ("a.py", 'x = "a b"\n', 'x = "a  b"\n'),
    ("a.py", 'x = """\na\nb\n"""\n', 'x = """\na\n\nb\n"""\n'),
    ("a.py", 'x = """\na\n"""\n', 'x = """\na \n"""\n'),
    ("a.py", '"""a \\""" b c \\""" d"""\n', '"""a \\""" b  c \\""" d"""\n'),
    ("a.py", 'f"{a+b=}"\n', 'f"{a + b=}"\n'),
    ("a.py", 'match a:\n  case "a _ b c": pass\n', 'match a:\n  case "a _ b  c": pass\n'),
    ("a.py", "# why\ncheck()\n", "# why check()\n"),
    ("a.py", "a()\n# noqa\nb()\n", "a()  # noqa\nb()\n"),
    ("a.py", "x = 1 + \\\n  2\n", "x = 1 + \\ \n  2\n"),
    ("a.py", "x = 1 + \\\n  2\n", "x = 1 + \\\n\n  2\n"),
    ("a.py", "x = not a\n", "x = nota\n"),
    ("a.py", "#!/bin/python\na\n", "\n#!/bin/python\na\n"),
    ("a.py", "# A\n# coding: latin-1\na\n", "\n# A\n# coding: latin-1\na\n"),
    ("a.js", "function f() { return x }\n", "function f() { return\nx }\n"),
    ("a.js", "f(() => { return .5 })\n", "f(() => { return\n.5 })\n"),
    ("a.js", "a + +b\n", "a ++b\n"),
    ("a.js", "a++\nb\n", "a\n++b\n"),
    ("a.js", "x = /a b/\n", "x = /a  b/\n"),
    ("a.js", "if (x) /a b/.test(y)\n", "if (x) /a  b/.test(y)\n"),
    ("a.js", "x = `a\n${b} c`\n", "x = `a\n  ${b} c`\n"),
    ("a.js", "x = <b>a, b</b>; y = 1 / 2\n", "x = <b>a,b</b>; y = 1 / 2\n"),
    ("a.go", "func f() { return x }\n", "func f() { return\nx }\n"),
    ("a.go", "var a = b < -c\n", "var a = b <-c\n"),
    ("a.go", "var a = `\nb`\n", "var a = `\n\tb`\n"),
    ("a.go", "//go:build linux\n\npackage a\n", "// go:build linux\n\npackage a\n"),
    ("a.go", '// #include <a.h>\nimport "C"\n', '// #include <a.h>\n\nimport "C"\n'),
    ("a.c", "#define F(x) x\n", "#define F (x) x\n"),
    ("a.c", "#define A 1\nint b;\n", "#define A 1 int b;\n"),
    ("a.c", "#define A 1 /* c */\nint b;\n", "#define A 1 /* c */ int b;\n"),
    ("a.c", "int a = b / *c; /* d */\n", "int a = b /*c; /* d */\n"),
    ("a.c", "// why \\\nf();\n", "// why \\\n\nf();\n"),
    ("a.cpp", 'auto a = R"(a" b c ")";\n', 'auto a = R"(a" b  c ")";\n'),
    ("A.java", 'String a = """\n  b\n  """;\n', 'String a = """\n    b\n  """;\n'),
    ("a.rs", 'let a = r#"a" b c "d"#;\n', 'let a = r#"a" b  c "d"#;\n'),
    ("a.json", '{"a, b": 1}\n', '{"a,b": 1}\n'),
    ("a.md", "One\nTwo\n", "One\n\nTwo\n"),
    ("a.md", "One  \nTwo\n", "One\nTwo\n"),
    ("a.yaml", "a:\n  b: 1\n", "a:\nb: 1\n"),
    ("Makefile", "a:\n\tb\n", "a:\n    b\n"),
    ("a.sh", "a=b\n", "a = b\n"),
    ("a.sh", "cat <<E\na\nE\n", "cat <<E\na\n\nE\n"),
]


@pytest.mark.parametrize(("path", "before", "after"), HARMLESS)
def test_whitespace_without_meaning_is_reflowed(path, before, after):
    assert all_reflowed(path, before, after)
    assert all_reflowed(path, after, before)


@pytest.mark.parametrize(("path", "before", "after"), MEANINGFUL)
def test_whitespace_with_meaning_is_a_change(path, before, after):
    assert not all_reflowed(path, before, after)
    assert not all_reflowed(path, after, before)


def test_each_hunk_is_judged_alone():
    before, after = "a=1\nb = 2\nc = 3\n", "a = 1\nb = 2\nc = 4\n"
    spacing, value = hunks(before, after)
    assert reflowed("a.py", before, after, [spacing, value]) == {spacing}


def test_a_huge_file_is_not_lexed():
    rest = "b = 2\n" * (MAX_CHARS // 6)
    assert not all_reflowed("a.py", "a=1\n" + rest, "a = 1\n" + rest)


UNTIDY = '''\
import os
def load( path,retries = 3,*rest ):
    """Read it,  twice."""
    text=f"{path !r:>9} {retries + 1 = }"#shown
    if retries>-1 and not rest :
        return os.path.join(os.path.dirname(path),"a  b",text[1 :2],'c'.upper(),"longer")



    total = retries**2 + \\
        1 .real
    return {"a":[1,
       2],"b":lambda x:-x}
class Empty :
    names=("a b",r"\\d +")
'''


def test_what_a_formatter_does_to_whitespace_is_reflowed():
    untidy = UNTIDY.replace("\\\n        1 .real", "1").replace("path !r", "path!r")
    command = [sys.executable, "-m", "ruff", "format", "--isolated", "--config=format.quote-style='preserve'"]
    tidy = subprocess.run([*command, "-"], input=untidy, capture_output=True, text=True, check=True).stdout
    assert len(hunks(untidy, tidy)) > 2
    assert all_reflowed("a.py", untidy, tidy)


@settings(max_examples=500, deadline=None)
@given(st.lists(st.tuples(st.integers(0, len(UNTIDY)), st.sampled_from(["", " ", "\n", "\t"])), max_size=3))
def test_reflowed_python_has_the_same_syntax_tree(edits):
    after = UNTIDY
    for position, space in edits:
        after = after[:position] + (space + after[position:] if space else after[position:].lstrip())
    if all_reflowed("a.py", UNTIDY, after):
        with warnings.catch_warnings(action="ignore"):
            assert ast.dump(ast.parse(after)) == ast.dump(ast.parse(UNTIDY))
