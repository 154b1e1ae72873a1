"""Adding a remote's objects to a repository, and changing nothing else in it."""

import os
import shlex
import shutil
import tempfile
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.programs import without_programs_of
from handoff_review.text.i18n import _
from handoff_review.text.redaction import clean
from handoff_review.workspace.git.command import Git, fields
from handoff_review.workspace.git.github import PullRequest
from handoff_review.workspace.git.refs import Refs
from handoff_review.workspace.git.roots import git_folders

_PROTOCOLS = "https:http:ssh:git:file"
_QUIETLY = ("--no-tags", "--no-write-fetch-head", "--recurse-submodules=no", "--no-auto-gc", "--quiet")
_FOR_CONNECTING = ("GIT_CONFIG_", "GIT_SSH", "GIT_SSL_", "GIT_ASKPASS", "GIT_PROXY_")
_FETCH_SECONDS = 600


def fetch_blobs(checkout: str, url: str, commits: Sequence[str], wanted: Collection[str] | None) -> None:
    """Add those of the commits' `wanted` blobs that a partial clone lacks, as `git diff` would. None: all."""
    options = ("--objects", "--no-object-names", "--no-walk", "--missing=print")
    listing = Git(checkout).run("rev-list", *options, *commits)
    missing = {row[1:] for row in listing.decode().split() if row[0] == "?"}
    if missing := missing if wanted is None else missing.intersection(wanted):
        with _sharing_objects(Git(checkout), url) as git:
            git.run("config", "fetch.negotiationAlgorithm", "noop")
            _fetch(git, missing, is_partial=True)


def fetch_pull_request(checkout: str, refs: Refs, pull: PullRequest, env: Mapping[str, str]) -> None:
    """From the repository that it is to be merged into, which also has a fork's commits.

    `env` is the person's, for their login.
    """
    if not (missing := [commit for commit in (pull.head, pull.base) if not refs.commit(commit)]):
        return
    env = without_programs_of([checkout], env)
    login = {
        name: env[name] for name in env if not name.startswith("GIT_") or name.startswith(_FOR_CONNECTING)
    }
    own = Git(checkout).using(**login | {"LC_ALL": "C"})
    known = own.run("for-each-ref", "--format=%(objectname) %(refname)", "refs/heads", "refs/remotes")
    try:
        with _sharing_objects(own, _address_of(own, pull)) as git:
            # So that the remote sends only what is new.
            with open(os.path.join(git.variables["GIT_DIR"], "packed-refs"), "wb") as file:
                file.write(known)
            git.run("config", f"credential.https://{pull.host}.helper", "!gh auth git-credential")
            _fetch(git, missing, is_partial=bool(refs.promisor()))
    except Refusal as refusal:
        command = shlex.join(["git", "fetch", "REMOTE", f"pull/{pull.number}/head", pull.base_branch])
        raise Refusal(
            Code.NOT_FOUND,
            _("Pull request {n} can't be fetched. {cause}", n=pull.number, cause=clean(refusal.message)),
            _("Fetch it yourself with `{command}`, then try again.", command=command),
        ) from None


def _address_of(git: Git, pull: PullRequest) -> str:
    """A remote's, which says how the person reaches it. A fork's clone may have none for it."""
    rows = fields(git.run("config", "-z", "--get-regexp", r"^remote\..*\.url$", ok=(0, 1)))
    endings = tuple(f"{mark}{pull.repository}".lower() for mark in "/:")
    urls = dict(row.partition("\n")[::2] for row in rows)
    own = (url for url in urls.values() if url.lower().rstrip("/").removesuffix(".git").endswith(endings))
    origin = urls.get("remote.origin.url", pull.host)  # if that is on another host, it is a mirror
    url = next(own, f"https://{pull.host}/{pull.repository}.git" if pull.host in origin else origin)
    return git.line("ls-remote", "--get-url", "--", url) or url


@contextmanager
def _sharing_objects(own: Git, url: str) -> Iterator[Git]:
    """Git in an empty repository that shares the objects, so nothing in the workspace names a program."""
    folders, hashes = git_folders(own.folder), own.line("rev-parse", "--show-object-format")
    assert folders
    with tempfile.TemporaryDirectory() as empty:
        Git(empty).run("init", "--quiet", "--bare", "--template=", f"--object-format={hashes}")
        with suppress(FileNotFoundError):
            shutil.copy(os.path.join(folders.common, "shallow"), empty)
        objects = os.path.join(folders.common, "objects")
        git = own.using(GIT_DIR=empty, GIT_OBJECT_DIRECTORY=objects, GIT_ALLOW_PROTOCOL=_PROTOCOLS)
        git.run("config", "remote.origin.url", url)
        yield git


def _fetch(git: Git, objects: Collection[str], *, is_partial: bool) -> None:
    if is_partial:
        git.run("config", "remote.origin.promisor", "true")
    options = (*_QUIETLY, *["--filter=blob:none"] * is_partial, "--stdin")
    git.run("fetch", *options, "origin", input="\n".join(objects).encode(), timeout=_FETCH_SECONDS)
