"""Secrets recognised by their own format, or by the syntax around them."""

import re
from functools import cache
from typing import Any

from handoff_review.text.redaction.secret import Search, Secret, compiled, reads_as_words, stands_in

_ALNUM = "[A-Za-z0-9]"
_HEX = "[0-9a-fA-F]"
_URL64 = r"[\w-]"
_BASE64 = "[A-Za-z0-9+/]"

# Lengths are minimums, since issuers lengthen their tokens.
_TOKENS = {
    "1Password key": r"A3-[A-Z0-9]{6}-[A-Z0-9-]{29,}|ops_eyJ[\w+/=-]{40,}",
    "Adobe secret": rf"p8e-{_URL64}{{32,}}",
    "age key": r"AGE-SECRET-KEY-1[A-Z0-9]{50,}",
    "Airtable token": rf"pat{_ALNUM}{{14}}\.{_HEX}{{64}}",
    "Alibaba key": rf"LTAI{_ALNUM}{{12,20}}\b",
    "Anthropic key": rf"sk-ant-{_URL64}{{16,}}",
    "API key": rf"sk-(?:[a-z0-9]{{2,8}}-){{0,2}}\w{{20}}{_URL64}*|sk-(?:proj|svcacct|admin)-{_URL64}{{16,}}",
    "Artifactory token": rf"(?:AKCp|cmVmd){_ALNUM}{{59,69}}\b",
    "Atlassian token": r"AT[AC]TT3[\w=-]{100,}",
    "Authress key": rf"(?:sc|scauth|ext|authress)_{_ALNUM}+\.{_ALNUM}+\.acc[_-]{_URL64}+\.[\w+/=-]{{30,}}",
    "AWS key": r"(?:AKIA|ASIA|ABIA|ACCA|A3T[A-Z0-9])[A-Z0-9]{16}\b",
    "AWS Bedrock key": rf"(?:ABSK{_BASE64}{{100}}|bedrock-api-key-Ym{_BASE64}{{20}}){_BASE64}*=*",
    "Azure secret": r"[\w~.]{3}\dQ~[\w~.-]{31,}",
    "Brevo key": rf"x(?:key|smtp)sib-{_URL64}{{64,}}",
    "ClickHouse key": rf"4b1d{_ALNUM}{{38}}\b",
    "Clojars token": rf"(?i:clojars_){_ALNUM}{{60,}}",
    "Cloudflare key": rf"v1\.0-{_HEX}{{24}}-{_HEX}{{100,}}",
    "Databricks token": rf"dapi{_HEX}{{32}}(?:-\d)?",
    "Defined Networking key": r"dnkey-[\w=-]{70,}",
    "DigitalOcean token": rf"do[opr]_v1_{_HEX}{{64}}",
    "Docker token": rf"dckr_[po]at_{_URL64}{{24,}}",
    "Doppler token": rf"dp\.(?:pt|ct|sa|scim|audit|st(?:\.{_URL64}+)?)\.{_ALNUM}{{40,}}",
    "Dropbox token": r"sl\.(?:u\.)?[\w=-]{130,}",
    "Duffel token": r"duffel_(?:test|live)_[\w=-]{40,}",
    "Dynatrace token": rf"dt0[a-z]\d\d\.{_ALNUM}{{24}}\.{_ALNUM}{{64}}",
    "EasyPost key": rf"EZ[AT]K{_ALNUM}{{54}}\b",
    "Facebook token": rf"EAA[MC]{_ALNUM}{{100,}}|\d{{15,16}}[|%]{_URL64}{{27,40}}",
    "Flutterwave key": rf"FLW(?:SEC|PUB)K(?:_TEST)?-{_URL64}{{12,}}",
    "Fly.io token": rf"fo1_{_URL64}{{43,}}|fm(?:1[ar]|2)_{_BASE64}{{100,}}=*",
    "Frame.io token": r"fio-u-[\w=-]{64,}",
    "GitHub token": rf"gh[pousr]_{_ALNUM}{{20}}\w*|github_pat_\w{{22,}}",
    "GitLab token": rf"(?:gl(?:pat|ptt|cbt|dt|ffct|ft|imt|agent|oas|rt|soat)-|GR1348941){_URL64}{{20,}}"
    r"(?:\.[0-9a-z]{2}\.?[0-9a-z]{7,9})?",
    "Google key": rf"AIza{_URL64}{{35,}}|GOCSPX-{_URL64}{{24,}}|ya29\.[\w.-]{{40,}}",
    "Grafana token": rf"(?:eyJrIjoi|glc_){_BASE64}{{32,}}=*|glsa_\w{{41,}}",
    "Groq key": rf"gsk_{_ALNUM}{{48,}}",
    "Harness key": rf"[ps]at\.{_URL64}{{22}}\.{_ALNUM}{{24}}\.{_ALNUM}{{20}}",
    "Heroku key": rf"HRKU-{_URL64}{{36,}}",
    "Hugging Face token": rf"(?:hf|api_org)_{_ALNUM}{{34,}}",
    "Infracost key": rf"ico-{_ALNUM}{{32}}\b",
    "Intra 42 secret": rf"s-s4t2(?:ud|af)-{_HEX}{{64}}",
    "JSON web token": rf"eyJ{_URL64}{{14,}}(?:\.{_URL64}*){{3}}\.{_URL64}{{16,}}"  # encrypted
    rf"|ey{_URL64}{{14,}}\.e[wy][\w+/\\-]{{8,}}=*\.(?:[\w+/-]|\\/)*=*",
    "encoded JSON web token": r"ZXlK[\w+/-]{46,}=*",
    "LangSmith key": r"lsv2_(?:pt|sk)_\w{32,}",
    "Linear key": rf"lin_(?:api|oauth)_{_ALNUM}{{40,}}",
    "Mailchimp key": rf"{_HEX}{{32}}-us\d\d?\b",
    "MaxMind key": rf"{_ALNUM}{{6}}_{_ALNUM}{{29}}_mmk",
    "New Relic key": rf"NR(?:AK|II|JS)-{_URL64}{{19,}}",
    "Notion token": rf"ntn_{_ALNUM}{{40,}}",
    "npm token": rf"npm_{_ALNUM}{{36,}}",
    "Octopus key": r"API-[A-Z0-9]{26,}",
    "OpenShift token": rf"sha256~{_URL64}{{43,}}",
    "Perplexity key": rf"pplx-{_ALNUM}{{48,}}",
    "PlanetScale token": r"pscale_(?:tkn|oauth|pw)_[\w=.-]{32,}",
    "Postman key": rf"PMAK-{_URL64}{{59,}}",
    "Prefect key": rf"pn[ub]_{_ALNUM}{{36,}}",
    "Pulumi token": rf"pul-{_HEX}{{40}}",
    "PyPI token": rf"pypi-Ag{_URL64}{{50,}}",
    "ReadMe key": rf"rdme_{_ALNUM}{{70,}}",
    "Replicate token": rf"r8_{_ALNUM}{{37}}\b",
    "RubyGems key": rf"rubygems_{_HEX}{{48}}",
    "Scalingo token": rf"tk-us-{_URL64}{{48,}}",
    "SendGrid key": r"SG\.[\w=.-]{66,}",
    "Sentry token": r"sntry[su]_[\w+/=]{64,}",
    "SettleMint token": rf"sm_[aps]at_{_ALNUM}{{16,}}",
    "Shippo token": rf"shippo_(?:live|test)_{_HEX}{{40}}",
    "Shopify token": rf"shp(?:at|ca|pa|ss)_{_HEX}{{32,}}",
    "Slack token": rf"(?:xoxe\.)?(?:xox[abeoprs]|xapp)-{_URL64}{{8,}}",
    "Sonar token": rf"sq[apu]_{_ALNUM}{{40}}",
    "Sourcegraph token": r"sgp_\w{40,}",
    "Square token": rf"sq0(?:atp|csp)-{_URL64}{{22,}}|EAAA{_URL64}{{60}}\b",
    "Stripe key": rf"[sr]k_(?:live|test|prod)_{_ALNUM}{{10,}}|whsec_{_BASE64}{{32,}}=*",
    "Supabase key": rf"sbp_{_HEX}{{40}}|sb_secret_{_URL64}{{24,}}",
    "Tailscale key": rf"tskey-{_URL64}{{24,}}",
    "Telegram token": rf"(?:bot)?\d{{8,12}}:AA{_URL64}{{33}}",
    "Terraform token": rf"{_ALNUM}{{14}}\.atlasv1\.[\w=-]{{60,}}",
    "Twilio key": rf"SK{_HEX}{{32}}\b",
    "Vault token": rf"hv[sbr]\.{_URL64}{{24,}}|s\.{_ALNUM}{{24}}\b",
    "xAI key": rf"xai-{_ALNUM}{{60,}}",
    "Yandex key": rf"AQVN{_URL64}{{35,38}}\b|t1\.{_URL64}+=*\.{_URL64}{{86}}=*",
}
_WORD_START = r"(?:^|[^A-Za-z0-9]|\\[nrt]|%[0-9A-F]{2}|\[[0-9;]*m)"

