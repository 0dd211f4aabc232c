"""Telling a secret from the other things that stand where one could."""

import re

_PLACEHOLDER = re.compile(
    r"""\$[A-Za-z_]\w*(?![^/:.]) .* | \$\d | .*(?: \$\{ | \$\( | \{\{ | \{% | \#\{ | <%= | %\(\w+\) ).* | \{[\w.\[\]]*\}
      | %[sdvrq] | %\w+% | @[\w.]+@ | @(?-i:[A-Z_]+) | <[^<>]*>? | \[[\w -]*\] | ENC\(.* | \{cipher\}.*
      | [\W_]* | [\W_]*x{3,}[\W_x]* | .*(?:\*{3}|\.{3}|…).* | (?:your|enter|insert|replace)[ _-].* | change[_-]?me
      | none | null | nil | true | false | yes | no | on | off | undefined | empty | redacted | todo | n/a
      | (?:classpath|file|https?|urn):.* | .*masked_secret.*""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
_WORDS = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
_RUNS = re.compile(r"[A-Z][a-z]+|[A-Z]+|[a-z]+|\d+")


def is_placeholder(value: str) -> bool:
    """It refers to a secret kept elsewhere, or marks where one would go."""
    return bool(_PLACEHOLDER.fullmatch(value))


def words_in(name: str) -> list[str]:
    return [word.lower() for word in _WORDS.findall(name)]


def looks_random(value: str) -> bool:
    """Names are made of words. What a generator wrote keeps changing between digits and letters of either case."""
    runs = _RUNS.findall(value)
    longest_mean = 3.6 if any(run.isdigit() for run in runs) else 2.7
    return len(runs) >= 4 and sum(map(len, runs)) < longest_mean * len(runs) and len(set(value)) >= 7
