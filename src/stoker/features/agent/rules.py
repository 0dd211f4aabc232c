"""What the user has allowed beforehand: `Edit`, `Edit(src/*)`, `Bash(pytest *)`, `WebFetch(*.example.com)`."""

import re
import shlex
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from typing import NamedTuple

from stoker.base.errors import BadRequest
from stoker.prompts.tools import KNOWN_TOOLS, tool_named

_RULE = re.compile(r"\s*([\w*-]+)(?:\((.+?)\))?\s*(?:,|$)")

# All of the shell that a pattern can vouch for: words that mean themselves, in commands joined by && || ; and |.
_WORD = r"""(?:[\w./:@%+=,-]|'[^'\n]*'|"[^"$`\\!\n]*")+"""
_TOKEN = re.compile(rf"[ \t]*(?:(2>&1(?=[ \t|;&]|$))|(&&|\|\||[;|])|({_WORD}))")


class Rule(NamedTuple):
    tool: str
    pattern: str = ""


def read_rules(written: Iterable[str]) -> list[Rule]:
    rules = []
    for text in written:
        at = 0
        while text[at:].strip():
            if not (found := _RULE.match(text, at)):
                raise BadRequest(f"{text[:80]!r} is not a rule. Write it like Edit, or like Bash(pytest *).")
            name, at = found[1], found.end()
            rules.append(Rule(name if name.startswith("mcp__") else tool_named(name, KNOWN_TOOLS), found[2] or ""))
    return rules


def allows(rules: Sequence[Rule], tool: str, subject: str) -> bool:
    patterns = [rule.pattern for rule in rules if fnmatchcase(tool, rule.tool)]
    if "" in patterns:
        return True
    if tool != "Bash":
        return any(fnmatchcase(subject, pattern) for pattern in patterns)
    commands, wanted = _commands_in(subject), [pattern.split() for pattern in patterns]
    return bool(commands) and all(any(_fits(words, pattern) for pattern in wanted) for words in commands)


def _commands_in(line: str) -> list[list[str]]:
    """None at all, if the shell would make more of the line than meets the eye."""
    commands, at, line = [list[str]()], 0, line.strip(" \t\n")
    while at < len(line):
        if not (found := _TOKEN.match(line, at)):
            return []
        at = found.end()
        if found[2]:
            commands.append([])
        elif found[3]:
            commands[-1] += shlex.split(found[3])
    return commands if all(commands) else []


def _fits(words: list[str], pattern: list[str]) -> bool:
    """Word by word. A last `*` stands for any further words."""
    if pattern[-1:] == ["*"]:
        pattern, words = pattern[:-1], words[: len(pattern) - 1]
    return len(words) == len(pattern) and all(map(fnmatchcase, words, pattern))
