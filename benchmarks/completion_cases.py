"""Places in real code where a completion can be scored, and the BM25 context that it is compared with."""

import importlib
import random
import re
import shutil
from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from corpus import fetch
from lexical import Bm25, identifiers
from tree_sitter import Language, Parser

BUDGET = 2000
CORPORA = [
    *("pypi:celery==5.4.0", "debian:maven", "npm:hls.js@1.5.20:src", "npm:webpack@5.97.1:lib"),
    *("debian:restic", "debian:libuv1", "debian:leveldb", "debian:keepass2"),
]
GRAMMARS = {
    ".py": "python", ".java": "java", ".js": "javascript", ".ts": "typescript", ".vue": "typescript", ".go": "go",
    ".c": "c", ".h": "cpp", ".cc": "cpp", ".cs": "c_sharp",
}  # fmt: skip
DEFINITIONS = {
    "function_definition", "function_declaration", "function_declarator", "method_definition", "method_declaration",
}  # fmt: skip
CALLS = {"call", "call_expression", "invocation_expression", "method_invocation"}


@dataclass(frozen=True)
class Case:
    path: str
    wanted: str
    offset: int

    def cut(self, sources, at_line_start=False):
        """The text before the cursor, and that after its line."""
        text = sources[self.path]
        line = text[text.rfind("\n", 0, self.offset) + 1 : self.offset]
        cursor = self.offset - len(line.lstrip()) if at_line_start else self.offset
        return text[:cursor], text[text.index("\n", self.offset) :]


def prepare(spec, root, choose, count):
    """Copy a corpus to `root`, choose its cases, and blank their answers in the copy so that no index can leak them."""
    shutil.copytree(fetch(spec), root, symlinks=True)
    files = sorted(file for file in root.rglob("*") if file.suffix in GRAMMARS and file.is_file())
    texts = {file.relative_to(root).as_posix(): file.read_text("utf-8-sig", "replace") + "\n" for file in files}
    sources = {path: text for path, text in texts.items() if len(text) < 100_000}
    cases = choose(sources, count)
    for case in cases:
        text, end = sources[case.path], case.offset + len(case.wanted)
        sources[case.path] = text[: case.offset] + "x" * len(case.wanted) + text[end:]
        (root / case.path).write_text(sources[case.path], "utf-8")
    return sources, cases


def cross_file_calls(sources, count):
    """Calls to a function that another file defines and this one mentions nowhere else (CrossCodeEval's idea)."""
    defined_in, calls = defaultdict(set), set()
    for path, text in sources.items():
        for is_definition, name in _functions(text, Path(path).suffix):
            if is_definition:
                defined_in[name].add(path)
            else:
                calls.add((path, name))
    mentions = {path: Counter(identifiers(text)) for path, text in sources.items()}
    shuffled = sorted(calls)
    random.Random(0).shuffle(shuffled)
    cases, per_file = {}, Counter()
    for path, name in shuffled:
        specific = len(name) > 4 and 1 <= len(defined_in[name]) <= 3
        if specific and mentions[path][name] == 1 and name not in cases and per_file[path] < 3:
            cases[name] = Case(path, name, re.search(rf"\b{name}\b", sources[path]).start())
            per_file[path] += 1
    return list(cases.values())[:count]


def ordinary_lines(sources, count):
    """Any lines of 10 to 120 characters that do not start as comments do."""
    line = re.compile(r"(?m)^[ \t]*+(?![/*#])(\S.{8,118}\S)[ \t]*$")
    cases = [Case(path, found[1], found.start(1)) for path, text in sources.items() for found in line.finditer(text)]
    return random.Random(0).sample(cases, count)


def bm25_baseline(sources):
    """Chunks of 10 lines ranked by BM25 against the last 10 lines; each hit brings the chunk after it."""
    keys, values = _windows(sources, 10), _windows(sources, 20)
    index = Bm25(identifiers(text) for _, text in keys)
    return lambda before: (values[at] for at in index.rank(identifiers("\n".join(before.rsplit("\n", 10)[-10:]))))


def other_files(case, snippets):
    """The first `BUDGET` characters of (path, text) pairs that are not from the case's own file."""
    shown = ""
    for path, text in snippets:
        if path != case.path:
            shown += text + "\n"
        if len(shown) >= BUDGET:
            break
    return shown[:BUDGET]


def request_at(path, before, after):
    column = len(before.rpartition("\n")[2].encode("utf-16-le")) // 2
    return {"path": path, "content": before + after, "range": [{"line": before.count("\n"), "character": column}] * 2}


def _windows(sources, size):
    split = {path: text.splitlines(keepends=True) for path, text in sources.items()}
    return [(path, "".join(lines[at : at + size])) for path, lines in split.items() for at in range(0, len(lines), 10)]


@cache
def parser_for(grammar):
    module = importlib.import_module(f"tree_sitter_{grammar}")
    return Parser(Language(module.language_typescript() if grammar == "typescript" else module.language()))


def _functions(text, suffix):
    """(Whether it is a definition, the name) for every function defined or called in a file."""
    if suffix == ".vue":
        text = "\n".join(re.findall(r"(?s)<script[^>]*>(.*?)</script>", text))
    source = text.encode()
    stack = [parser_for(GRAMMARS[suffix]).parse(source).root_node]
    while stack:
        node = stack.pop()
        stack.extend(node.named_children)
        if node.type in DEFINITIONS or node.type in CALLS:
            head = next(filter(None, map(node.child_by_field_name, ("name", "function", "declarator"))), None)
            if head and (name := re.search(rb"\w+$", source[head.start_byte : head.end_byte][-80:])):
                yield node.type in DEFINITIONS, name.group().decode()
