"""Short ways to read, rule on and find findings in a terminal."""

from tests.reviews.scenario import ENDLESS, RENAME
from tests.reviews.workflow.flow import rows
from tests.support.steps import finding


def test_findings_are_shown_ruled_on_and_found_again_from_any_workspace(world, flow):
    flow.author()
    long = ENDLESS | {"detail": "\n\n".join(["It spins."] * 20)}
    flow.review(long, RENAME, finding("上传失败后没有退避", detail='Le "délai" manque'))

    *_, one, two, three, _gap, _next = flow.output("show").splitlines()
    assert [line.split()[0] for line in (one, two, three)] == ["F1", "F3", "F2"]
    assert flow.output("show", "F2").startswith("F2 nit Rename send")
    assert world.refusal("show", "F9")["code"] == "NOT_FOUND"
    world.handoff("reject", "F2", "public", "API")
    assert world.refusal("accept", "F1", "--all")["code"] == world.refusal("accept")["code"] == "INVALID"
    world.handoff("accept", "--all")
    assert rows(flow.status(), "verdict", "note") == [
        ("accept", ""),
        ("reject", "public API"),
        ("accept", ""),
    ]
    world.handoff("close")
    world.handoff("journal", "append", "先加退避")

    def found(*words, **where):
        return [
            each["id"] if each["kind"] == "finding" else "journal"
            for each in world.handoff("search", *words, **where)["matches"]
        ]

    assert found("退避") == ["journal", "R1.F3"]
    assert found('"DÉLAI"') == ["R1.F3"]
    assert found("rename", "api") == ["R1.F2"]
    assert found("request_changes") == found("rename", "spins") == []
    elsewhere = world.folder("elsewhere")
    assert (found("spins", cwd=elsewhere), found("spins", "--all", cwd=elsewhere)) == ([], ["R1.F1"])
    for name in ("sessions", "reviews"):
        assert world.handoff(name, cwd=elsewhere)[name] == []
        (row,) = world.handoff(name, "--all", cwd=elsewhere)[name]
        assert (row["agent"], row["branch"]) == ("claude", "main")


def test_a_finding_of_the_checks_is_found_by_the_words_that_it_is_shown_in(world):
    world.write("a.py", "<<<<<<< ours\none = 1\n=======\none = 2\n>>>>>>> theirs\n")
    world.handoff("review", "--base", "HEAD", "--reviewer", "checks")
    for word in ("冲突", "conflict"):
        assert "R1.F1" in world.run("handoff", "search", word, env={"LANG": "zh_CN.UTF-8"}).stdout


def test_a_long_path_keeps_its_name_and_fits_the_terminal(world):
    world.write(f"{'services/payments/' * 5}Uploader.py", "one = 1\n")
    script = "handoff gate --base HEAD; handoff diff --stat --base HEAD; echo ended; cat"
    lines = world.terminal("sh", "-c", script, size=(80, 24)).wait_for("ended").split("\n")
    assert [len(line) <= 80 for line in lines if "/Uploader.py" in line] == [True, True]
