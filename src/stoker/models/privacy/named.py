"""Secrets that a name gives away: `password: …`, `<password>…`, `setApiKey("…")` and their like."""

import enum
import re
from collections.abc import Iterator
from functools import lru_cache

from stoker.models.privacy.scanning import Scan, Span
from stoker.models.privacy.values import is_placeholder, looks_random, words_in


class _Kind(enum.Enum):
    PASSWORD = "any value may be one"
    CREDENTIAL = "it is one unless it reads as a name"
    KEY = "it is one only if it is long and random"


_CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth", "密码", "密钥")
_NAME_START = re.compile(r"[\w.-]*")  # on reversed text
_NAME_END = re.compile(r"[\w-]{0,30}")
_STAGE = r"(?: (?:value|str|string|text|hash|hex|base|plain|default|prod|production|dev|test|old|new))?"
_KINDS = {
    _Kind.PASSWORD: r"(?:\w*(?:password|passwd|passphrase|pwd|secret)|pass ?word|(?:require|store|key|db|ssh)?pass|pw"
    r"|masterauth|secret (?:access )?key(?: base)?)",
    _Kind.CREDENTIAL: r"(?:\w*token|credentials?|auth|authorization"
    r"|(?:api|app|access|secret|private|account|auth|sign|signing|encrypt|encryption|aes|license|mch|master) ?key"
    r"(?: id)?)",
    _Kind.KEY: r"key(?: data)?",
}
_NAMES = {kind: re.compile(rf"(?:^| ){pattern}{_STAGE}$") for kind, pattern in _KINDS.items()}
_NOT_SECRET = re.compile(r"(?:^| )(?:public|pub) ?key$|^(?:is|has|use|show|hide|allow|ask|no|with|on) ")

_QUOTED = r"""[bru@L]?(?: "(?P<double>(?:[^"\\\n]|\\.){1,4000})" | '(?P<single>(?:[^'\\\n]|\\.){1,4000})'
                        | `(?P<back>[^`\n]{1,4000})` | \\"(?P<escaped>[^"\\\n]{1,4000})\\" )"""
_XML_TEXT = r"\s{0,200}(?:<!\[CDATA\[(?P<data>[^\n]{1,4000}?)\]\]>|(?P<text>[^<\s][^<\n]{0,4000}?))\s{0,200}</"
_LITERAL = re.compile(
    rf"""(?: \\?["']?\]? [ \t]* (?: :[ \t]*[\w&\[\]|. ]{{1,30}}= | \ (?:string|\[\])\ ?= | :?= | => | : | ===? | != )
             [ \t]*(?:\r?\n[ \t]*(?=["'][^\n]*;))?
           | \([ \t]* | ["'],[ \t]* | [ \t]+ | \.equals\(
           | ["'] \s{{1,200}} (?:value|defaultValue|content)[ \t]*=[ \t]*
         ) {_QUOTED}""",
    re.VERBOSE,
)
_ELEMENT = re.compile(
    rf"""(?: (?:\ [^<>\n]{{0,100}})?(?<!/)> | ["']\s*>(?:\s{{0,200}}<value>)?
           | </(?:param-)?name>\s{{0,200}}<(?:param-)?value> ) {_XML_TEXT}""",
    re.VERBOSE,
)
_PAIRED = re.compile(  # a list of names and values, as Kubernetes has
    r"""["']?[ \t]*\r?\n[^\n\w]{0,80}(?:\d+\W{1,80})?value:[ \t]*"""
    r"""["']?(?P<value>[^\s"']{1,4000})["']?[ \t]*(?:\r?\n|\Z)"""
)
_BLOCK = re.compile(r":[ \t]*[|>][-+]?[ \t]*\r?\n[ \t]+(?P<value>\S{1,4000})[ \t]*(?:\r?\n|\Z)")
_SETTING = re.compile(
    r"(?P<sign>[ \t]*[=:：][ \t]*|[ \t]+)(?P<value>[^\s\"'`=]\S{0,4000})(?:[ \t]+#.*|[ \t\\]*)(?:\r?\n|\Z)"
)
_INLINE = re.compile(r"""(?P<sign>[=： ]|: )(?P<value>(?:(?!\\[rn])[^\s"'`&;,<>=，。]){1,4000}=*)""")
# What may stand before a setting on its line: a line number, a diff's mark, a list's dash, a comment sign, a keyword.
_LINE_START = re.compile(
    r"(?: *\d+[\t:|│→ ] ?)?[+-]?(?P<indent>[ \t]*)(?P<mark>(?:[-#;]|export|set|ENV|ARG) *)?\ufeff?"
)
_DEFAULT = re.compile(r"\$\{[\w.-]+:[-=]?([^${}]+)\}")
_CODE = re.compile(
    r"[\w$.]+[(\[<'\"].*|[(\[{!*&].*|.*[,;({\[:]|[A-Za-z_$][\w$]*(?:(?:\??\.|->|::)[A-Za-z_$][\w$]*)+\)*"
)
_TYPES = re.compile(
    r"(?i)(?:str|string|bytes|int|integer|bool|boolean|number|any|object|text|optional|required|char)\W*"
)
_NAME = re.compile(r"[A-Za-z_$][A-Za-z_.:$/ -]*\d{0,3}[A-Za-z_.-]*")
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w./-]*[/.][\w./-]*|[\w./-]+\.(?:pem|key|txt|json|jks|crt|ya?ml|html?|properties)")


