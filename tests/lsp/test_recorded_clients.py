"""A small review with the capabilities of each real editor that pytest-lsp has recorded, and no plugin."""

from importlib import resources

import pytest
from pygls.capabilities import get_capability
from pytest_lsp import LspSpecificationWarning, client_capabilities

from tests.support.lsp_editor import CONVERTER
from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Hold, Report, finding

CLIENTS = sorted(
    file.name.removesuffix(".json").replace("_v", "@v")
    for file in resources.files("pytest_lsp.clients").iterdir()
    if file.name.endswith(".json")
)
LINE, FIX = "print('上传 😀', label)", "log('上传 😀', label)"


@pytest.mark.parametrize("client", CLIENTS)
async def test_a_review_uses_only_what_the_editor_supports(world, connect, recwarn, client):
    capabilities = client_capabilities(client)
    reviewer, hold = ScriptedReviewer(world), Hold()
    reviewer.will(
        hold,
        Report(
            finding("Name it well", "a.py", 1, quote="label = 1", severity="minor"),
            finding("Don't print", "a.py", 2, quote=LINE, suggestion=FIX),
        ),
    )
    world.write("a.py", f"label = 1\n{LINE}\n")
    editor = await connect(plugin=False, capabilities=CONVERTER.unstructure(capabilities))
    assert editor.encoding == get_capability(capabilities, "general.position_encodings", ["utf-16"])[0]
    editor.open("a.py")

    await editor.choose("a.py", 0, "Handoff: Review uncommitted changes")
    assert (await editor.next("$/progress"))["value"]["title"] == "Review R1"
    hold.release()
    await editor.told("2 findings")
    assert editor.received["$/progress"][-1]["value"] == {"kind": "end"}
    name, printing = (each["code"] for each in await editor.until(lambda: editor.diagnostics("a.py")))
    assert editor.covered("a.py", editor.diagnostics("a.py")[1]["range"]) == LINE
    hover = {"textDocument": {"uri": editor.uri("a.py")}, "position": {"line": 1, "character": 0}}
    assert "Don't print" in (await editor.request("textDocument/hover", hover))["contents"]["value"]

    # A fix comes as an edit in a code action, or as `workspace/applyEdit` after a command.
    editor.type("a.py", "label = 1", "import os\nlabel = 1")
    await editor.shows_findings("a.py", {name: 1, printing: 2})
    (edit,) = [each["edit"] for each in (await editor.actions("a.py", 2)).values() if "edit" in each]
    versioned = get_capability(capabilities, "workspace.workspace_edit.document_changes")
    assert list(edit) == ["documentChanges" if versioned else "changes"]
    await editor.command("apply", id=printing, interactive=True)
    await editor.told("Save the file to keep it")
    assert editor.text("a.py") == f"import os\nlabel = 1\n{FIX}\n"
    editor.save("a.py")

    await editor.run((await editor.lenses("a.py", 1))["Reject…"])
    form = (await editor.next("window/showDocument"))["uri"]
    editor.open(form)
    editor.type(form, "\n", "It is public API\n")
    await editor.choose(form, 0, next(iter(await editor.actions(form, 0))))
    await editor.told("Rejected")
    notes = {each["id"]: each["note"] for each in world.handoff("status")["review"]["findings"]}
    assert notes[name] == "It is public API"

    await editor.choose("a.py", 0, "Handoff: Show report")
    assert "Don't print" in editor.open((await editor.next("window/showDocument"))["uri"])

    # A choice is made with buttons where the editor has them, else in a form.
    await editor.command("editor.menu")
    has_buttons = get_capability(capabilities, "window.show_message")
    await editor.next("window/showMessageRequest" if has_buttons else "window/showDocument")

    await editor.command("close")
    await editor.shows_findings("a.py", {})
    refreshes = get_capability(capabilities, "workspace.code_lens.refresh_support", False)
    assert bool(editor.received["workspace/codeLens/refresh"]) == refreshes
    assert [str(each.message) for each in recwarn if each.category is LspSpecificationWarning] == []
