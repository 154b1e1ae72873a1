"""A reported finding's way to its file: its path and its fix."""

import pytest

from tests.reviews.scenario import UPLOAD
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding

SLEEP = finding("No pause", "upload.py", 3, quote="send(data)", suggestion="send(data)\nsleep(1)")
PAUSED = f"{UPLOAD}        sleep(1)\n"


@pytest.fixture
def review(world):
    reviewer = ScriptedReviewer(world)
    world.write("upload.py", UPLOAD)

    def run(*findings):
        reviewer.will(Report(*findings))
        return world.handoff("review", "--base", "HEAD")["review"]["findings"]

    return run


def test_a_fix_that_only_adds_lines_is_written_once_and_as_shown(world, review):
    (shown,) = review(SLEEP)
    assert world.handoff("apply", "F1")["added"] == shown["suggestion"].split("\n")
    assert world.read("upload.py") == PAUSED

    (after,) = world.handoff("status")["review"]["findings"]
    assert (after["applied"], after["can_apply"]) == (True, False)
    assert "already applied" in world.refusal("apply", "F1")["message"]

    world.write("upload.py", UPLOAD)
    world.handoff("apply", "F1")
    assert world.read("upload.py") == PAUSED


@pytest.mark.parametrize("own", ["sleep(1)", "time.sleep(2)", "sleep(1)  # Give the server a moment."])
def test_a_fix_that_the_author_has_made_is_refused(world, review, own):
    review(SLEEP)
    world.write("upload.py", f"{UPLOAD}        {own}\n")
    assert world.refusal("apply", "F1")["code"] == "STALE"
    assert world.read("upload.py").count("sleep") == 1


def test_a_rejected_fix_is_not_written(world, review):
    review(SLEEP)
    world.handoff("reject", "F1")
    assert world.refusal("apply", "F1")["code"] == "INVALID"
    assert world.read("upload.py") == UPLOAD


def test_only_ascii_is_written_in_a_guessed_encoding(world, review):
    file = world.project / "sign.py"
    file.write_bytes(b"# \xa9 2020\r\nsign = 'Open'\r\nhours = 8")
    review(
        finding("Closed", "sign.py", 2, suggestion="sign = 'Café fermé'"),
        finding("Longer", "sign.py", 3, suggestion="hours = 9\n"),
    )
    assert "encoding" in world.refusal("apply", "F1")["message"]
    world.handoff("apply", "F2")
    assert file.read_bytes() == b"# \xa9 2020\r\nsign = 'Open'\r\nhours = 9"


def test_a_path_is_read_as_meant_or_stays_visible(world, review):
    world.commit({"lib/old.py": UPLOAD, "lib/send.py": UPLOAD})
    for path in ("src/net/send.py", "src/one/same.py", "src/two/same.py"):
        world.write(path, UPLOAD)
    meant = [
        "send.py:3",
        "./src/net/send.py#L3",
        "src\\net\\send.py:3:9",
        f"{world.project}/src/net/send.py:3",
    ]
    meant += ["b/src/net/send.py:3-3", "/src/net/send.py:3"]
    unclear = ["same.py", "missing.py", "../outside.py"]
    paths = [*meant, "old.py:2", *unclear]
    found = review(*({"severity": "major", "title": f"At {path}", "path": path} for path in paths))

    places = [(each["path"], each["line"]) for each in sorted(found, key=lambda each: int(each["id"][1:]))]
    assert places == [*[("src/net/send.py", 3)] * len(meant), ("lib/old.py", 2), *[(None, None)] * 3]
    assert {each["detail"] for each in found} == {"", *(f"Reported at: {path}" for path in unclear)}


def test_a_miscounted_range_does_not_overwrite_the_line_above(world, review):
    code = "def pay(order):\n    check_access()\n    total = order.total\n    tax = total * 0.2\n"
    fixed = "    total = int(order.total)\n    tax = total * RATE"
    world.write("pay.py", code)
    place = {"path": "pay.py", "line": 2, "quote": "total = order.total"}
    review(
        finding("Floats", **place, end_line=3, suggestion=fixed),
        finding("Rate", **place, end_line=4, suggestion=f"    check_access()\n{fixed}"),
    )
    assert world.refusal("apply", "F1")["code"] == "INVALID"
    world.handoff("apply", "F2")
    assert world.read("pay.py") == f"def pay(order):\n    check_access()\n{fixed}\n"
