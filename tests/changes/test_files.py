"""Files as people really have them."""

import os

import pytest

from handoff_review.changes.model.versions import MAX_FILE_BYTES
from tests.changes.conftest import NUMBERS
from tests.changes.stage import lines

TEXT = "# Größe der Datei – für später\nlimit = 1\nlast = 2\n"
FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "no last newline": lambda text: text.rstrip().encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
}


def edit_one_line(stage, before: bytes, after: bytes, path: str = "f.txt"):
    a = stage.session()
    with a.running("./edit"):
        stage.write(path, after)
    assert list(a.diff().values()) == ["-limit = 1 +limit = 9"]
    return a.changes(), (stage.without(a.changes()) / path).read_bytes() == before


@pytest.mark.parametrize("form", FORMS)
def test_any_encoding_and_line_ending(folder, form):
    before, after = FORMS[form](TEXT), FORMS[form](TEXT.replace("1", "9"))
    folder.commit({"f.txt": before})
    changes, restored = edit_one_line(folder, before, after)

    assert restored
    assert changes.files[0].before.rstrip() == TEXT.rstrip()
    assert folder.wait(folder.timelines.read(changes.workspace, "f.txt")) == changes.files[0].after


@pytest.mark.parametrize(
    ("setup", "encode"),
    [
        ("git config core.autocrlf true", FORMS["crlf"]),
        ("git config core.autocrlf true", str.encode),
        ("git config core.autocrlf input", FORMS["mixed"]),
        ("echo '* text=auto eol=lf' > .gitattributes", FORMS["crlf"]),
        ("echo 'f.txt working-tree-encoding=UTF-16' > .gitattributes", FORMS["utf-16"]),
        (
            "echo 'f.txt filter=rot' > .gitattributes;"
            "for way in clean smudge; do git config --global filter.rot.$way 'tr a-z n-za-m'; done",
            str.encode,
        ),
        (
            "git config diff.noprefix true; git config color.ui always; git config diff.external false",
            str.encode,
        ),
        ("git config status.showUntrackedFiles no; git config core.ignoreStat true", str.encode),
        ("rm -r .git; git init -q --object-format=sha256", str.encode),
    ],
)
def test_any_git_setting(folder, setup, encode):
    folder.sh(f"git init -q; {setup}")
    folder.commit({"f.txt": encode(TEXT)})
    changes, _ = edit_one_line(folder, encode(TEXT), encode(TEXT.replace("1", "9")))

    assert folder.sh("git diff --quiet --no-ext-diff && echo clean", folder.without(changes)) == "clean\n"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "scope", "smudge"),
    [
        ("crypt", "--local", "touch ../ran; cat"),
        ("lfs", "--global", "touch ../ran; cat"),
        ("broken", "--global", "false"),
    ],
)
def test_a_filter_that_is_not_run_gives_no_wrong_diff(stage, name, scope, smudge):
    setting = f"git config {scope} filter.{name}"
    stage.sh(f"{setting}.clean 'tr a-z n-za-m'; {setting}.smudge '{smudge}'; {setting}.required true")
    stage.commit({".gitattributes": f"*.dat filter={name}\n", "x.dat": "old\n", "y.dat": "old\n"})
    stage.sh("touch -t 200001010000 *.dat; git update-index --refresh")
    a = stage.session()
    a.runs("echo command >> x.dat")
    a.replaces("y.dat", "old", "tool")

    assert a.diff() == {"y.dat": "-old +tool"}
    assert "filter" in a.left_out()["x.dat"]
    assert not (stage.root / "ran").exists()


@pytest.mark.parametrize("flag", ["--assume-unchanged", "--skip-worktree"])
def test_files_that_git_is_told_not_to_look_at(stage, flag):
    stage.sh(f"git update-index {flag} b.txt; echo older >> b.txt")
    a = stage.session()
    a.runs("echo mine >> b.txt")

    assert a.diff() == {"b.txt": "+mine"}


def test_a_sparse_checkout_deletes_nothing(stage):
    stage.commit({"in/x.txt": "x\n", "out/y.txt": "y\n"})
    a = stage.session()
    a.runs("git sparse-checkout set in; echo mine >> in/x.txt")
    assert a.diff() == {"in/x.txt": "+mine"}
    a.runs("git sparse-checkout disable")

    assert a.diff() == {"in/x.txt": "+mine"}


def test_any_name(folder):
    names = [
        "with space.txt",
        "名字/文件.txt",
        'quo"te\\.txt',
        "new\nline",
        "-rf",
        ":(top)x",
        "a[1]*.txt",
        "tab\t",
    ]
    names += [os.fsdecode(b"caf\xe9.txt")] if os.uname().sysname == "Linux" else []
    folder.commit(dict.fromkeys(names, "old\n"))
    a = folder.session()
    with a.running("./edit"):
        for name in names:
            folder.write(name, "new\n")
            folder.write(f"{name}.more", "more\n")

    assert sorted(a.diff().values()) == ["+more"] * len(names) + ["-old +new"] * len(names)
    assert folder.sh("git status --porcelain", folder.without(a.changes())) == ""


