import itertools
import os
import subprocess
import sys

import pytest

from handoff_review.agents import registry
from handoff_review.agents.shared.versions import is_newer, too_old, version_in
from tests.support.programs import REPOSITORY


def test_versions_are_ordered_by_number_with_a_prerelease_first():
    ordered = ["0.1.5rc1", "0.2.1-alpha.3", "0.2.1-rc.2", "0.2.1-rc.10", "0.2.1", "0.9", "0.72.0", "2.1.99"]
    for older, newer in itertools.combinations(ordered, 2):
        assert is_newer(newer, older)
        assert not is_newer(older, newer)
    assert not is_newer("0.2.1rc2", "0.2.1-rc.2")
    assert not is_newer("0.2.1-rc.2", "0.2.1rc2+build.7")
    assert version_in("codex-cli 0.177.4\n") == "0.177.4"


@pytest.mark.parametrize("agent", registry.load_all(), ids=registry.names())
def test_the_minimum_and_the_tested_version_are_accepted(agent):
    assert too_old(agent, agent.minimum_version) is None
    assert too_old(agent, agent.tested_version) is None
    assert agent.minimum_version in too_old(agent, "0.0.1").detail
    assert (
        f"| {agent.minimum_version} | {agent.tested_version} |" in (REPOSITORY / "docs/setup.md").read_text()
    )


@pytest.mark.soak
@pytest.mark.timeout(3600)
def test_the_contract_holds_on_the_oldest_versions():
    older = [each.name for each in registry.load_all() if each.minimum_version != each.tested_version]
    command = [sys.executable, "-m", "pytest", "-q", "tests/contract", "-k", " or ".join(older)]
    subprocess.run(command, cwd=REPOSITORY, env=os.environ | {"HANDOFF_TEST_VERSIONS": "minimum"}, check=True)
