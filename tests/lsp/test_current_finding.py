"""The current finding, as any LSP client has it, and in Neovim and Helix."""

from tests.support.long_review import FILES, review_the_shop
from tests.support.terminal_editors import Helix, Neovim


def verdicts(world) -> dict[str, str]:
    findings = world.handoff("status")["review"]["findings"]
    return {each["id"]: each["verdict"] for each in findings if each["verdict"] != "pending"}


async def test_keys_follow_the_tree_and_act_on_the_marked_finding(world, connect):
    findings = review_the_shop(world)
    ids, editor = [each["id"] for each in findings], await connect()

    async def current() -> list[str]:
        return [key[3:] for key, thread in (await editor.threads()).items() if thread["current"]]

    async def listed(parent: str | None) -> list[str]:
        found = []
        for row in await editor.request("handoff/tree", {"view": "reviews", "parent": parent}):
            if row["kind"] == "finding":
                found.append(row["id"].rpartition("/")[2] + "*" * row["current"])
            found += await listed(row["id"]) if row["expanded"] else []
        return found

    for finding in findings:
        await editor.command("editor.next")
        assert (await editor.next("window/showDocument"))["selection"]["start"]["line"] == finding["line"] - 1
        assert await current() == [finding["id"]]
    assert await listed(None) == [*ids[:-1], f"{ids[-1]}*"]

    # The way back after a wrong key passes over a finding that was decided before.
    world.handoff("accept", ids[1])
    await editor.command("editor.next")
    await editor.command("reject", interactive=True, advance=True, at=editor.at("README.md", 0))
    assert await current() == [ids[2]]
    await editor.command("editor.previous")
    assert f"▶ {ids[0]} · blocker · rejected · scripted" in await editor.lenses("shop/refund.py")
    await editor.command("undecide", interactive=True, at=editor.at("shop/refund.py", 95))
    assert verdicts(world) == {ids[1]: "accept"}

    # A cursor inside a long finding picks the one that starts there, and one on no finding picks none.
    for line in (52, 0):
        editor.notify("handoff/select", {"at": editor.at("shop/charge.py", line)})
        await editor.command("defer" if line else "accept", interactive=True)
    assert verdicts(world) == {ids[1]: "accept", ids[3]: "accept"}


async def test_with_no_finding_marked_a_key_asks_and_leaves_one_at_a_forgotten_cursor(world, connect):
    second = review_the_shop(world)[1]
    editor = await connect(initializationOptions={"plugin": True, "threads": True, "currentFinding": True})
    editor.answers.append(f"R1.{second['id']}")
    await editor.command("reject", interactive=True, at=editor.at("shop/tax.py", 1))
    await editor.until(lambda: verdicts(world))
    assert verdicts(world) == {second["id"]: "reject"}


async def test_a_preview_follows_typing_and_an_unsaved_fix_holds_feedback_back(world, connect):
    key, editor = f"R1.{review_the_shop(world)[0]['id']}", await connect()
    editor.open("shop/refund.py")
    editor.type("shop/refund.py", "Step 0", "Unsaved")
    await editor.run((await editor.lenses("shop/refund.py"))["Preview fix"])
    (pair,) = (await editor.next("handoff/showDiff"))["files"]
    after = await editor.content(pair["after"])
    await editor.command("apply", id=key, interactive=True)
    await editor.told("Save the file to keep it")
    assert after == editor.text("shop/refund.py") != FILES["shop/refund.py"]
    editor.type("shop/refund.py", "Step 1", "Later")
    assert (await editor.next("workspace/textDocumentContent/refresh"))["uri"] == pair["after"]

    await editor.command("feedback", interactive=True)
    await editor.told("Save shop/refund.py")
    editor.save("shop/refund.py")
    assert "has applied" in (await editor.command("feedback", interactive=True))["text"]


def test_only_your_own_finding_can_be_regraded_or_deleted(world):
    world.write("a.py", "<<<<<<< ours\n=======\n>>>>>>> theirs\n")
    world.handoff("review", "--base", "HEAD")
    world.handoff("comment", "a.py:2", "Name it well")
    for words in (["delete", "F1"], ["severity", "F1", "nit"]):
        assert "not an open finding that you added" in world.refusal(*words)["message"]
    assert world.handoff("severity", "F2", "nit")["review"]["findings"][1]["severity"] == "nit"
    world.handoff("delete", "F2")
    assert "Name it well" not in world.handoff("feedback", "--print")["text"]
    world.handoff("accept", "F2")
    assert "Name it well" in world.handoff("feedback", "--print")["text"]


def test_in_neovim(world):
    findings = review_the_shop(world)
    first, second, third, fourth = (each["id"] for each in findings[:4])
    editor = Neovim(world, "README.md")
    editor.wait_for("12 findings")
    for finding in findings[:4]:
        editor.command("Handoff next")
        editor.wait_for(f"▶ {finding['id']} ·")
        screen = editor.wait_for(f"│{finding['title']}")
        assert ("# checked" in screen) == bool(finding["suggestion"])
    editor.command("Handoff! reject")
    editor.wait_for("cart.py:7")
    editor.command("Handoff previous")
    editor.wait_for(f"▶ {fourth} · major · rejected")
    editor.command("Handoff undecide")
    editor.wait_for(f"▶ {fourth} · major · undecided")
    editor.type("44Gzz:Handoff defer\r")
    editor.wait_for(f"▶ {third} · blocker · deferred")

    editor.command("edit shop/refund.py | 96")
    editor.wait_for(f"▶ {first} ·")
    editor.command("Handoff")
    editor.pick(f"{first}: Preview fix")
    editor.wait_for("Suggested fix for")
    editor.command("Handoff apply")
    editor.wait_for(f"▶ {first} · blocker · fix applied")
    editor.wait_until_gone("Suggested fix for")
    assert "# checked" in world.read("shop/refund.py")
    assert verdicts(world) == {first: "accept", third: "defer"}
    editor.command("Handoff findings")
    assert f"({second} ·" in editor.wait_for("refund.py|96 info|")


def test_in_helix(world):
    first, second = review_the_shop(world)[:2]
    editor = Helix(world, "shop/cart.py")
    editor.choose("Handoff: Next finding")
    editor.wait_for(f"{first['id']} · blocker · undecided: ")
    editor.type(" k")
    editor.wait_for("# checked")
    editor.press("Escape")
    editor.wait_until_gone("# checked")
    editor.choose(f"{first['id']}: Reject without")
    editor.wait_for("Rejected")
    editor.choose("Handoff: Next finding")
    editor.wait_for(f"{second['id']} · minor · undecided: ")
    editor.choose("Handoff: Previous finding")
    editor.wait_for(f"{first['id']} · blocker · rejected: ")
    editor.choose(f"{first['id']}: Undo")
    editor.wait_for("Undecided again")
    assert verdicts(world) == {}
