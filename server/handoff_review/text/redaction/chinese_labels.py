"""Secrets that Chinese prose introduces, as in 密码是hunter2 or token：abc123def456."""

import re

from handoff_review.text.redaction.names import Name
from handoff_review.text.redaction.secret import Search, Secret, stands_in

_CHINESE = re.compile("[一-鿿：＝]")
_LABELLED = re.compile(
    r"""
    (?: (?: (?P<password>密[码碼]|口令|授[权權][码碼]) | [密秘私金][钥鑰] | 令牌 | 權杖 )
        [*"'`]{0,2} \ ? (?P<link>[:=：＝|] | (?:[设設]置?|改|就)?[是为為成] \ ?[:：]?)?
      | (?i: (?P<english_password>passw(?:or)?d | pwd) | token | secret | (?P<key>key) )
        [*"'`]{0,2} \ ? (?P<english_link>[：＝] | [是为為] \ ?[:：]?)
    )
    (?:\*\*)? [ \t　]{0,4} ["'`“‘「『]?
    (?=[!-~]{4})
    """,
    re.VERBOSE,
)
_VALUE = re.compile(r"""(?:(?!["'`<>\\])[!-~])+(?<![.,;:)\]}])""")
_ENDS_THE_CLAUSE = re.compile(r"""[ \t]*(?:[\r\n，。；、！）"'`”’」』]|\Z)""")
# A length, an algorithm, a call, a path, a variable or a setting's name.
_DESCRIPTION = re.compile(
    r"\d{1,3}[-~]\d{1,3}$|(?i:aes|des|rsa|sha|md|sm|hmac|base|pbkdf|argon|bcrypt|ed)[\w-]{0,8}$"
    r"|[\w.]+\(|[.~]{0,2}/[a-z_./-]+$|\w+://|[A-Za-z]+(?:[._][A-Za-z]+)+$|[A-Za-z-]+=$"
    r"|(?i:null|none|true|false|string|pass\w*|secret|token|bearer)$"
)


def search(text: str) -> Search:
    if text.isascii() or not _CHINESE.search(text):
        return
    position = 0
    while found := _LABELLED.search(text, position):
        value, position = _VALUE.match(text, found.end()), found.end()
        kind = Name.PASSWORD if found["password"] or found["english_password"] else Name.SECRET
        if value and _is_secret(kind, found, value):
            position = value.end()
            yield found.start(), Secret(*value.span(), kind.value, certain=False)
        else:
            yield found.start(), None


def _is_secret(kind: Name, label: re.Match[str], value: re.Match[str]) -> bool:
    text = value[0]
    if len(text) < (4 if kind is Name.PASSWORD else 8) or stands_in(text) or _DESCRIPTION.match(text):
        return False
    has_digit = any(map(str.isdigit, text[:40]))
    if not (label["link"] or label["english_link"]) or label["key"]:
        return has_digit and len(text) >= 6
    return has_digit or bool(_ENDS_THE_CLAUSE.match(value.string, value.end()))
