"""Settings in any layout: an edit keeps every comment, and undoing ours restores every byte."""

import copy
import json
import re
import tomllib

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from handoff_review.agents.shared.settings import jsonc, toml_edits
from handoff_review.agents.shared.settings.files import discard, table

pytestmark = pytest.mark.slow

ENTRY = {"command": "C:\\bin\\händoff", "args": ["mcp"], "env": {"A": "b"}}
NEWLINES = st.sampled_from(["\n", "\n", "\r\n"])
briefly = settings(max_examples=60, deadline=None)


def with_ours(data: dict) -> dict:
    data = copy.deepcopy(data)
    table(data, "servers")["ours"] = ENTRY
    return data


def without_ours(data: dict) -> dict:
    data = copy.deepcopy(data)
    discard(data, "servers", "ours")
    return data


def notes(text: str) -> list[str]:
    return sorted(re.findall(r"note \d", text))


# JSON.

KEYS = st.sampled_from(["a", "é", "//", '",'])
VALUES = st.recursive(
    st.sampled_from([None, True, 1, "/* x */", "]", "\\"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=6,
)
OBJECTS = st.dictionaries(KEYS, VALUES, max_size=3)
GAPS = st.lists(
    st.sampled_from(
        [" ", "\t", "\n", "\n  ", "\r\n", '// note 1, "]\n', "/* note 2, } */", "/* note 3\n// */"]
    ),
    max_size=2,
).map("".join)


@st.composite
def laid_out(draw, value) -> str:
    if isinstance(value, dict):
        keys = [f"{draw(laid_out(key))}:" for key in value]
        brackets, members = (
            "{}",
            [key + draw(laid_out(each)) for key, each in zip(keys, value.values(), strict=True)],
        )
    elif isinstance(value, list):
        brackets, members = "[]", [draw(laid_out(each)) for each in value]
    else:
        return draw(GAPS) + json.dumps(value, ensure_ascii=draw(st.booleans())) + draw(GAPS)
    comma = "," if members and draw(st.booleans()) else ""
    return draw(GAPS) + brackets[0] + ",".join(members) + comma + draw(GAPS) + brackets[1] + draw(GAPS)


@briefly
@given(OBJECTS.flatmap(laid_out), OBJECTS)
def test_any_json_can_be_rewritten_into_any_other_and_keeps_its_comments(text, wanted):
    rewritten = jsonc.rewrite(text, wanted)
    assert json.dumps(jsonc.loads(rewritten), sort_keys=True) == json.dumps(wanted, sort_keys=True)
    assert notes(rewritten) == notes(text)


@briefly
@given(st.fixed_dictionaries({"a": VALUES}, optional={"servers": OBJECTS.filter(bool)}).flatmap(laid_out))
def test_json_comes_back_as_it_was(text):
    old = jsonc.loads(text)
    added = jsonc.rewrite(text, with_ours(old))
    assert jsonc.loads(added) == with_ours(old)
    assert jsonc.rewrite(added, old) == text


# TOML.

_REMARKS = ["", "  ", "# note 1", "  # [servers.ours] note 2"]
_VALUES = ["1", "'é' # note 3", '"""\n[servers.ours]\n# text\n"""', "[\n[1],\n[2] # note 4\n]", "{x = 1}"]
_HEADERS = ["[q]", "[servers.theirs]", '  [ servers . "a.b" ] # note 5', "[[list]]", "[q.'r]']", "[z]"]


@st.composite
def toml_texts(draw, *more_headers: str) -> str:
    headers = draw(st.lists(st.sampled_from(_HEADERS), unique=True, max_size=3))
    lines = []
    for header in ["", *draw(st.permutations([*headers, *more_headers]))]:
        lines += [header] if header else []
        for key in draw(st.lists(st.sampled_from(["a", "b.c", '  "é"']), unique=True, max_size=2)):
            lines += draw(st.lists(st.sampled_from(_REMARKS), max_size=1))
            lines.append(f"{key} = {draw(st.sampled_from(_VALUES))}")
        lines += draw(st.lists(st.sampled_from(_REMARKS), max_size=2))
    text = "".join(line + draw(NEWLINES) for line in lines)
    return text.rstrip("\r\n") if draw(st.booleans()) else text


@briefly
@given(toml_texts())
def test_toml_comes_back_as_it_was(text):
    old = tomllib.loads(text)
    added = toml_edits.rewrite(text, with_ours(old))
    assert tomllib.loads(added) == with_ours(old)
    assert toml_edits.rewrite(added, old) == text


@briefly
@given(toml_texts("[servers.ours]"))
def test_our_table_is_mended_or_removed_wherever_it_stands_and_lines_of_comment_stay(text):
    old = tomllib.loads(text)
    mended = copy.deepcopy(old)
    mended["servers"]["ours"].update(ENTRY)
    for wanted in (mended, without_ours(old)):
        rewritten = toml_edits.rewrite(text, wanted)
        assert tomllib.loads(rewritten) == wanted
        assert [rewritten.count(f"note {n}") for n in (1, 2, 5)] == [
            text.count(f"note {n}") for n in (1, 2, 5)
        ]
