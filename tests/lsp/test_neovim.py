"""The plugin in a real Neovim, installed by `handoff setup neovim`."""

import re

import pytest

from tests.reviews.scenario import ENDLESS, FIXED, GOAL, RENAME, UPLOAD, by_title
from tests.support.hooked_session import HookedSession
from tests.support.mcp_client import McpClient
from tests.support.programs import REPOSITORY
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, Say, Shell, Write, finding
from tests.support.terminal_editors import Neovim

pytestmark = pytest.mark.slow


def test_the_whole_loop(world, scenario):
    world.commit({"limits.py": "TRIES = 1\n"})
    session = scenario.claude.start()
    session.prompt(GOAL, Write("upload.py", UPLOAD), Shell("sed -i s/1/5/ limits.py"))
    editor = Neovim(world, "upload.py")
    editor.wait_for("Show diff │ Hand off for review")
    editor.command("Handoff diff")
    assert "TRIES = 5" in editor.wait_for("TRIES = 1")
    editor.type("q")

    unnamed = finding("No backoff", "upload.py", 1, quote="def upload(data):", severity="minor")
    scenario.reviewer.will(Report(unnamed, ENDLESS, RENAME))
    editor.command("Handoff")
    editor.pick("Hand off for review")
    editor.wait_for(" · round 1 · 3 findings")
    editor.wait_for("major · undecided · claude │ Accept │ Reject…")
    editor.command("Handoff findings")
    editor.wait_for("upload.py|3 note| Rename send")
    editor.command("wincmd p")

    editor.command("Handoff! edit")
    editor.wait_for("The first line is the title")
    editor.type("ccWait between tries")
    editor.press("C-\\", "C-n")  # Ctrl-C would throw away the keys behind it.
    editor.command("wq")
    editor.wait_for("upload.py:3")
    editor.command("Handoff next")
    editor.wait_for("upload.py:2")
    editor.command("Handoff! accept")
    editor.wait_for("upload.py:3")
    editor.type("gra")
    editor.pick(f"{by_title(scenario.status(), 'id')['Rename send']}: Reject…")
    editor.wait_for("The reviewer is told")
    editor.terminal.enter("It is public API")
    editor.wait_for("nit · rejected")

    scenario.author.will(Write("upload.py", FIXED), Say("Both are done."), when="Wait between tries")
    editor.command("Handoff feedback")
    assert "Rename send" not in scenario.author.wait_for("Wait between tries").text
    editor.wait_for("for _ in range(3):")
    session.wait_for("Both are done.")
    session.wait_until_idle()

    kept = [each["id"] for each in scenario.status()["findings"] if each["verdict"] != "reject"]
    scenario.reviewer.will(Report(earlier=[{"id": key, "status": "fixed"} for key in kept]))
    editor.command("Handoff revision")
    editor.wait_for(" · round 2 · approved")
    assert "It is public API" in scenario.reviewer.last.text
    editor.command("Handoff tree")
    editor.wait_for("Round 2  approved")
    editor.type("/Report\r\r")
    editor.wait_for("# Review R1 · round 2 · approved")
    editor.command("Handoff close")
    editor.wait_until_gone("Round 2")
    assert scenario.status()["state"] == "closed"


def test_the_trees_keys_defer_a_finding_undo_a_verdict_and_mark_a_file(world):
    reviewer, author = ScriptedReviewer(world), HookedSession(world)
    author.write("upload.py", UPLOAD)
    author.end_turn("Done.")
    reviewer.will(Report(ENDLESS))
    world.handoff("review")
    world.handoff("accept", "F1")

    def verdict() -> str:
        return world.handoff("status")["review"]["findings"][0]["verdict"]

    editor = Neovim(world, "README.md")
    editor.command("Handoff tree")
    editor.wait_for("accepted · upload.py:2")
    editor.type("/The retries\ru")
    editor.wait_for("▲ ▶ The retries never stop  upload.py:2")
    assert verdict() == "pending"
    editor.type("D")
    editor.wait_for("cleared by you")
    assert verdict() == "defer"
    editor.type("/Changes\r\t")
    editor.wait_for("[ ] A upload.py")
    editor.type("jv")
    editor.wait_for("[x] A upload.py")
    assert world.handoff("viewed")["viewed"] == ["upload.py"]