def test_converting_line_endings_is_shown_as_that(stage):
    a = stage.session()
    a.writes("b.txt", stage.read("b.txt").replace("\n", "\r\n"))

    assert "line endings" in a.changes().files[0].patch
    assert stage.sh("git status --porcelain", stage.without(a.changes())) == ""


def test_so_is_normalising_what_was_committed_with_carriage_returns(stage):
    stage.commit({"dos.txt": "one\r\n"})
    a = stage.session()
    a.writes(".gitattributes", "* text=auto\n")
    a.writes("dos.txt", "one\n")

    assert list(a.diff()) == [".gitattributes", "dos.txt"]


def test_renames_deletions_modes_and_links(stage):
    stage.commit({"run.sh": "echo\n", "folder/x.txt": lines("x y z"), "swap": "file\n"})
    stage.write(stage.root / "outside/private.txt", "private\n")
    a = stage.session()
    a.replaces("a.txt", "one", "ONE")
    a.runs("git mv a.txt z.txt; rm b.txt; chmod +x run.sh; mv folder moved; touch empty")
    a.runs("ln -s ../outside link; rm swap; ln -s ../outside/private.txt swap")

    assert {f.path: (f.status, f.old_path, f.added, f.removed) for f in a.changes().files} == {
        "b.txt": ("deleted", None, 0, 3),
        "empty": ("added", None, 0, 0),
        "link": ("added", None, 1, 0),
        "moved/x.txt": ("renamed", "folder/x.txt", 0, 0),
        "run.sh": ("modified", None, 0, 0),
        "swap": ("modified", None, 1, 1),
        "z.txt": ("renamed", "a.txt", 1, 1),
    }
    assert stage.sh("git add -A; git status --porcelain", stage.without(a.changes())) == ""
    for path in ("link/private.txt", "../outside/private.txt", ".git/config"):
        assert stage.wait(stage.timelines.read(a.workspace, path)) is None


def test_lines_follow_someone_elses_rename(stage):
    a, b = stage.session("A"), stage.session("B")
    a.replaces("a.txt", "one", "ONE")
    b.runs("mv a.txt z.txt; echo more >> z.txt")

    assert (a.diff(), b.diff()) == ({"z.txt": "-one +ONE"}, {"z.txt": "+more"})
    assert stage.wait(stage.timelines.renamed_to(a.workspace, "a.txt")) == "z.txt"
    b.runs("mv z.txt a.txt")
    assert (a.diff(), b.diff()) == ({"a.txt": "-one +ONE"}, {"a.txt": "+more"})


def test_a_copy_and_a_later_deletion_are_a_rename(stage):
    a = stage.session()
    a.writes("z.txt", NUMBERS + "more\n")
    a.runs("rm a.txt")

    assert [(file.old_path, file.path, file.added) for file in a.changes().files] == [("a.txt", "z.txt", 1)]


def test_a_new_file_under_a_renamed_files_name(stage):
    a = stage.session()
    a.runs("mv a.txt z.txt")
    a.writes("a.txt", "fresh\n")

    assert stage.sh("git status --porcelain", stage.without(a.changes())) == ""


def test_a_folder_replaced_by_a_link_is_not_followed(stage):
    stage.commit({"folder/x.txt": "inside\n"})
    stage.write(stage.root / "outside/x.txt", "outside\n")
    a = stage.session()
    a.runs("rm -r folder; ln -s ../outside folder")

    assert a.diff() == {"folder": "+../outside", "folder/x.txt": "-inside"}


def test_modes_mean_nothing_where_git_says_so(stage):
    stage.sh("git config core.fileMode false; chmod +x b.txt")
    a = stage.session()
    a.runs("echo mine >> b.txt; chmod +x a.txt")

    assert a.diff() == {"b.txt": "+mine"}
    assert "mode" not in a.changes().files[0].patch


def test_binary_large_and_secret_files_are_named_and_not_stored(stage):
    stage.commit({"big.txt": "x" * (MAX_FILE_BYTES + 1), "same.txt": "y" * (MAX_FILE_BYTES + 1)})
    a = stage.session()
    a.runs("printf 'a\\0b' > image.bin; echo more >> big.txt; touch same.txt; mkfifo pipe")
    a.writes(".env", "TOKEN=swordfish\n")

    assert not a.changes().files
    assert not a.changes().empty
    reasons = {path: reason.split()[0] for path, reason in a.left_out().items()}
    assert reasons == {".env": "secret", "big.txt": "too", "image.bin": "binary"}
    assert all(b"swordfish" not in file.read_bytes() for file in stage.state.rglob("*") if file.is_file())
    assert stage.wait(stage.timelines.secret_files(a.workspace)) == [str(stage.project / ".env")]
