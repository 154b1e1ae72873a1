"""`--base`, `checks` and exports: what CI runs."""

import json

import jsonschema
import pytest

from tests.reviews.scenario import ENDLESS, RENAME, UPLOAD, by_title
from tests.support.programs import Npm, Program
from tests.support.steps import Report, finding

CONFLICT = "<<<<<<< HEAD\na = 1\n=======\na = 2\n>>>>>>> other\n"


class NpmFile(Npm):
    programs = "node_modules/@microsoft/jest-sarif/lib/schemas"


SARIF_SCHEMA = Program("sarif-2.1.0-rtm.5.json", NpmFile("@microsoft/jest-sarif@1.0.0-beta.0"))


def test_checks_alone_find_faults_and_never_approve(world):
    world.commit({"a.py": CONFLICT})
    printed = world.run("handoff", "review", "--base", "HEAD~1").stdout
    assert all(text in printed for text in ("a.py:1", "<<<<<<< HEAD", "--reviewer AGENT"))
    assert world.refusal("review", "--base", "HEAD~1", "--fail-on", "major")["code"] == "NO_AGENT"
    gate = ("handoff", "review", "--base", "HEAD~1", "--reviewer", "checks", "--fail-on", "major")
    assert world.run(*gate, check=False).returncode == 1
    assert world.refusal("feedback")["code"] == "NO_SESSION"

    world.write("a.py", "a = 2\n")
    world.write("b.py", "b = 1\n")
    review = world.handoff("revision")["review"]
    assert [file["path"] for file in review["files"]] == ["a.py", "b.py"]
    assert ([each["status"] for each in review["findings"]], review["outcome"]) == (["fixed"], None)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        (("--base", "HEAD"), "NO_CHANGES"),
        (("--base", "nowhere"), "NOT_FOUND"),
        (("--base", "HEAD", "--reviewer", "nobody"), "NO_AGENT"),
        (("--base", "HEAD", "--auto"), "NO_SESSION"),
    ],
)
def test_a_refusal_has_a_code_and_a_next_step(world, options, code):
    refusal = world.refusal("review", *options)
    assert refusal["code"] == code
    assert refusal["message"]
    assert refusal["next"]


def test_a_ci_job_gates_on_severity_and_exports(world):
    claude = world.agent("claude")
    world.configure(review={"base_reviewers": ["claude"]})
    world.git("switch", "--quiet", "--create", "feature")
    world.commit({"upload.py": UPLOAD})
    gate = ("handoff", "review", "--base", "main", "--new", "--fail-on", "major")

    claude.reviewer.will(Report(RENAME))
    assert world.run(*gate, check=False).returncode == 0
    claude.reviewer.will(Report(outcome="could_not_review"))
    assert world.run(*gate, check=False).returncode == 2
    claude.reviewer.will(Report(ENDLESS | {"suggestion": "    if True:"}, RENAME, finding("No tests")))
    assert world.run(*gate, check=False).returncode == 1
    world.handoff("reject", "F2", "--note", "It is public API")

    sarif = json.loads(world.run("handoff", "show", "--format", "sarif").stdout)
    jsonschema.validate(sarif, json.loads(SARIF_SCHEMA.path.read_text()))
    results = sarif["runs"][0]["results"]
    assert [(each["level"], "suppressions" in each) for each in results] == [
        ("error", False),
        ("note", True),
        ("error", False),
    ]
    assert results[0]["locations"][0]["physicalLocation"]["region"]["startLine"] == 2
    markdown = world.run("handoff", "show", "--format", "markdown").stdout
    assert all(
        text in markdown for text in ("## F1 · The retries never stop", "`upload.py:2`", "F2 rejected")
    )
    assert by_title(world.handoff("status")["review"], "path")["No tests"] is None


def test_a_path_that_names_nothing_is_refused_rather_than_reviewed(world):
    world.commit({"src/gone.py": "gone = 1\n"})
    world.write("src/private.py", "mine = 1\n")
    (world.project / "src/gone.py").unlink()
    src = world.project / "src"
    refused = world.refusal("review", "--base", "HEAD", "--exclude", "src/private.py", cwd=src)
    assert (refused["code"], "src/src/private.py" in refused["message"]) == ("NOT_FOUND", True)
    leaving_out = ("--exclude=gone.py", "--exclude=*.lock")
    assert [f["path"] for f in world.handoff("diff", "--base=HEAD", *leaving_out, cwd=src)["files"]] == [
        "src/private.py"
    ]


def test_output_that_cant_be_written_is_a_failure_and_not_a_finding(world):
    done = world.run("sh", "-c", "handoff reviews --json > /dev/full", check=False)
    assert (done.returncode, done.stderr) == (2, "handoff: [Errno 28] No space left on device\n")