def named_secrets(scan: Scan) -> Iterator[Span]:
    text, seen = scan.text, set[int]()
    for at in (at for cue in _CUES for at in scan.places_of(cue)):
        end = _NAME_END.match(text, at).end()  # type: ignore[union-attr]
        if end in seen or text[end : end + 1] in ",);":
            continue
        seen.add(end)
        line = scan.line_before(end)
        name = line[len(line) - _NAME_START.match(line[::-1]).end() :]  # type: ignore[union-attr]
        if kind := _kind_of(name):
            found = _value_after(text, end, name, line[: len(line) - len(name)], kind)
            if found and (span := _secret_in(text, found, name, kind)):
                yield span


@lru_cache(maxsize=1024)  # a file repeats its names, and the next keystroke the file
def _kind_of(name: str) -> _Kind | None:
    if name.endswith(("密码", "密钥")):
        return _Kind.PASSWORD
    words = " ".join(words_in(name))
    kind = next((kind for kind, pattern in _NAMES.items() if pattern.search(words)), None)
    return None if kind and _NOT_SECRET.search(words) else kind


def _value_after(text: str, at: int, name: str, before: str, kind: _Kind) -> Span | None:
    if found := _LITERAL.match(text, at):
        return found.span(found.lastgroup or 0) if _is_given(text, found, name, before) else None
    is_tag = before.endswith(("<", "name>", 'name="', 'key="', "name='", "key='")) or re.search(r"<\w+:$", before)
    found = _ELEMENT.match(text, at) if is_tag else None
    if found := found or (_PAIRED.match(text, at) if "name:" in before else _BLOCK.match(text, at)):
        return found.span(found.lastgroup or 0)
    start = _LINE_START.fullmatch(before)
    if start and (found := _SETTING.match(text, at)) and _is_setting(found, name, start):
        return found.span("value")
    if (found := _INLINE.match(text, at)) and _is_inline(found, name, before, kind):
        return found.span("value")
    return None


