"""What surrounds the reviews: trust, finding `handoff`, several folders, settings and languages."""

import json
import tomllib

import pytest
from playwright.sync_api import expect

from tests.support.world import HANDOFF

pytestmark = pytest.mark.timeout(600)


def test_from_an_untrusted_folder_to_settings_in_the_config_file(world, code):
    planted = world.write("planted", f"#!/bin/sh\ntouch {world.root}/ran\n")
    planted.chmod(0o700)
    world.write(
        ".vscode/settings.json", json.dumps({"handoff.path": str(planted), "handoff.review.readOnly": False})
    )
    world.configure(review={"max_rounds": 7})
    code.set({"security.workspace.trust.enabled": True, "security.workspace.trust.startupPrompt": "never"})
    window = code.open()
    window.show_side_bar()
    side_bar = window.page.locator(".sidebar")
    expect(side_bar).to_contain_text("waits until you trust it")
    assert not world.handoff("hub", "status")["running"]

    (world.bin / "handoff").unlink()
    side_bar.get_by_role("button", name="Manage Workspace Trust").click()
    window.page.get_by_role("button", name="Trust", exact=True).click()
    expect(window.notification("needs the handoff command")).to_be_visible()
    expect(side_bar).to_contain_text("pipx install .")
    window.command("View: Close All Editors")

    world.write(world.bin / "handoff", "#!/bin/sh\necho 'No such module.' >&2\nexit 1\n").chmod(0o700)
    side_bar.get_by_role("button", name="Try Again").click()
    window.notification("server stopped").get_by_role("button", name="Show Log").click()
    expect(window.page.locator(".part.panel")).to_contain_text("No such module.")

    window.command("Handoff: Open Settings")
    window.set_setting("handoff.path", "/no/such/handoff")
    expect(window.notification("/no/such/handoff")).to_be_visible()
    window.set_setting("handoff.path", str(HANDOFF))
    expect(side_bar).to_contain_text("No agent has worked here yet")

    def in_file() -> dict[str, object]:
        return tomllib.loads((world.handoff_home / "config.toml").read_text())["review"]

    expect(window.setting("handoff.review.maxRounds")).to_have_value("7")
    window.set_setting("handoff.review.maxRounds", "5")
    world.wait_until(lambda: in_file() == {"max_rounds": 5}, lambda: str(in_file()))
    timeout = window.setting("handoff.review.timeoutSeconds")
    world.run(HANDOFF, "config", "set", "review.timeout_seconds", "60")
    expect(timeout).to_have_value("60")
    assert in_file() == {"max_rounds": 5, "timeout_seconds": 60}
    assert not (world.root / "ran").exists()


def test_two_folders_in_chinese(world, code):
    other = world.folder("other")
    world.git("init", "--quiet", cwd=other)
    world.git("commit", "--quiet", "--allow-empty", "--message", "Start", cwd=other)
    world.write(other / "merge.py", "<<<<<<< ours\na = 1\n=======\na = 2\n>>>>>>> theirs\n")
    folders = [{"path": str(world.project)}, {"path": str(other)}]
    both = world.write(world.root / "both.code-workspace", json.dumps({"folders": folders}))

    window = code.open(both, "zh-cn")
    window.show_side_bar()
    expect(window.row("审查", "project")).to_be_visible()
    expect(window.row("审查", "other")).to_be_visible()
    window.open_file("merge.py")
    window.command("Handoff: 审查某个 Git 引用")
    window.answer("", "HEAD")
    window.tick("checks")
    expect(window.thread("F1")).to_contain_text("提问或回复")
    expect(window.status).to_contain_text("的更改 · 第 1 轮")
    window.picture("chinese")
    assert len(world.handoff("reviews", cwd=other)["reviews"]) == 1
    assert world.handoff("reviews")["reviews"] == []

    window = code.open(both, "zh-tw")
    window.show_side_bar()
    window.row("審查", "F1").click()
    expect(window.status).to_contain_text("的變更 · 第 1 輪")
