"""A stand-in for GitHub's API, for the real `gh`. It follows GitHub's REST and GraphQL reference.

`gh` is set to send everything to a Unix socket, so nothing leaves the machine. The pull request is read from
a real bare repository, where its head is `refs/pull/7/head`.
"""

import json
import re
import socketserver
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler
from typing import Any
from urllib.parse import parse_qs, urlsplit

from tests.support.programs import Conda, Program
from tests.support.world import World

GH = Program("gh", Conda("gh=2.102.0"))
NUMBER = 7
URL = "https://github.com/example/shop"
_PULL = f"/repos/example/shop/pulls/{NUMBER}"
_TOKEN = "dummy-github-token"
_LONGEST_BODY = 65536

Answer = tuple[int, Any]


class FakeGitHub:
    def __init__(self, world: World, page_size: int = 2) -> None:
        """Makes `origin`, with what is committed so far as its `main`."""
        self.world, self.page_size = world, page_size
        self.title, self.body = "Retry uploads", "Uploads fail on a bad network."
        self.account = 1  # the token's. Like that of GitHub Actions, it gets no answer from /user
        self.reviews: list[dict[str, Any]] = []
        self.comments: list[dict[str, Any]] = []
        # For the next posts: an answer, and whether the review is stored all the same.
        self.faults: deque[tuple[Answer, bool]] = deque()
        self.remote = world.root / "github.git"
        world.git("init", "--quiet", "--bare", str(self.remote))
        world.git("remote", "add", "origin", f"{URL}.git")
        world.git("push", "--quiet", str(self.remote), "HEAD:refs/heads/main")
        world.git("update-ref", "refs/remotes/origin/main", "HEAD")
        world.git("remote", "set-head", "origin", "main")
        address = world.root / "github.sock"
        world.add_program(GH)
        world.write(world.home / ".config/gh/config.yml", f"version: 1\nhttp_unix_socket: {address}\n")
        world.env |= {"GH_TOKEN": _TOKEN, "GH_TELEMETRY": "0", "GH_NO_UPDATE_NOTIFIER": "1"}
        server = socketserver.ThreadingUnixStreamServer(str(address), self._handler())
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        world.on_close.callback(server.server_close)
        world.on_close.callback(server.shutdown)

    def push(self, revision: str = "HEAD", cwd: Any = None) -> None:
        self.world.git("push", "--quiet", str(self.remote), f"+{revision}:refs/pull/{NUMBER}/head", cwd=cwd)

    def _git(self, *arguments: str) -> str:
        return self.world.git("--git-dir", str(self.remote), *arguments).removesuffix("\n")

    def _pull_request(self) -> dict[str, Any]:
        head, base = self._git("rev-parse", f"refs/pull/{NUMBER}/head", "main").split()
        named = {"number": NUMBER, "url": f"{URL}/pull/{NUMBER}", "title": self.title, "body": self.body}
        branches = {"headRefName": self.world.git("branch", "--show-current").strip(), "baseRefName": "main"}
        return named | branches | {"id": "PR_7", "state": "OPEN", "headRefOid": head, "baseRefOid": base}

    def _files(self) -> list[dict[str, Any]]:
        span = f"main...refs/pull/{NUMBER}/head"
        patches = {
            path: self._git("diff", span, "--", path)
            for path in self._git("diff", "--name-only", span).splitlines()
        }
        return [
            {"filename": path} | ({"patch": patch[patch.index("\n@@") + 1 :]} if "\n@@" in patch else {})
            for path, patch in patches.items()
        ]

    def _graphql(self, asked: dict[str, Any]) -> Answer:
        if asked["query"] == "{viewer{databaseId}}":
            return 200, {"data": {"viewer": {"databaseId": self.account}}}
        if "pullRequests(" in asked["query"]:
            return 200, {"data": {"repository": {"pullRequests": {"nodes": [self._pull_request()]}}}}
        if "pullRequest(" not in asked["query"]:
            return 400, {"message": f"Not scripted: {asked['query']}"}
        if (number := asked["variables"]["pr_number"]) != NUMBER:
            error = {
                "type": "NOT_FOUND",
                "message": f"Could not resolve to a PullRequest with the number of {number}.",
            }
            return 200, {"data": {"repository": {"pullRequest": None}}, "errors": [error]}
        return 200, {"data": {"repository": {"pullRequest": self._pull_request()}}}

    def _post(self, review: dict[str, Any]) -> Answer:
        fault, is_stored = self.faults.popleft() if self.faults else (None, True)
        comments = review.get("comments", [])
        if not all(map(self._is_in_the_diff, comments)):
            return 422, {"message": "Unprocessable Entity", "errors": ["Line could not be resolved"]}
        if any(len(each["body"]) > _LONGEST_BODY for each in (review, *comments)):
            return 422, {"message": "Unprocessable Entity", "errors": ["Body is too long"]}
        if is_stored:
            author = {"user": {"id": self.account}}
            self.reviews.append(review | author)
            self.comments += [each | author for each in comments]
        return fault or (200, {"html_url": f"{URL}/pull/{NUMBER}#pullrequestreview-{len(self.reviews)}"})

    def _is_in_the_diff(self, comment: dict[str, Any]) -> bool:
        patch = next(
            (each.get("patch", "") for each in self._files() if each["filename"] == comment["path"]), ""
        )
        first, last = comment.get("start_line", comment["line"] - 1), comment["line"]
        return first < last and any(
            int(start) <= comment.get("start_line", last) and last < int(start) + int(count or 1)
            for start, count in re.findall(r"(?m)^@@ \S+ \+(\d+),?(\d*)", patch)
        )

    def _answer(self, method: str, path: str, body: bytes) -> Answer:
        if path == "/graphql":
            return self._graphql(json.loads(body))
        if (method, path) == ("POST", f"{_PULL}/reviews"):
            return self._post(json.loads(body))
        lists = {"files": self._files, "reviews": self.reviews.copy, "comments": self.comments.copy}
        listed = lists.get(path.removeprefix(f"{_PULL}/"))
        return (200, listed()) if listed and method == "GET" else (404, {"message": "Not Found"})

    def _handler(self) -> type[BaseHTTPRequestHandler]:
        github = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                address = urlsplit(self.path)
                body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                status, value = 401, {"message": "Bad credentials"}
                if self.headers.get("Authorization", "").endswith(_TOKEN):
                    status, value = github._answer(self.command, address.path, body)
                self.send_response(status)
                if isinstance(value, list):
                    page = int(parse_qs(address.query).get("page", ["1"])[0])
                    if value[page * github.page_size :]:
                        self.send_header(
                            "Link", f'<https://api.github.com{address.path}?page={page + 1}>; rel="next"'
                        )
                    value = value[(page - 1) * github.page_size : page * github.page_size]
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(value).encode())

            def do_POST(self) -> None:
                self.do_GET()

            def log_message(self, *_: object) -> None:
                pass

        return Handler