_LINE_START = r"(?m:^)(?:[+-]| *\d+[\t:])?[ \t]*"  # past a diff's marker or a line's number
_GAP = rf"(?:\s*\n{_LINE_START}|\s|\\[nt])+"
_LOGIN = rf"login[ \t]+\S+(?:{_GAP}account[ \t]+\S+)?"
# Enough of an entry to tell it from prose, up to its password.
_NETRC = (
    rf"(?:machine +[\w-]+\.\S+|(?:machine +\S+|default){_GAP}{_LOGIN}|{_LINE_START}(?:machine +\S+|{_LOGIN}))"
    rf"{_GAP}password[ \t]+"
)

# The secret is the group. It may be any text, so long as it isn't a variable's name.
_SETTINGS = {
    "password in a URL": r"""[a-z0-9]://[^\s:/?#"'`<>\\]*:([^\s/"'`<>\\]+)@[\w\[$({-]""",
    "token in a URL": r"https?://([A-Za-z0-9]{32,})@",
    "webhook address": r"(?:hooks\.slack\.com/(?:services|workflows|triggers)"
    r"|discord(?:app)?\.com/api/webhooks)/([\w+/@-]{40,})",
    "Teams webhook address": r"https://([\w.-]+\.office\.com/webhookb2/[\w+/@-]{40,})",
    "password in a .netrc": rf"""{_NETRC}([^\s"'\\]{{3,}})""",
    "quoted password in a .netrc": rf'{_NETRC}"([^"\n]{{3,}})"',
    "password on a line of its own": rf"{_LINE_START}password[ \t]+([\w-]+\d[\w-]{{2,}})\r?(?m:$)",
    "signature in a URL": r"[?&](?:sig|X-(?:Amz|Goog)-Signature)=([\w%+/=]{32,})",
    "password in a command": r"(?:\bcurl\b[^\n]*?|\\\r?\n[^\w\n]*)\s(?:-u|--user)[ =]*"
    r"""["']?[^\s:"']*:([^\s"']{3,})""",
    "MySQL password": r"""\b(?:mysql|mysqldump|mariadb) [^\n|;]*? -p["']?([^\s"']{3,})""",
    "SSH password": r"""\bsshpass -p ?["']?([^\s"']{3,})""",
    "password in SQL": r"(?:IDENTIFIED BY|(?:WITH|ENCRYPTED|LOGIN) PASSWORD) '([^'\n]{3,})'",
    "Sidekiq licence": r"CONTRIBSYS__COM\W{1,5}([0-9a-f]{8}:[0-9a-f]{8})",
    "Sidekiq address": r"://([0-9a-f]{8}:[0-9a-f]{8})@\w+\.contribsys\.com",
}
_HEADERS = {
    "authorization header": r"""(?i:authorization["'\]]{0,2} ?[:=,] ?["'`]?(?:basic|(?:api-)?token)"""
    r"|\bbearer) ([\w~+/=@-][\w.~+/=@-]{7,})",
    # git heads a hunk with the last line above it that starts with a letter, which may be a key's.
    "encoded line": r"(?m)^@@ [-+\d, ]+ @@ ([A-Za-z0-9+/]{20,}=*)$",
}
_PATTERNS = {kind: f"{_WORD_START}({token})" for kind, token in _TOKENS.items()} | _SETTINGS | _HEADERS
_KINDS = list(_PATTERNS)
_USUAL_STAND_INS = {"password", "pass", "passwd", "pwd", "pw", "secret", "token", "x-oauth-basic"}
_SAMPLE_LOGIN = b"://scott:tiger@"  # Oracle's, which database manuals have used ever since
_LONG_COUNT = re.compile(r"\{\d{2,}(?:,\d*)?\}")


