"""A finding in the middle of a private key shows none of it, anywhere."""

import json
import subprocess

from tests.support.scripted_reviewer import ScriptedReviewer
from tests.support.steps import Report, finding


async def test_no_view_of_a_finding_shows_a_line_of_a_key(world, connect):
    key = subprocess.run(["openssl", "genrsa", "2048"], capture_output=True, text=True, check=True).stdout
    body = key.splitlines()[1:-2]
    world.write("a.py", f'KEY = """\n{key}"""\n')
    copied = body[9]  # on line 12
    ScriptedReviewer(world).will(
        Report(
            finding("Shorten it", "a.py", 12, quote=copied, detail=f"See {copied}", suggestion="gone"),
            finding("Double it", "a.py", 12, quote=copied, suggestion=f"{copied}\n{copied}"),
        )
    )
    found = world.handoff("review", "--base", "HEAD")["review"]["findings"]
    fix = next(each["id"] for each in found if each["title"] == "Shorten it")
    world.handoff("comment", "a.py:15-17", "Whose is this?")

    commands = ["show", "show --json", "show --format markdown", "show --format sarif"]
    commands += [f"apply {fix} --dry-run", f"apply {fix} --dry-run --json", "feedback --print"]
    shown = [world.run("handoff", *command.split()).stdout for command in commands]
    editor = await connect()
    editor.open("a.py")
    shown.append(json.dumps(await editor.threads("a.py")))
    at = {"textDocument": {"uri": editor.uri("a.py")}, "position": {"line": 11, "character": 0}}
    shown.append(json.dumps(await editor.request("textDocument/hover", at)))
    await editor.run((await editor.lenses("a.py"))["Preview fix"])
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    shown += [await editor.content(pair[side]) for side in ("before", "after")]
    world.write("a.py", "KEY = None\n")
    editor.type("a.py", key, "")
    shown += [world.run("handoff", "show").stdout, json.dumps(await editor.threads("a.py"))]

    for text in shown:
        assert "REDACTED" in text
        assert not any(line[:30] in text for line in body)
