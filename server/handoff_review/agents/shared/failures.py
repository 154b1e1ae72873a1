"""Turning an agent's error text into a refusal with a cause and a fix."""

import re

from handoff_review.refusal import Code, Refusal
from handoff_review.text.i18n import _

_STATUS = r"(?:status|code|error|http)\W{0,4}"
_LOGGED_OUT = re.compile(
    rf"{_STATUS}401\b|not (?:logged|signed) in|unauthori[sz]ed|unauthenticated|/login\b"
    r"|authentication[ _](?:error|fail|required)|(?:invalid|missing|incorrect|no)[ _](?:x-)?api[ _-]?key"
    r"|api[ _]?key (?:is )?(?:not valid|invalid|missing)|token (?:has |is |was )?(?:expired|revoked)"
    r"|(?:could not|couldn t|failed to|unable to) refresh|could not be refreshed"
    r"|(?:token|oauth) refresh failed"
    r"|invalid_grant|(?:log|sign) ?in again|(?:session|login) (?:has )?expired|failed to authenticate",
    re.IGNORECASE,
)
_OUT_OF_QUOTA = re.compile(
    rf"{_STATUS}(?:402|429)\b|quota|rate[ _-]?limit|usage[ _]limit|hit your (?:\w+ )?limit|too many requests"
    r"|credit balance|insufficient[ _](?:balance|credit|funds)|resource[ _]exhausted|\bbilling\b",
    re.IGNORECASE,
)
# A cloud's login is renewed by the cloud's own program, whichever agent uses it.
_CLOUD_LOGINS = {
    "aws sso login": r"\bsso (?:session|token|login)|ExpiredToken|security token included in the request",
    "gcloud auth application-default login": r"default credentials|invalid_rapt|application-default",
    "az login": r"\baz login|AADSTS\d|DefaultAzureCredential|ChainedTokenCredential",
}
# Paths, addresses and file names, whose words say nothing of the cause. `/login` is a command.
_NAMES = re.compile(r"(?<!\S)(?!/login\W*(?:\s|$))[^\s/]*/\S*|(?<![\w-])[\w-]+\.[a-z]{1,4}\b")
_PUNCTUATION = re.compile(r"[\"'`,{}]")
_SHOWN_CHARS = 600


def missing(title: str, program: str) -> Refusal:
    return Refusal(
        Code.NO_AGENT,
        _("{agent} isn't installed: `{program}` isn't on PATH.", agent=title, program=program),
        _("Install it, or choose another reviewer with --reviewer."),
    )


def explain(title: str, said: str, *, login: str, status: int | None = None) -> Refusal:
    """`login` is the command that logs in. `status` is the model server's HTTP status, if known."""
    said = " ".join(said.split())
    shown = said if len(said) <= _SHOWN_CHARS else f"…{said[-_SHOWN_CHARS:]}"
    words = _NAMES.sub("", _PUNCTUATION.sub(" ", said))
    cloud = next((command for command, sign in _CLOUD_LOGINS.items() if re.search(sign, words, re.I)), None)
    if cloud or status == 401 or _LOGGED_OUT.search(words):
        return Refusal(
            Code.NO_AGENT,
            _("{agent} isn't logged in: {said}", agent=title, said=shown),
            _("Log in with `{login}` or set its API key, then run `handoff retry`.", login=cloud or login),
        )
    if status in (402, 429) or _OUT_OF_QUOTA.search(words):
        return Refusal(
            Code.REVIEW_FAILED,
            _("{agent} is out of quota: {said}", agent=title, said=shown),
            _("Run `handoff retry` when it has quota again, or `handoff retry --reviewer NAME` now."),
        )
    return Refusal(
        Code.REVIEW_FAILED,
        _("{agent} failed: {said}", agent=title, said=shown or _("it gave no reason.")),
        _("Run `handoff retry`. If it fails again, `handoff doctor` may say why."),
    )


def session_gone(title: str, session: str) -> Refusal:
    return Refusal(
        Code.STALE,
        _("{agent} no longer has the reviewer's session {session}.", agent=title, session=session),
        _("Run `handoff retry` to brief a new one."),
    )


def open_elsewhere(title: str) -> Refusal:
    return Refusal(
        Code.BUSY,
        _("The reviewer's session is open in {agent}.", agent=title),
        _("Leave it there, then run `handoff retry`."),
    )
