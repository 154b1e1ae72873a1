from pathlib import Path

from tests.support.judgements import judged, send
from tests.support.lsp_editor import path_of
from tests.support.terminal_editors import Neovim

REASON = "Nobody asked to publish."
COMMAND = "find . -name '*.pyc' | xargs rm"


def test_neovim_shows_records_as_they_come_and_opens_one_folded(world):
    neovim = Neovim(world, "README.md")
    neovim.wait_for("# Project")
    neovim.command("Handoff tree")
    neovim.wait_for("Auto-review isn't installed or enabled.")

    send(world, judged(world, "c1", "ls -la"))
    send(world, judged(world, "c2", COMMAND, REASON))
    neovim.wait_for("allow · ls -la")
    neovim.wait_for(f"deny · {COMMAND}")
    neovim.wait_for(f"Bash (auto) · {REASON}")
    neovim.type("/deny")
    neovim.press("Enter", "y")
    neovim.wait_for("Copied: find")
    neovim.command("""echo '<' . @" . '>'""")
    neovim.wait_for(f"<{COMMAND}>")
    neovim.press("Enter")

    neovim.wait_for(f'"command": "{COMMAND}"')
    neovim.wait_for("## Result")
    neovim.wait_until_gone("Raw output")


async def test_a_plain_editors_file_of_a_record_is_private_and_goes_with_the_editor(world, connect):
    send(world, judged(world, "c1", "npm publish", REASON))
    editor = await connect(plugin=False)
    row = (await editor.tree(view="records"))["deny · npm publish"]

    await editor.run(row["command"])
    uri = (await editor.next("window/showDocument"))["uri"]
    file = Path(path_of(uri))
    assert REASON in editor.open(uri)
    assert file.is_relative_to(world.handoff_home / "run")
    await editor.choose(uri, 0, "Copy the command")
    assert editor.open((await editor.next("window/showDocument"))["uri"]) == "npm publish"

    await editor.stop()
    assert not file.exists()
