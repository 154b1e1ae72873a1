"""How strongly a name, such as `db_password` or `sortKey`, says that its value is secret."""

import re
from enum import Enum
from functools import lru_cache


class Name(Enum):
    PASSWORD = "password"
    SECRET = "API key or secret"  # api_key, client_secret
    KEY = "key or token"  # most of these are a dictionary's or a parser's
    SERVICE = "credential"


# Services whose credentials have no prefix, so that only a name marks them.
_SERVICES = """
    adafruit adobe airtable algolia alibaba artifactory asana atlassian beamer bintray bitbucket bittrex
    cloudflare codecov cohere coinbase confluence confluent contentful datadog discord droneci dropbox etsy
    facebook fastly finicity finnhub flickr freshbooks gitter gocardless heroku hubspot intercom jfrog jira
    kraken kucoin launchdarkly linkedin looker mailchimp mailgun mapbox mattermost meraki messagebird
    netlify newrelic nytimes okta pagerduty plaid rapidapi sendbird sentry snyk sonar sourcegraph
    squarespace sumo sumologic telegram travis twilio twitch twitter typeform yandex zendesk
""".split()  # noqa: SIM905

# Every name that `classify` takes holds one of these.
HINTS = "|".join(
    ["key|token|secret|pass|pwd|_pw|cred|auth|session|dsn|relic|linked.in|message.bird", *_SERVICES]
)

WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")

_QUALIFIERS = re.compile(r"(?: (?:value|str|hex|base|b|raw|prod|production|dev|staging|test|live|v))+$")
_PASSWORD = re.compile(
    r"(?:password|passwd|pass ?phrase|(?:db|sql|smtp|mail|user|admin|root|redis|store) ?(?:pass|pwd?)|^pwd)$"
)
_SECRET = re.compile(
    r"(?:secret|(?:api|secret|access|private|auth|signing|encryption|master|licen[cs]e|account) ?key"
    r"|(?:api|secret|access|private|auth|refresh|bearer|bot|session) ?token)$"
)
_KEY = re.compile(
    r"(?:key|token|\b(?:credentials?|creds|auth|authorization|pass|key data|session(?: ?id)?))$"
    r"|api ?key|\bsecret\b|^(?:token|password)\b"
)
_ORDINARY = re.compile(
    r"\b(?:public|cache|primary|foreign|sort|partition|idempotency|page|next|continuation|request|change"
    r"|registry|object|result|gpg) ?(?:key )?(?:key|token)$|^(?:is|has|no|use|show|hide|forgot|invalid|err)\b"
    r"|\b(?:url|uri|path|file|dir|name|version|hash|sha|digest|checksum|commit|rev|ref|arn|type|chars)$"
)


@lru_cache(maxsize=4096)
def classify(name: str) -> Name | None:
    phrase = _QUALIFIERS.sub("", " ".join(WORD.findall(name)).lower())
    if _ORDINARY.search(phrase) or name in ("PWD", "pwd"):
        return None
    if _PASSWORD.search(phrase) or (name.isupper() and phrase.endswith((" pass", " pwd", " pw"))):
        return Name.PASSWORD
    if _SECRET.search(phrase):
        return Name.SECRET
    words = phrase.split()
    if not {*words, *map(str.__add__, words, words[1:])}.isdisjoint(_SERVICES):
        return Name.SERVICE
    return Name.KEY if _KEY.search(phrase) else None
