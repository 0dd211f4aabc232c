"""Which keys hold secrets, and which of their values are secrets."""

import enum
import re
from functools import lru_cache

from stoker.models.privacy.values import is_label, is_placeholder, is_strong, looks_random, words_in


class KeyKind(enum.Enum):
    PASSWORD = "any value may be one"
    KEY = "a key or token: any value in a settings file, and elsewhere one that does not read as a name"
    CREDENTIAL = "it is one unless it reads as a name"
    OTHER = "it is one only if it is long and random"


_CHINESE = ("密码", "密钥", "秘钥", "口令")
CUES = ("pass", "pw", "secret", "token", "key", "credential", "auth", "psk", *_CHINESE)
"""Every key that holds a secret has one of these in it."""

_STAGE = r"(?: (?:value|str|string|text|hash|hex|base|plain|default|prod|production|dev|test|old|new|confirmation))?"
_KINDS = {
    KeyKind.PASSWORD: r"(?:\w*(?:passwords?|passwd|passphrase|passcode|pwd|secret)|pass ?(?:word|phrase)|psk|masterauth"
    r"|(?:require|store|key|db|ssh|admin|root|user|bind|smtp|mail|ftp)?(?:pass|pw)|secret ?(?:access )?key(?: base)?)",
    KeyKind.KEY: r"(?:\w*token|(?:api|app|access|private|account|auth|license|mch|master|jwt|hmac|shared|sign\w*"
    r"|(?:en|de)?crypt\w*|cipher|aes|des|rsa|sm|client|security|subscription) ?key(?: id)?)",
    KeyKind.CREDENTIAL: r"(?:credentials?|auth|authorization)",
    KeyKind.OTHER: r"(?:key(?: data)?|(?:password|secret|token|api key) (?!id$|name$|type$|uuid$)\w+)",
}
_NAMES = {kind: re.compile(rf"(?:^| ){pattern}{_STAGE}$") for kind, pattern in _KINDS.items()}
_PUBLIC = re.compile(r"(?:^| )(?:public|pub) ?key$")
_FLAG = re.compile(r"(?:is|has|use|show|hide|allow|ask|no|on) ")
_NAMES_A_NAME = {
    "param",
    "parameter",
    "form",
    "field",
    "header",
    "attr",
    "attribute",
    "prop",
    "property",
    "column",
    "option",
}

_NAME = re.compile(r"[A-Za-z_$][A-Za-z_.:$/ -]*\d{0,3}[A-Za-z_.-]*")
_PATH = re.compile(r"(?:~|\.{1,2})?/[\w./-]*[/.][\w./-]*")
_FILE = re.compile(r"[\w./-]+\.(?:pem|key|txt|json|jks|p12|crt|ya?ml|html?|properties)")


@lru_cache(maxsize=1024)  # a file repeats its names, and the next keystroke the file
def kind_of(key: str) -> KeyKind | None:
    if key.endswith(_CHINESE):
        return KeyKind.PASSWORD
    words = " ".join(words_in(key))
    kind = next((kind for kind, pattern in _NAMES.items() if pattern.search(words)), None)
    if not kind or _PUBLIC.search(words):
        return None
    return KeyKind.OTHER if _FLAG.match(words) else kind


def is_secret(value: str, key: str, kind: KeyKind, *, is_setting: bool) -> bool:
    """`is_setting`: it stands in a settings file, where a value is never the name of something in the code."""
    if len(value) < 2 or is_placeholder(value) or value.startswith("-----") or is_label(value, key):
        return False
    if _PATH.fullmatch(value) and not (looks_random(value) or is_strong(value)):
        return False
    if _FILE.fullmatch(value) and ("/" in value or "pass" not in key.lower()):
        return False
    if kind is KeyKind.PASSWORD:
        return not _repeats(key, value, is_setting)
    if " " in value and not key.lower().endswith("key"):
        return False
    if kind is KeyKind.OTHER:
        return len(value) >= 16 and looks_random(value) and bool(re.fullmatch(r"[\w+/=-]+", value, re.ASCII))
    if kind is KeyKind.KEY and (is_setting or "token" not in key.lower()):
        is_name = not is_setting and value.lower() == "authorization"
        return len(value) >= (4 if is_setting or not value.isascii() else 6) and not (
            is_name or _repeats(key, value, is_setting)
        )
    if " " in value or not value.isascii() or len(value) < 8:
        return False
    return looks_random(value) or not _NAME.fullmatch(value) or (kind is KeyKind.KEY and is_strong(value))


def _repeats(key: str, value: str, is_setting: bool) -> bool:
    """As in `PASSWORD = "db.password"`: the value is another name for the same thing."""
    if not re.fullmatch(r"[A-Za-z_.:$/\[\]-]+", value):
        return False
    own, words = set(words_in(key)), set(words_in(value))
    if not any(word.startswith(CUES) for word in words):
        return False
    if is_setting:
        return words <= own and not value.islower()  # a translation's `password: Password`
    is_qualified = bool(re.search(r"[.:$/\[]", value)) or value.isupper() or value.startswith(("X-", "x-", "--"))
    return words <= own or is_qualified or bool(own & _NAMES_A_NAME)
