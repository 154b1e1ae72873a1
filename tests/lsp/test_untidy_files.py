"""Files as people really save them give the same findings, lenses and fixes as a clean one."""

from dataclasses import dataclass

from tests.support.steps import Report, Shell, finding

MARKED, FIXED = "send('{word}')", "send('{word}', tries=3)"


@dataclass(frozen=True)
class Saved:
    above: str = "import net"
    indent: str = "    "
    word: str = "café"
    ending: str = "\n"
    below: str = "\nlast = 1\n"
    encoding: str = "utf-8"

    def text(self, line: str) -> str:
        """As an editor holds it."""
        return f"{self.above}\n{self.indent}{line.format(word=self.word)}{self.below}".replace(
            "\n", self.ending
        )


FILES = {
    "clean.py": Saved(),
    "crlf.py": Saved(ending="\r\n"),
    "bom.py": Saved(encoding="utf-8-sig"),
    "no-last-newline.py": Saved(below=""),
    "crlf-no-last-newline.py": Saved(ending="\r\n", below=""),
    "tabs.py": Saved(indent="\t\t"),
    "wide.py": Saved(above="# 上传 😀", indent="\u3000", word="😀上传"),
    "breaks.py": Saved(above="# page\x0cbreak\u2028here\x85", word="a\u2028b\x0c"),
    "latin-1.py": Saved(above="# Téléverser les données à côté, déjà vérifiées", encoding="latin-1"),
    "utf-16.py": Saved(ending="\r\n", encoding="utf-16"),
    "a b/#1 100%25 ?.py": Saved(),
    "上传/é😀.py": Saved(),
}


async def test_in_each_position_encoding_and_however_the_folder_is_opened(world, scenario, connect):
    for name, saved in FILES.items():
        world.write(world.tmp / "src" / name, saved.text(MARKED).encode(saved.encoding))
    scenario.work(Shell(f"cp -r {world.tmp}/src ."))
    scenario.reviewer.will(
        Report(
            *(
                finding(name, f"src/{name}", 2, quote=MARKED.format(word=saved.word))
                | {"suggestion": saved.indent + FIXED.format(word=saved.word)}
                for name, saved in FILES.items()
            )
        )
    )
    ids = {each["title"]: each["id"] for each in world.handoff("review")["review"]["findings"]}
    link, inner = world.root / "a link", world.root / "inner"
    link.symlink_to(world.project)
    inner.symlink_to(below := world.project / "src")

    openings = {"utf-8": (link, link / "src"), "utf-16": (inner, inner), "utf-32": (below, below)}
    for encoding, (folder, src) in openings.items():
        editor = await connect(folder, encoding=encoding)
        for name, saved in FILES.items():
            file, key = src / name, ids[name]
            unopened = await editor.shows_findings(file, {key: 1})
            editor.open(file, saved.text(MARKED))
            lenses = await editor.lenses(file)
            assert next(iter(lenses)).endswith("(+3 −0)" if saved.below else "(+2 −0)"), name
            assert list(await editor.lenses(file, 1))[-3:] == ["Reject…", "Edit…", "Preview fix"], name
            for found in (unopened[0], (await editor.threads(file))[f"R1.{key}"]):
                assert editor.covered(file, found["range"]) == MARKED.format(word=saved.word), name

            await editor.run(lenses["Show diff"])
            assert (await editor.next("handoff/showDiff"))["files"][0]["after"] == file.as_uri()
            await editor.run(lenses["Preview fix"])
            (pair,) = (await editor.next("handoff/showDiff"))["files"]
            assert await editor.content(pair["after"]) == saved.text(FIXED).replace("\r\n", "\n"), name
            await editor.command("apply", interactive=True, id=key)
            await editor.told(f"Applied the fix for {key}.")
            assert editor.text(file) == saved.text(FIXED), name


async def test_a_fix_to_the_first_line_keeps_a_byte_order_mark_that_the_editor_holds(scenario, connect):
    scenario.work(Shell(r"printf '\357\273\277one = 1\n' > a.py"))
    scenario.review(finding("Count higher", "a.py", 1, suggestion="one = 2"))
    editor = await connect(encoding="utf-8")
    editor.open("a.py")
    await editor.command("apply", interactive=True, id="F1")
    await editor.told("Applied the fix")
    assert editor.text("a.py") == "\ufeffone = 2\n"
