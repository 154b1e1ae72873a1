import json
import stat

import pytest

from handoff_review.agents.shared.settings.files import (
    discard,
    edit,
    plan_edit,
    plan_file,
    read_settings,
    table,
)
from handoff_review.refusal import Code, Refusal

ENTRY = {"command": "C:\\bin\\händoff", "args": ["mcp"], "env": {"A": "b"}}


def add(data):
    table(data, "servers")["ours"] = ENTRY


def remove(data):
    discard(data, "servers", "ours")


FILES = {
    "plain.json": '{\n  "z": 1,\n  "a": [1.50, 2e3]\n}\n',
    "tabs.json": '{\n\t"servers": {\n\t\t"theirs": {}\n\t},\n\t"b": "\\u00e9"\n}',
    "one-line.json": '{"z": 1, "servers": {"theirs": 2}}',
    "windows.json": '\ufeff{\r\n    "z": 1 // one\r\n}\r\n',
    "comments.jsonc": '// top\n{ // open\n  /* a, b */ "url": "http://x/*y*/", // why, then\n  // end\n}\n',
    "plain.toml": '# mine\nmodel = "x" # why\n',
    "between.toml": "[servers.theirs]\nc = [\n  [1],\n]\n\n# about q\n[q]\nx = 1\n",
    "inline.toml": "servers = {theirs={c=1}}\n",
    "dotted.toml": "servers.theirs.c = 1\nb = 2\n[q]\nx = 1",
    "arrays.toml": "[[a]]\nx = 1\n[a.b]\ny = 2\n\n[[a]]\nx = 2\n",
    "empty-object.json": "{}\n",
    "empty.toml": "",
    "newer.toml": "tui = {\n  animations = false, # TOML 1.1\n}\n",
    "windows.toml": "\ufeffa = 1\r\n\r\n[q]\r\nx = 1\r\n",
}


@pytest.mark.parametrize("name", FILES)
def test_a_change_is_made_once_and_undoing_it_restores_every_byte(tmp_path, name):
    path = tmp_path / name
    path.write_bytes(FILES[name].encode())
    path.chmod(0o444)
    expected = read_settings(path)
    add(expected)

    (step,) = plan_edit(path, add, "Add ours")
    assert path.read_bytes() == FILES[name].encode()
    step.apply()

    assert read_settings(path) == expected
    assert plan_edit(path, add, "Add ours") == []
    if name.startswith("windows"):
        assert b"\n" not in path.read_bytes().replace(b"\r\n", b"")
    edit(path, remove)
    assert (path.read_bytes(), stat.S_IMODE(path.stat().st_mode)) == (FILES[name].encode(), 0o444)


def test_new_json_follows_the_layout_around_it(tmp_path):
    path = tmp_path / "settings.json"
    path.write_text('{\n    "list": [\n        1 // first\n    ]\n}\n')
    edit(path, lambda data: data["list"].append({"a": True}))
    assert path.read_text() == (
        '{\n    "list": [\n        1, // first\n        {\n            "a": true\n        }\n    ]\n}\n'
    )


@pytest.mark.parametrize(
    ("name", "text", "left"),
    [
        ("a.toml", "[servers.ours]\nc = 1\n\n# about q\n[q]\nx = 1\n", "\n# about q\n[q]\nx = 1\n"),
        ("a.json", '{\n  "servers": {\n    // "old": 1,\n    "ours": 1\n  }\n}', '{\n  // "old": 1,\n}'),
        ("a.json", '{\n  // note\n  "servers": {"ours": 1},\n  "q": 1\n}', '{\n  // note\n  "q": 1\n}'),
    ],
)
def test_a_comment_next_to_a_removed_entry_stays(tmp_path, name, text, left):
    (tmp_path / name).write_text(text)
    edit(tmp_path / name, remove)
    assert (tmp_path / name).read_text() == left


@pytest.mark.parametrize("name", ["new/settings.json", "new/config.toml"])
def test_a_file_that_we_made_is_private_and_goes_with_its_last_setting(tmp_path, name):
    path = tmp_path / name
    assert plan_edit(path, remove, "Remove ours") == []
    edit(path, add)
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
    edit(path, remove)
    assert list(path.parent.iterdir()) == []


def test_a_link_stays_a_link_and_its_target_keeps_its_mode(tmp_path):
    target, link = tmp_path / "dotfiles.json", tmp_path / "settings.json"
    target.write_text("{}\n")
    target.chmod(0o640)
    link.symlink_to(target.name)
    edit(link, add)
    assert json.loads(target.read_text()) == {"servers": {"ours": ENTRY}}
    edit(link, remove)
    assert (link.is_symlink(), target.read_text(), stat.S_IMODE(target.stat().st_mode)) == (
        True,
        "{}\n",
        0o640,
    )


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", b'{\n  // fine\n  "a": 1\n  "b": 2}', "line 4"),
        ("a.json", b"[]", "JSON object"),
        ("a.json", b'{"servers": "none"}', "wrong type"),
        ("a.json", "{}".encode("utf-16"), "UTF-8"),
        ("a.toml", b"a = 1\na = 2\n", "line 2"),
    ],
)
def test_a_file_that_cannot_be_read_is_refused_and_left_alone(tmp_path, name, content, cause):
    path = tmp_path / name
    path.write_bytes(content)
    with pytest.raises(Refusal, match=cause) as refused:
        edit(path, add)
    assert refused.value.code is Code.INVALID
    assert str(path) in refused.value.message
    assert path.read_bytes() == content


def test_a_file_of_our_own_is_written_once_and_removed(tmp_path):
    path = tmp_path / "plugin" / "x.js"
    plan_file(path, "one", "Write")[0].apply()
    assert plan_file(path, "one", "Write") == []
    plan_file(path, None, "Remove")[0].apply()
    assert plan_file(path, None, "Remove") == []
