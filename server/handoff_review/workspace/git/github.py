"""GitHub, reached only through the person's own `gh` and its login."""

import json
import re
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from handoff_review.refusal import Code, Refusal
from handoff_review.sandbox.programs import find_program, without_programs_of
from handoff_review.text.i18n import _
from handoff_review.text.markup import one_line
from handoff_review.text.redaction import clean

_TIMEOUT_SECONDS = 120
_NOT_LOGGED_IN = 4  # gh's exit status
_FIELDS = "number,url,title,body,headRefOid,baseRefOid,baseRefName"


@dataclass(frozen=True)
class PullRequest:
    number: int
    url: str
    title: str
    body: str
    head: str  # commits
    base: str
    base_branch: str

    @property
    def host(self) -> str:
        return urlsplit(self.url).netloc

    @property
    def repository(self) -> str:
        """The one that it is to be merged into, as "owner/name"."""
        return "/".join(urlsplit(self.url).path.split("/")[1:3])


class Unprocessable(Refusal):
    """GitHub's 422: it understood the request, and did nothing."""


@dataclass(frozen=True)
class GitHub:
    """Every method blocks."""

    folder: str
    env: Mapping[str, str]

    def pull_request(self, number: int | None) -> PullRequest:
        """With no number, the current branch's."""
        (found,) = self._gh("pr", "view", *([str(number)] if number else []), "--json", _FIELDS)
        return PullRequest(*(found[name] for name in _FIELDS.split(",")))

    def files(self, pull: PullRequest) -> list[dict[str, Any]]:
        return self._listed(pull, "files")

    def own_comments(self, pull: PullRequest) -> list[str]:
        """The texts of the reviews and line comments that `gh`'s account wrote there."""
        # Not REST's /user, which refuses the tokens of GitHub Actions and of apps.
        (answer,) = self._gh("api", "--hostname", pull.host, "graphql", "-f", "query={viewer{databaseId}}")
        account = answer["data"]["viewer"]["databaseId"]
        return [
            each.get("body") or ""
            for each in (*self._listed(pull, "reviews"), *self._listed(pull, "comments"))
            if each["user"] and each["user"]["id"] == account  # A deleted account's have no user.
        ]

    def post_review(self, pull: PullRequest, review: Mapping[str, object]) -> str:
        """Returns its address."""
        with tempfile.NamedTemporaryFile("w") as file:  # From a pipe, gh would send no Content-Length.
            json.dump(review, file)
            file.flush()
            (posted,) = self._api(pull, "reviews", "--method", "POST", "--input", file.name)
        return str(posted.get("html_url") or pull.url)

    def _listed(self, pull: PullRequest, what: str) -> list[dict[str, Any]]:
        return [each for page in self._api(pull, f"{what}?per_page=100", "--paginate") for each in page]

    def _api(self, pull: PullRequest, path: str, *options: str) -> list[Any]:
        endpoint = f"repos/{pull.repository}/pulls/{pull.number}/{path}"
        return self._gh("api", "--hostname", pull.host, endpoint, *options)

    def _gh(self, *arguments: str) -> list[Any]:
        """The JSON values that it prints."""
        own = without_programs_of([self.folder], self.env)
        if not (program := find_program("gh", own)):
            raise Refusal(
                Code.NOT_FOUND,
                _("`gh` isn't on PATH."),
                _("Install the GitHub CLI, then run `gh auth login`."),
            )
        plain = {name: value for name, value in own.items() if "FORCE" not in name and name != "GH_DEBUG"}
        env = plain | {
            "GH_PROMPT_DISABLED": "1",
            "GH_NO_UPDATE_NOTIFIER": "1",
        }
        try:
            done = subprocess.run(
                [program, *arguments],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                encoding="utf-8",
                errors="replace",
                cwd=self.folder,
                env=env,
                timeout=_TIMEOUT_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise _failure(1, _("it took too long")) from None
        if done.returncode:
            raise _failure(done.returncode, done.stderr)
        try:
            return _json_values(done.stdout)
        except ValueError:
            raise _failure(1, _("its answer isn't JSON")) from None


def _json_values(text: str) -> list[Any]:
    """Some versions of gh print each page as an array of its own."""
    values, decoder = [], json.JSONDecoder()
    while text := text.lstrip():
        value, end = decoder.raw_decode(text)
        values.append(value)
        text = text[end:]
    return values


def _failure(status: int, errors: str) -> Refusal:
    message = _("gh failed: {cause}", cause=one_line(clean(errors), 400))
    if status == _NOT_LOGGED_IN or "HTTP 401" in errors:
        return Refusal(Code.INVALID, message, _("Run `gh auth login`, or set GH_TOKEN."))
    if re.search("rate limit|HTTP 429", errors, re.IGNORECASE):
        return Refusal(Code.RATE_LIMIT, message, _("Wait until GitHub's limit is reset, then try again."))
    if "HTTP 422" in errors:
        return Unprocessable(Code.INVALID, message, _("Submit or discard any pending review of yours there."))
    if re.search("no pull requests found|Could not resolve to a|HTTP 404", errors):
        return Refusal(Code.NOT_FOUND, message, _("Open the pull request, or name it with --pr N."))
    return Refusal(Code.INVALID, message, _("Check `gh auth status`, then try again."))
