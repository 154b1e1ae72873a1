"""A secret that only its place in a file gives away stays masked in whatever is made from that file."""

from tests.support.steps import finding

OLD, NEW = "q7Lw2Zr9Xk4Tb8Vn3Hs6", "Jd5Rm1Pc8Yf3Wg7Ua2Ke"
DEPLOYMENT = "env:\n  - name: DB_PASSWORD\n    value: {}\n"
SETTINGS = f'DB = dict(\n    password="{NEW}",\n    timeout=0,\n)\n'


def everything_shown(flow) -> str:
    shown = [flow.output("show", *options) for options in ([], ["--json"], ["--format", "sarif"])]
    return "".join([*shown, flow.feedback_text(), flow.output("revision", "--force", "--dry-run")])


def test_a_changed_secret_below_its_name_is_not_in_the_brief(world, flow):
    world.commit({"deploy.yaml": DEPLOYMENT.format(OLD)})
    flow.author({"deploy.yaml": DEPLOYMENT.format(NEW)})
    flow.review()

    assert "+    value: [REDACTED]" in flow.reviewer.last_prompt
    assert OLD not in flow.reviewer.last_prompt


def test_a_suggested_diff_does_not_bring_in_the_secret_beside_it(flow):
    flow.author({"settings.py": SETTINGS})
    flow.review(
        finding("No timeout", "settings.py", 1, end_line=4, suggestion="-    timeout=0,\n+    timeout=5,")
    )

    shown = everything_shown(flow)
    assert "timeout=5" in shown
    assert NEW not in shown


def test_a_summary_or_note_does_not_repeat_the_secret_of_a_findings_file(flow):
    flow.author({"settings.py": SETTINGS})
    review = flow.review(finding("Hard-coded", "settings.py", 2), summary=f"It commits {NEW} in the clear.")
    assert "It commits [REDACTED] in the clear." in everything_shown(flow)

    (key,) = (each["id"] for each in review["findings"] if each["title"] == "Hard-coded")
    flow.revision("--force", earlier=[{"id": key, "status": "open", "note": f"I still see {NEW} there."}])
    assert "I still see [REDACTED] there." in everything_shown(flow)
