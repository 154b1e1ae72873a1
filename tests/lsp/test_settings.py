"""An editor's view of the settings, while the config file changes behind it."""

import pytest
from pygls.exceptions import JsonRpcException


async def test_a_stale_view_overwrites_nothing_and_a_broken_file_opens(world, connect):
    editor, file = await connect(), world.handoff_home / "config.toml"

    async def change(name, value, was):
        result = await editor.command("config.set", key=f"review.{name}", value=value, was=was)
        return result["settings"]["review"][name]

    await editor.command("config.show", interactive=True)
    assert (await editor.next("window/showDocument"))["uri"] == file.as_uri()
    assert "# max_rounds = 5" in file.read_text()

    file.write_text('[review]\nreviewers = ["codex", "dsh"]\nmax_rounds = 7\n')
    assert await change("reviewers", ["claude"], was=["dsh"]) == ["codex", "claude"]
    assert await change("reviewers", None, was=["claude"]) == ["codex"]
    with pytest.raises(JsonRpcException, match=r"meanwhile set review\.max_rounds to 7"):
        await change("max_rounds", 4, was=3)
    with pytest.raises(JsonRpcException, match=r"Did you mean claude\?"):
        await change("reviewers", ["codex", "claud"], was=["codex"])
    assert await change("max_rounds", 4, was=7) == 4
    assert file.read_text() == '[review]\nreviewers = ["codex"]\nmax_rounds = 4\n'

    # A second window takes what the first has copied from the file for the person's change.
    file.write_text(written := "[review]\nmax_rounds = 3  # as agreed\n")
    assert await change("max_rounds", None, was=4) == 3
    assert file.read_text() == written

    file.write_text("[review]\n\nmax_round = 4\n")
    [fault] = await editor.until(lambda: editor.diagnostics(file))
    assert (fault["range"]["start"]["line"], "review.max_rounds?" in fault["message"]) == (2, True)
    await editor.command("config.show", interactive=True)
    assert (await editor.next("window/showDocument"))["selection"]["start"]["line"] == 2
    file.write_text('[review]\nreviewers = ["typo"]\n')
    await editor.until(lambda: not editor.diagnostics(file))
    assert await change("max_rounds", 4, was=3) == 4
