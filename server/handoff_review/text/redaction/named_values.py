"""Secrets assigned to a name such as `password`. The vaguer the name, the more random the value must look."""

import re
from dataclasses import dataclass
from enum import Enum
from functools import lru_cache

from handoff_review.text.redaction.names import HINTS, WORD, Name, classify
from handoff_review.text.redaction.secret import Search, Secret, compiled, reads_as_words, stands_in

_HINT = f"(?i:{HINTS})"
_TYPE = r"(?:: ?&?(?:'static )?[\w.\[\]]+(?: ?\| ?\w+)? | string |\[\d*\] ?)"
_ASSIGNS = rf"""\\?["'`]?\]?(?:{_TYPE}=|[ \t]*(?:=>|[:?]?=|:))[ \t]*"""
_NEXT_LINE = r"\r?\n[+-]?[ \t]+"


class _Link(Enum):
    """The syntax between a name and its value. The first that matches wins."""

    COMPARISON = r"""(?:["']?[\])])? (?:\|\||\?\?|or|===?) """  # or a fallback
    YAML_BLOCK = rf": *[|>]-?{_NEXT_LINE}"
    WRAPPED = rf"{_ASSIGNS}[(\\]?{_NEXT_LINE}"  # formatters put a long value on a line of its own
    ASSIGNMENT = _ASSIGNS
    ENTRY = rf"""" +value=|["']?{_NEXT_LINE}value: +"""  # in XML, and in a container's environment
    ELEMENT = ">"
    SECOND_ARGUMENT = r"""["'], ?"""  # as in getenv with a default
    SETTER = r"\("
    SENTENCE = " is:? +"
    SPACE = " +"


_AFTER_ANY_NAME = "|".join(link.value for link in _Link if link not in (_Link.SENTENCE, _Link.SPACE))
# A name and its link. With no group to fill, RE2 is many times faster.
_NAMED = (
    rf"[\w.-]*{_HINT}[\w.-]*(?:{_AFTER_ANY_NAME})"
    rf"|(?i:password|(?:api )?key|token|secret){_Link.SENTENCE.value}"
    rf"|(?:--[\w-]*(?:key|token|secret|password)|[A-Z_]+_(?:KEY|TOKEN|SECRET|PASSWORD)){_Link.SPACE.value}"
)
_NAME = re.compile(r"((?i:api key)|[\w.-]+)")


@lru_cache(maxsize=256)
def _link_of(operator: str) -> _Link:
    return next((link for link in _Link if re.fullmatch(link.value, operator)), _Link.ASSIGNMENT)


_QUOTED = re.compile(
    rb"""[bru@]?(?:""(?=")|\'\'(?=\'))?(?:"((?:[^"\\\n]|\\.)*+)|'((?:[^'\\\n]|\\.)*+)|`([^`\n]*)|\\"([^"\\\n]*))"""
)
_BARE = re.compile(rb"""([^\s"'`<>,;&\\]*[^\s"'`<>,;&\\)\]}.])""")
_TO_A_SPACE = re.compile(rb"""((?:[^\s"'`\\;&]|[;&](?![\s&]|\w+=))*[^\s"'`\\,;&)])""")
_JUDGED = 200  # only this much of a value is examined, so that a long one is read only once


def search(data: bytes) -> Search:
    position = 0
    for found in compiled(_NAMED).finditer(data):
        start, end = found.span()
        secret = _value_of(data, start, end) if end >= position else None
        position = secret.end if secret else position
        yield end, secret


