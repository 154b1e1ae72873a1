"""Our row in a patch file that the person also writes in."""

import pytest
import yaml

from handoff_review.agents.dsh import AGENT
from handoff_review.agents.interface import Site
from handoff_review.refusal import Code, Refusal

INSTALLER = AGENT.installer
MINE = "- id: tool-web  # slow\n  disabled: !!js process.env.OFFLINE\n"

FILES = {
    "block": f"# Mine\n{MINE}\n# The end\n",
    "windows": f"\ufeff# Mine\n{MINE}".replace("\n", "\r\n"),
    "indented": "  - id: tool-web\n    config:\n      note: |\n        two\n        lines\n",
    "document": f"---\n{MINE}...\n",
    "alias": "- id: a\n  config: &same {x: 1}\n  disabled: true\n- id: b\n  config: *same\n",
    "template": "# Your patch layer\n[]\n",
    "flow": '[\n  {"id": "tool-web", "disabled": true},  # slow\n]\n',
    "inserting": "- insert:\n    - {id: mine, name: /mine.mjs}\n",
}


@pytest.fixture
def site(tmp_path):
    return Site({"HOME": str(tmp_path)}, tmp_path / "it's 审查/handoff", tmp_path / "plug: ins #1")


@pytest.fixture
def file(tmp_path):
    (tmp_path / ".dsh").mkdir()
    return tmp_path / ".dsh/cordis.patch.yml"


def apply(steps):
    for step in steps:
        step.apply()


def rows(file):
    return yaml.load(file.read_bytes(), yaml.BaseLoader)


@pytest.mark.parametrize("text", FILES.values(), ids=FILES)
def test_installing_adds_one_row_and_removal_restores_every_byte(site, file, text):
    file.write_bytes(text.encode())
    before = rows(file)

    apply(INSTALLER.plan_install(site))
    *theirs, ours = rows(file)
    assert theirs == before
    assert ours["insert"][0]["config"]["launcher"] == str(site.launcher)
    assert INSTALLER.plan_install(site) == []

    apply(INSTALLER.plan_removal(site))
    assert file.read_bytes() == text.encode()
    assert INSTALLER.plan_removal(site) == []
    assert not site.folder.exists()


def test_a_file_of_our_own_making_goes_with_us(site, file):
    apply(INSTALLER.plan_install(site))
    apply(INSTALLER.plan_removal(site))

    assert not file.exists()


def test_our_row_is_found_however_the_person_has_rewritten_it(site, file):
    others = "    - id: mine\n      name: /mine.mjs  # keep"
    file.write_text(f"- insert:\n    - id: handoff-review\n      name: /old/bridge.mjs\n{others}")

    apply(INSTALLER.plan_install(site))
    assert [row["id"] for patch in rows(file) for row in patch["insert"]] == ["mine", "handoff-review"]
    apply(INSTALLER.plan_removal(site))

    assert file.read_text() == f"- insert:\n{others}\n"


@pytest.mark.parametrize("text", ["- id: [unclosed\n", "id: not-a-list\n"])
def test_a_broken_file_is_refused_and_left_alone(site, file, text):
    file.write_text(text)

    with pytest.raises(Refusal) as refused:
        INSTALLER.plan_install(site)

    assert (refused.value.code, file.read_text()) == (Code.INVALID, text)


def test_doctor_notices_a_row_that_is_turned_off(world):
    dsh = world.agent("dsh", connect=True)
    site = Site(world.env, world.handoff_home / "bin/handoff", world.handoff_home / "plugins/dsh")
    assert not INSTALLER.has_auto_review(site)
    dsh.enable_auto_review()
    dsh.add_rows({"id": "handoff-review", "disabled": True})

    assert INSTALLER.has_auto_review(site)
    assert [check.ok for check in INSTALLER.diagnose(site)] == [False]
