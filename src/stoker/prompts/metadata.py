"""Validating metadata. Text stands for flags, numbers and lists too, as it comes from a command line or a file."""

import re
from collections.abc import Mapping
from types import EllipsisType

from stoker.prompts.errors import PromptError, is_near_miss, suggest

Kind = type | tuple[str | EllipsisType, ...]
"""`bool`, `int`, `str`, `list`, `object` for anything, or the choices. A last `...` allows other words too."""

_FLAGS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}


def checked(metadata: Mapping[str, object], kinds: Mapping[str, Kind]) -> dict[str, object]:
    """Each value in its key's kind. None and empty text unset a key."""
    for key in metadata:
        if key not in kinds:
            raise PromptError(f"No module reads the key {key}. {suggest(key, kinds)}")
    return {key: convert(key, value, kinds[key]) for key, value in metadata.items() if value not in (None, "")}


def convert(key: str, value: object, kind: Kind) -> object:
    if isinstance(kind, tuple):
        return _choice(key, str(value).strip(), kind)
    if kind is bool:
        return flag(key, value)
    if kind is int:
        return whole_number(key, value)
    if kind is list:
        return names(value)
    if kind is str:
        return str(value)
    if kind is object:
        return {"true": True, "false": False}.get(value.lower(), value) if isinstance(value, str) else value
    if not isinstance(value, kind):
        raise PromptError(f"{key} cannot be {value!r}. Give a {kind.__name__}.")
    return value


def flag(key: str, value: object) -> bool:
    word = str(value).strip().lower()
    if word not in _FLAGS:
        raise PromptError(f"{key} is true or false, not {value!r}. {suggest(word, ('true', 'false'))}")
    return _FLAGS[word]


def whole_number(key: str, value: object) -> int:
    digits = str(value).strip()
    if not re.fullmatch(r"\d{1,15}|\d{1,3}([,_]\d{3}){1,4}", digits):
        raise PromptError(f"{key} cannot be {value!r}. Give a whole number, 0 or more.")
    return int(digits.replace(",", ""))


def names(value: object) -> list[str]:
    """From a list, or from text such as `a, b` or `["a", "b"]`."""
    if isinstance(value, list | tuple):
        return [str(item) for item in value]
    items = re.split("[,，、\n]", str(value).strip().removeprefix("[").removesuffix("]"))
    return [name for item in items if (name := item.strip().strip("\"'"))]


def _choice(key: str, word: str, kind: tuple[str | EllipsisType, ...]) -> str:
    choices = {choice.lower(): choice for choice in kind if isinstance(choice, str)}
    if word.lower() in choices:
        return choices[word.lower()]
    if ... in kind and not is_near_miss(word, choices):
        return word
    raise PromptError(f"{key} cannot be {word!r}. {suggest(word, choices.values())}")
