"""What an edit must pass before it is offered."""

import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.parsers import expat

from stoker.context.completion.slot import blank_literals
from stoker.services.prompting import Refused
from stoker.syntax import Language, Parsed, TooDeepError, language_of, parse
from stoker.syntax.comparing import error_lines, only_comments_differ
from stoker.syntax.parsing import changed_bytes


class Version(NamedTuple):
    """A file's text at one time."""

    path: str
    text: str
    parsed: Parsed | None

    @classmethod
    def of(cls, path: str, text: str, language: Language | None = None) -> "Version":
        with suppress(TooDeepError):
            if language := language or language_of(path):
                return cls(path, text, parse(text, language))
        return cls(path, text, None)

    def changed_to(self, text: str) -> "Version":
        try:
            return Version(self.path, text, self.parsed and parse(text, self.parsed.language, self.parsed))
        except TooDeepError as error:
            raise Refused(str(error)) from None


_DATA_FORMATS: dict[str, Callable[[str], object]] = {
    ".json": json.loads,
    ".toml": tomllib.loads,
    ".xml": lambda text: expat.ParserCreate("utf-8").Parse(text.encode("utf-8", "replace"), True),
}
_DIRECTIVE = re.compile(r"//go:\w+|//export \w+|/// <reference\b|@ts-(?:ignore|expect-error|nocheck)|\A#!.*")
_TAG = re.compile(r"""<(/?)([A-Za-z][\w.-]*)(?:"[^"]*"|'[^']*'|[^<>"'])*?(/?)>""")
_VOID_TAGS = frozenset("area base br col embed hr img input link meta source track wbr".split())  # noqa: SIM905


def check_syntax(before: Version, after: Version) -> str:
    """Gives what could not be checked, if anything."""
    if not (before.parsed and after.parsed):
        read = _DATA_FORMATS.get(PurePosixPath(before.path).suffix.lower())
        if read is None or _problem(read, before.text):
            return f"The syntax of {before.path} was not checked."
        if problem := _problem(read, after.text):
            raise Refused(f"it has a syntax error: {problem}")
        return ""
    old, new = error_lines(before.parsed), error_lines(after.parsed)
    if len(new) > len(old):
        first = before.parsed.source.count(b"\n", 0, changed_bytes(before.parsed.source, after.parsed.source)[0])
        line = next((line for line in new if line >= first), new[-1])
        raise Refused(f"it has a syntax error near `{after.text.split(chr(10))[line].strip()[:80]}` (line {line + 1})")
    language = before.parsed.language
    if old and _open_brackets(after.text, language) not in (_open_brackets(before.text, language), [0, 0, 0]):
        raise Refused("its brackets do not match")
    if language.name == "python":
        _check_python(before.parsed, after.parsed)
    if language.name == "vue" and _open_tags(after.parsed) not in (_open_tags(before.parsed), {}):
        raise Refused("its tags do not match")
    return f"{before.path} does not parse cleanly, so its syntax was only partly checked." if new else ""


def check_only_comments(before: Version, after: Version) -> None:
    assert before.parsed and after.parsed
    if not only_comments_differ(before.parsed, after.parsed):
        raise Refused("it changes the code, and only comments may change")
    if lost := Counter(_DIRECTIVE.findall(before.text)) - Counter(_DIRECTIVE.findall(after.text)):
        raise Refused(f"it drops `{next(iter(lost))[:80]}`, which is more than a comment")


def _check_python(before: Parsed, after: Parsed) -> None:
    """The grammar lets wrong indentation pass, and Python's own compiler does not. It is slow, so it gets little."""
    start, old_end, new_end = changed_bytes(before.source, after.source)
    node = before.tree.root_node.descendant_for_byte_range(start, old_end)
    while node and not (node.type == "function_definition" and node.start_byte < start and old_end <= node.end_byte):
        node = node.parent
    spans = [(0, len(before.source))]
    if node:
        spans.insert(0, (node.start_byte - node.start_point.column, node.end_byte))
    elif around := _whole_statements(before, start, old_end):
        spans.insert(0, around)
    for first, last in spans:
        last += len(before.source[last:].partition(b"\n")[0])
        old, new = before.source[first:last], after.source[first : last + new_end - old_end]
        margin = old[: len(old) - len(old.lstrip(b" \t"))]
        head, tail = (b"class _:\n", b"\n" + margin + b"pass") if margin else (b"", b"")
        if not _problem(_compile, (head + old + tail).decode()):
            if problem := _problem(_compile, (head + new + tail).decode()):
                raise Refused(f"it has a syntax error: {problem}")
            return


def _whole_statements(parsed: Parsed, start: int, end: int) -> tuple[int, int] | None:
    """The statements of a module or a class that a change touches, with the one on each side."""
    node = parsed.tree.root_node.descendant_for_byte_range(start, end)
    while node and not (
        node.type == "module" or (node.type == "block" and node.start_byte < start <= end < node.end_byte)
    ):
        node = node.parent
    first = next((one for one in reversed(node.children if node else []) if one.start_byte < start), None)
    last = next((one for one in (node.children if node else []) if one.end_byte > end), None)
    return (first.start_byte - first.start_point.column, last.end_byte) if first and last else None


def _compile(text: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        compile(text, "", "exec", dont_inherit=True)


def _problem(read: Callable[[str], object], text: str) -> str:
    try:
        read(text)
    except SyntaxError as error:
        return error.msg + (f" near `{error.text.strip()[:80]}`" if error.text else "")
    except (ValueError, RecursionError, MemoryError, expat.ExpatError) as error:
        return str(error) or "it is nested too deeply"
    return ""


def _open_brackets(text: str, language: Language) -> list[int]:
    code = blank_literals(text, language)
    return [code.count(opener) - code.count(closer) for opener, closer in ("()", "[]", "{}")]


def _open_tags(parsed: Parsed) -> dict[str, int]:
    markup = re.sub(r"(?s)<!--.*?-->|\{\{.*?\}\}|<(script|style)\b.*?</\1>", "", parsed.text)
    depths: Counter[str] = Counter()
    for closing, name, empty in _TAG.findall(markup):
        if not empty and name not in _VOID_TAGS:
            depths[name] += -1 if closing else 1
    return {name: depth for name, depth in depths.items() if depth}