def _value_of(data: bytes, name_start: int, start: int) -> Secret | None:
    name, operator = (part[-48:] for part in _NAME.split(data[name_start:start].decode(), 1)[1:])
    kind = classify(name)
    if kind is None:
        return None
    before = data[max(name_start - 40, 0) : name_start].decode()
    in_settings = (operator == "=" and name.isupper()) or (operator == ": " and _indent(before) is not None)
    quoted = _QUOTED.match(data, start, start + _JUDGED)
    value = quoted or (_TO_A_SPACE if in_settings else _BARE).match(data, start, start + _JUDGED)
    if value is None:
        return None
    text, after = value[value.lastindex or 0].decode(), data[value.end() : value.end() + 2].decode()
    if not _Assignment(kind, before, name, operator, text, bool(quoted), after).is_secret():
        return None
    whole = value.re.match(data, start) or value
    return Secret(*whole.span(whole.lastindex or 0), kind.value, certain=False)


def _indent(before: str) -> int | None:
    """A name's indentation, if it begins its line. A diff's marker counts as a space."""
    lead = before.rpartition("\n")[2]
    return len(lead) if re.fullmatch(r"[+-]? *(?:- )?", lead) else None


_TOKEN_LIKE = re.compile(r"[\w+/=.:~%|-]+")
_EXPRESSION = re.compile(
    r"[\w.?!*@$:+-]*(?:[(\[{]|->|::|==.)|(?:[\w$]{1,2}|[a-z_]+)[)}][=:.]|"
    r"[*&!@(\[{|+=:/~-]|[A-Za-z_$][\w$]{0,24}(?:[?!]?\.[A-Za-z_]\w{0,30})+(?!\w)"
)
_SYMBOL = re.compile(r"[A-Z]+(?:_[A-Z\d]+)+|[A-Za-z_-]+(?:[.:/][A-Za-z_-]+\d?)+|_[A-Za-z_]+")
_PLACE = re.compile(
    r"[.~]{0,2}/[a-z_./-]*$|\w+://|arn:|\\[ux]"
    r"|\d+(?:\.\d+)+$|.*\.(?:pem|key|crt|json|txt|zip|[jw]ar|ya?ml|png|jpe?g)$"
)
_DECLARES = re.compile(r"(?:\b(?:const|let|var|val|readonly)|:(?:param(?: \w+)?|type)) $")
_SETTER = re.compile(r"(?:^|\.)(?:set|with)")
_END_OF_A_STRING = re.compile(r"\s*[+,).;%]\s|[)\];,]|\+\w+[+.(]|\.\w+\(")
_NOT_VALUES = re.compile(
    r"none|null|nil|true|false|undefined|str(?:ing)?|int|any|bytes|bool(?:ean)?|number|unknown|object|text|never|void"
    r"|required|optional|pass(?:word|wd|phrase)|secret|token|value|empty|hidden|default|redacted|self|this"
    r"|u?int\d+|function|always|0x[0-9a-f]{1,8}"
)