def test_the_sheet_keeps_what_was_typed_through_a_hub_restart_and_a_reload(world):
    editor, agent = Neovim(world, "README.md"), McpClient(world)
    request, _batch = agent.propose(
        "Clean-up", "Drop the cache", "Rename x", {"title": "Third", "detail": "vim: set rl:"}
    )
    assert "# Project" in editor.wait_for("3 items wait for your verdict: Clean-up")
    editor.command("Handoff sheet")
    editor.wait_for("Submit (3 undecided) │ Accept all │ Reject all")
    editor.type("\\a")
    editor.wait_for("accept [item-1] Drop the cache")
    editor.wait_for("B1.handoff:9")
    editor.type("\\x")
    editor.wait_for("Submit (1 undecided)")

    world.handoff("hub", "stop")
    editor.command("10s/$/ Too many callers")
    editor.command("$-1put ='stray'")
    editor.wait_for("This line can't be read")
    editor.command("qa")
    editor.terminal.wait_for_exit()

    editor = Neovim(world, "README.md")
    editor.wait_for("3 items waiting")
    editor.command("Handoff sheet")
    editor.wait_for("note: Too many callers")
    editor.command("$-1delete | %s/pending \\(.*\\)Third/edit \\1Mine/")
    editor.type("\\s")
    items = agent.result(request)["structuredContent"]["items"]
    assert [each["decision"] for each in items] == ["accept", "reject", "edit"]
    assert (items[1]["annotation"], items[2]["finalTitle"]) == ("Too many callers", "Mine")
    editor.wait_for("# Project")


def test_completion_help_health_and_removal(world):
    editor = Neovim(world, "README.md")
    editor.command("echo getcompletion('Handoff rev', 'cmdline')")
    editor.wait_for("['review', 'reviews', 'revision']")
    editor.command("echo getcompletion('Handoff feedback --re', 'cmdline')")
    editor.wait_for("['--review', '--resend']")
    editor.command("Handoff feedback")
    editor.wait_for("There is no review here yet.")
    editor.command("help handoff-sheet")
    editor.wait_for("THE SHEET")
    editor.command("checkhealth handoff")
    assert "Connected to version" in editor.wait_for("The plugin is installed.")
    world.handoff("setup", "neovim", "--remove")
    assert not list(world.home.glob(".local/share/nvim/site/pack/*"))


def test_an_agents_edit_during_a_command_is_loaded_after_it_and_the_plugin_speaks_chinese(world):
    file = world.write("a b/#1 é.txt", "before\n")
    session = HookedSession(world)
    editor = Neovim(world, str(file), env={"LANGUAGE": "zh_TW"})
    editor.command("Handoff tree")
    editor.wait_for("<CR> 開啟")
    editor.type(":echo 'unfinished'")
    editor.wait_for("unfinished")
    session.write(str(file), "after\n")
    editor.wait_for("1 個已變更的檔案")
    editor.press("Enter")
    editor.wait_for("after")


def test_all_of_the_plugins_text_is_translated():
    plugin = REPOSITORY / "client-neovim"
    source = "".join(file.read_text() for file in plugin.rglob("*.lua"))
    table = (plugin / "lua/handoff/translations.lua").read_text()
    rows = re.findall(r'\["(.+?)"\] = \{\s*"(.+?)",\s*"(.+?)"', table)
    assert {row[0] for row in rows} == set(re.findall(r'\bt\(\s*"(.+?)"', source))
    for english, *translations in rows:
        assert [each.count("%s") for each in translations] == [english.count("%s")] * 2
