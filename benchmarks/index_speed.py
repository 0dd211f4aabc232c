"""The index of Django's Python files, as ratios to bare work in the same run. Each figure is a median of five.

cold    starting the engine, indexing from nothing and one search / parsing every file once, on one core
reopen  the same on the index that the cold run left / cold
query   a warm search, through the protocol / ripgrep listing the lines with any of its words
key     the p95 of CODE:CONTEXT while typing in a 2,700-line file / one full parse of that file
memory  the peak of the engine's processes together (proportional set size; Linux)

    python benchmarks/index_speed.py [--copies 10]
"""

import argparse
import shutil
import statistics
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import tree_sitter_python
from completion_cases import request_at
from corpus import fetch
from engine import Engine
from tree_sitter import Language, Parser

QUERIES = [
    *("SimplerXMLGenerator", "QuerySet", "get_object_or_404", "password hashing", "csrf token rotation"),
    *("how are migrations ordered", "cache key for a request", "render a template with context"),
]
TYPED = "rows = self.query.get_compiler(using=self.db).execute_sql()\n        total = sql.Query(self.model).clone()"


def seconds(work):
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def copy_django(folder, copies=1):
    django = fetch("pypi:django==5.1.4")
    for number in range(copies):
        for file in django.rglob("*.py"):
            copy = Path(folder, f"copy{number}" if number else "", file.relative_to(django))
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def sample_memory(samples, stop):
    while not stop.wait(0.05):
        with suppress(psutil.Error):
            samples.append(sum(child.memory_full_info().pss for child in psutil.Process().children(recursive=True)))


def search(engine, query):
    return engine.call("RAG:SEARCH", data={"query": query, "limit": 10})["hits"]


def open_and_search(root, home):
    started = time.perf_counter()
    with Engine(root, home) as engine:
        engine.call("RAG:INDEX")
        assert search(engine, QUERIES[0])[0]["path"].endswith("django/utils/xmlutils.py"), "the index is not complete"
        return time.perf_counter() - started


def peak_memory(root):
    """In a run of its own, since sampling takes processor time."""
    samples, stop = [], threading.Event()
    threading.Thread(target=sample_memory, args=(samples, stop)).start()
    with Engine(root) as engine:
        engine.call("RAG:INDEX")
        for query in QUERIES:
            search(engine, query)
        time.sleep(0.2)
        stop.set()
    return max(samples)


def query_times(root, home):
    with Engine(root, home) as engine:
        engine.call("RAG:INDEX")
        ours = [seconds(partial(search, engine, query)) for _ in range(6) for query in QUERIES][len(QUERIES) :]
    commands = [["rg", "--ignore-case", query.replace(" ", "|"), "."] for query in QUERIES]
    ripgrep = partial(subprocess.run, cwd=root, stdout=subprocess.PIPE, check=True)
    return ours, [seconds(partial(ripgrep, command)) for _ in range(5) for command in commands]


def keystroke_times(root, home, path):
    text = (root / path).read_text("utf-8")
    split = text.index("\n", text.index("    def count(self):"))
    above, below = text[: split + 1] + " " * 8, text[split:]
    with Engine(root, home) as engine:
        engine.call("RAG:INDEX")
        requests = [request_at(path, above + TYPED[:length], below) for length in range(len(TYPED))]
        return [seconds(partial(engine.call, "CODE:CONTEXT", **one, data={"maxChars": 2000})) for one in requests]


def measure(root):
    parser = Parser(Language(tree_sitter_python.language()))
    sources = [file.read_bytes() for file in root.rglob("*.py")]
    parse = min(seconds(lambda: [parser.parse(source).root_node.type for source in sources]) for _ in range(3))
    runs = []
    for _ in range(5):
        with tempfile.TemporaryDirectory() as home:
            runs.append((open_and_search(root, home), open_and_search(root, home)))
    cold, reopen = map(statistics.median, zip(*runs, strict=True))
    with tempfile.TemporaryDirectory() as home:
        query, ripgrep = map(statistics.median, query_times(root, home))
        path = "django/db/models/query.py"
        key = statistics.quantiles(keystroke_times(root, home, path), n=20)[-1]
    parse_one = min(seconds(partial(parser.parse, (root / path).read_bytes())) for _ in range(9))
    print(f"keystroke p95 {key * 1000:.1f} ms, {key / parse_one:.2f}x one parse of the file")
    print(f"{len(sources)} files: parse {parse:.2f} s; cold {cold:.2f} s, {cold / parse:.2f}x the parse")
    print(f"reopen {reopen:.2f} s, {reopen / cold:.2f} of cold; memory {peak_memory(root) // 2**20} MB")
    print(f"query {query * 1000:.2f} ms, ripgrep {ripgrep * 1000:.2f} ms: {ripgrep / query:.1f}x faster")


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("--copies", type=int, default=1, help="of Django, side by side")
    with tempfile.TemporaryDirectory() as scratch:
        copy_django(scratch, cli.parse_args().copies)
        measure(Path(scratch))