@dataclass(slots=True)
class _Assignment:
    kind: Name
    before: str
    name: str
    operator: str
    value: str
    quoted: bool
    after: str

    def is_secret(self) -> bool:
        if len(self.value) < (4 if self.kind is Name.PASSWORD else 6):
            return False
        generated = self._looks_generated()
        if not (generated or self._name_is_enough()):
            return False
        if not self._assigns_a_literal() or stands_in(self.value) or self._names_something():
            return False
        if generated:
            return True
        if self.quoted or self.operator == ">":
            return " " not in self.value or self._is_passphrase()
        return self._bare_word_is_literal()

    def _assigns_a_literal(self) -> bool:
        if self.before.endswith("::") or (self.before.endswith(":") and self.operator == ":"):
            return False  # a part of a longer name
        match _link_of(self.operator):
            case _Link.ELEMENT:
                return self.before.endswith("<") and self.after == "</"
            case _Link.YAML_BLOCK:
                return self.after[:1] in "\r\n"
            case _Link.SETTER:
                return self.quoted and self.kind is not Name.KEY and bool(_SETTER.search(self.name))
            case _Link.SECOND_ARGUMENT:
                in_a_call = self.quoted and self.before[-2:-1] == "("
                return in_a_call and (self.name.isupper() or self._looks_generated())
            case _Link.COMPARISON | _Link.WRAPPED:
                return self.quoted and self.after[:1] != ":"
        if self.quoted:
            return not _END_OF_A_STRING.match(self.value)  # as in "password=" + entered + "…"
        if self.operator == ": " and _DECLARES.search(self.before):
            return False  # a type or a description follows
        if not _EXPRESSION.match(self.value):
            return True
        if self._exported() and not self.after[:1].strip() and not re.search(r"\w[(\[]|env\.", self.value):
            return True
        # Base64's punctuation can pass for an expression, but a long one has words in it.
        is_long = len(self.value) >= 24 and self._looks_generated()
        return is_long and not compiled(_HINT).search(self.value.encode())

    def _names_something(self) -> bool:
        """Whether the value is a label, a type, another variable or a path."""
        letters = _letters(self.value)
        if _NOT_VALUES.fullmatch(letters) or letters in _letters(self.name):
            return True
        if _PLACE.match(self.value) and (reads_as_words(self.value) or not re.search(r"\w{16}", self.value)):
            return True
        if _SYMBOL.fullmatch(self.value) and reads_as_words(self.value):
            names_a_secret = classify(self.value) is not None and not self.value[-1].isdigit()
            return not self._exported() and (names_a_secret or self.kind in (Name.KEY, Name.SERVICE))
        if not self.value.isidentifier() or re.search("[0-9a-f]{10}", self.value):
            return False
        last = WORD.findall(self.name)[-1].lower()
        words = [word.lower() for word in WORD.findall(self.value)] if last in letters else []
        mentions_name = len(words) > 1 and last in words
        if self.quoted:
            return mentions_name and _letters(self.name) in letters and self.kind is not Name.PASSWORD
        return mentions_name and not self._exported()

    def _exported(self) -> bool:
        return self.name.isupper() and self.operator in ("=", ": ") and not self.after.startswith((",", "}"))

    def _looks_generated(self) -> bool:
        told = self.kind in (Name.PASSWORD, Name.SECRET) or self.name.lower().endswith(("_key", "_token"))
        shortest = 10 if told else 14 if self.kind is Name.SERVICE else 16
        if len(self.value) < shortest or not _TOKEN_LIKE.fullmatch(self.value):
            return False
        return not reads_as_words(self.value)

    def _name_is_enough(self) -> bool:
        if self.kind in (Name.PASSWORD, Name.SECRET):
            return True
        mixed = len(self.value) >= 8 and bool(re.search(r"[A-Za-z]\d|\d[A-Za-z]|\d{3}", self.value))
        if self.name.lower().endswith("token"):
            return self.name.endswith("_TOKEN") or (self.quoted and (mixed or "secret" in self.value))
        return self.name.endswith("_KEY") and (self._exported() or mixed)

    def _is_passphrase(self) -> bool:
        words = re.fullmatch(r"[a-z\d]+(?: [a-z\d]+){2,7}", self.value)
        return self.kind is Name.PASSWORD and bool(words) and "pass" not in self.value

    def _bare_word_is_literal(self) -> bool:
        """Whether an unquoted word is the secret itself, as in a settings file, and not a variable."""
        if not re.fullmatch(r"[A-Za-z_-]+\W?", self.value):
            is_argument = self.value.isidentifier() and self.after.startswith((",", ")", "<"))
            return not is_argument or _link_of(self.operator) is _Link.SENTENCE
        if self._exported():
            return self.operator == "=" or not self.after.startswith(";")
        if not self.value.islower() or self.after.startswith((",", ")", "<", ";", "}")):
            return False
        indent, ends_line = _indent(self.before), self.after[:1] in "\r\n"
        if self.operator == "=":
            return indent is None or indent < 2
        if self.operator.isspace():
            return self.name.startswith("--") and (ends_line or self.after == " -")
        return ends_line and indent is not None and (":" in self.operator or indent < 2)


_SIGNS = bytes(code for code in range(128) if not chr(code).isalnum())


def _letters(text: str) -> str:
    return text.encode().translate(None, _SIGNS).lower().decode()
