"""Sources in a legacy encoding, with one comment in its script."""

import random

import pytest

from handoff_review.changes.model.change_set import Scope
from handoff_review.changes.model.encoding import text_of

CODE = "".join(f"value_{n} = compute({n})\n" for n in range(42))
COMMENTS = {
    "GBK": "计算总价",
    "Shift_JIS": "合計を計算する",
    "EUC-KR": "합계를 계산",
    "CP1250": "Spočítá částku",
}


@pytest.mark.parametrize(
    ("attribute", "header"),
    [("working-tree-encoding={}", ""), ("encoding={}", ""), ("", "# -*- coding: {} -*-\n"), ("", "")],
)
def test_text_is_right_where_declared_and_else_called_a_guess(folder, attribute, header):
    texts = {name: f"{header.format(name)}{CODE}# {comment}\n" for name, comment in COMMENTS.items()}
    folder.write(".gitattributes", "".join(f"{name} {attribute.format(name)}\n" for name in texts))
    folder.commit({name: text.encode(name) for name, text in texts.items()})
    a, timelines = folder.session(), folder.timelines
    a.runs("for name in *; do echo more >> $name; done")
    in_range = folder.wait(timelines.range_changes(a.workspace, "HEAD", Scope()))

    assert a.changes().files == in_range.files
    assert len(in_range.files) == len(texts)
    for file in in_range.files:
        assert bool(file.guessed_encoding) == (not attribute and not header)
        if not file.guessed_encoding:
            assert (
                file.before
                == texts[file.path]
                == folder.wait(timelines.read_at(a.workspace, "HEAD", file.path))
            )
            assert file.after == folder.wait(timelines.read(a.workspace, file.path))


def test_no_guess_garbles_the_code_around_a_comment():
    noise = random.Random(1)
    for _ in range(60):
        comment = bytes(noise.choices(range(128, 256), k=20))
        assert text_of(b"check(user)\n" + comment + b"\n").startswith("check(user)\n")