def _is_given(text: str, found: re.Match[str], name: str, before: str) -> bool:
    """Whether a quoted text after a name is its value, and not just the next thing in the code."""
    value = found[found.lastgroup or 0]
    sign = text[found.start() : found.start(found.lastgroup or 0)].rstrip("\"'`\\bru@L")
    if value[0] in " ,)" or value[-1] == " ":  # between two strings
        return False
    if "==" in sign or "!=" in sign or "equals" in sign:
        return _is_strong(value)
    if sign[:1] in "\"'" and sign[1:2] == ",":
        is_put = re.search(r"(?i)(?:put|set|add|define|get|env|header)\w*\(\s*[\"']$", before)
        return bool(is_put) and text[found.end() : found.end() + 1] == ")"
    if sign.startswith("("):
        verb = words_in(name.rpartition(".")[2])
        return (len(verb) == 1 and verb != ["key"]) or verb[0] in ("set", "with", "client", "api", "secret", "access")
    if sign.isspace():
        return name.startswith("-") or name.isupper() or bool(re.search(r"(?i)^\s*$|\b(?:with|user|role)\b", before))
    return not before.rstrip("\"' ").endswith(("?", "case"))


def _is_setting(found: re.Match[str], name: str, start: re.Match[str]) -> bool:
    """Whether a line that gives a name a bare value is from a settings file. Much code looks the same."""
    sign, value = found["sign"], found["value"]
    if _DEFAULT.fullmatch(value):
        return True
    if sign.isspace():
        return name in ("requirepass", "masterauth") or start["mark"] in ("ENV ", "ARG ") or looks_random(value)
    is_property = "." in name and not name.startswith(("self.", "this.")) and not start["indent"]
    if sign == "=" and (is_property or (name.isupper() and not start["indent"]) or start["mark"]):
        return not re.fullmatch(r"[\w.]+[,;(]|[\w.]+\(.*\)", value)
    if _CODE.fullmatch(value) or _TYPES.fullmatch(value):
        return looks_random(value) and not value.endswith(tuple("()[]{,;"))
    if "=" in sign and start["indent"] and not start["mark"]:
        return not re.fullmatch(r"[\w$]+\)*|\d+\.\d+", value) or looks_random(value)
    return True


def _is_inline(found: re.Match[str], name: str, before: str, kind: _Kind) -> bool:
    """In an address, a connection string, a command or a sentence."""
    sign, value = found["sign"], found["value"]
    if sign == " ":
        return name.startswith("--") and not value.startswith("-") and not value.isalpha() and not value.isupper()
    if re.search(r"[(\[{]", value) and not _DEFAULT.fullmatch(value):
        return False
    if sign == "=" and (before.endswith(("?", "&", ";", '"', "'")) or name.startswith("-") or name.isupper()):
        return not value.endswith(")")
    return not _CODE.fullmatch(value) and (looks_random(value) or (kind is _Kind.PASSWORD and _is_strong(value)))


def _is_strong(value: str) -> bool:
    return len(value) >= 6 and value.isascii() and bool(re.search(r"\d\d|\d\w|[!@#%^]\w", value))


def _secret_in(text: str, span: Span, name: str, kind: _Kind) -> Span | None:
    if default := _DEFAULT.fullmatch(text, *span):
        span = default.span(1)
    value = text[span[0] : span[1]]
    if len(value) < 2 or is_placeholder(value) or value.startswith("-----") or _PATH.fullmatch(value):
        return None
    if kind is _Kind.PASSWORD:
        is_phrase = " " in value and "passphrase" not in name.lower()
        is_label = not value.isascii() and not re.search(r"\d", value)
        return None if is_phrase or is_label or _repeats(name, value) else span
    if " " in value or not value.isascii():
        return None
    if kind is _Kind.CREDENTIAL:
        return span if len(value) >= 8 and (looks_random(value) or not _NAME.fullmatch(value)) else None
    return span if len(value) >= 16 and looks_random(value) and re.fullmatch(r"[\w+/=-]+", value) else None


def _repeats(name: str, value: str) -> bool:
    """As in `PASSWORD = "db.password"`: the value is another name for the same thing."""
    is_name = re.fullmatch(r"[A-Za-z_.:$/\[\]-]+\d?", value)
    return bool(is_name) and any(word.startswith(_CUES) for word in words_in(value))