@cache
def _all_patterns() -> Any:
    import re2

    patterns = re2.Set.SearchSet()
    for pattern in _PATTERNS.values():
        # Looser than the pattern itself: counting to 100 for many formats at once overflows RE2's cache.
        patterns.Add(_LONG_COUNT.sub("{8,}", pattern).encode())
    patterns.Compile()
    return patterns


def searches(data: bytes) -> list[Search]:
    """One pass tells which formats may occur; only those are then looked for."""
    return [_search(_KINDS[index], data) for index in sorted(_all_patterns().Match(data) or ())]


def _search(kind: str, data: bytes) -> Search:
    for found in compiled(_PATTERNS[kind]).finditer(data):
        start, end = found.span(1)
        secret = Secret(start, end, kind, certain=kind in _TOKENS)
        yield start, secret if _is_real(secret, data, found) else None


def _is_real(secret: Secret, data: bytes, found: Any) -> bool:
    value = data[secret.start : secret.end].decode()
    if secret.kind in _SETTINGS:
        return not (stands_in(value) or value.lower() in _USUAL_STAND_INS or _SAMPLE_LOGIN in found[0])
    if secret.kind in _HEADERS:
        return not reads_as_words(value) or any(map(str.isdigit, value[:40]))
    no_identifier = value[:7].isupper() or not reads_as_words(value[-40:])
    return no_identifier and not _inside_base64(data, secret.start, secret.end)


_ENCODED = re.compile(rb"[A-Za-z0-9+/]{48}")


def _inside_base64(data: bytes, start: int, end: int) -> bool:
    """Any short prefix turns up by chance in an encoded image."""
    return data[start:end].isalnum() and any(
        _ENCODED.fullmatch(side) and not reads_as_words(side.decode())
        for side in (data[max(start - 48, 0) : start], data[end : end + 48])
    )
