"""Does the completion context show the function that the author called next? A quick proxy for accuracy.py.

A hit is `name(` within 2,000 characters from other files, with the cursor at the name and at the start of its line.

    python benchmarks/context_recall.py [--cases N] [SPEC ...]
"""

import argparse
import re
import statistics
import tempfile
from pathlib import Path

from completion_cases import BUDGET, CORPORA, bm25_baseline, cross_file_calls, other_files, prepare, request_at
from engine import Engine

COLUMNS = [(side, at_line_start) for side in ("bm25", "stoker") for at_line_start in (False, True)]


def measure(spec, count):
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        sources, cases = prepare(spec, root, cross_file_calls, count)
        baseline = bm25_baseline(sources)
        with Engine(root) as engine:
            engine.call("RAG:INDEX")

            def is_hit(case, side, at_line_start):
                before, after = case.cut(sources, at_line_start)
                if side == "bm25":
                    snippets = baseline(before)
                else:
                    reply = engine.call(
                        "CODE:CONTEXT", **request_at(case.path, before, after), data={"maxChars": BUDGET}
                    )
                    snippets = [(snippet["path"], snippet["text"]) for snippet in reply["snippets"]]
                return bool(re.search(rf"\b{case.wanted}\s*[(<\[]", other_files(case, snippets)))

            recall = [statistics.mean(is_hit(case, *column) for case in cases) for column in COLUMNS]
    show(f"{spec} ({len(cases)})", recall)
    return recall


def show(label, recall):
    print("{:66} bm25 {:.2f}/{:.2f}  stoker {:.2f}/{:.2f}".format(label, *recall), flush=True)


if __name__ == "__main__":
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("specs", nargs="*", default=CORPORA)
    cli.add_argument("--cases", type=int, default=150, help="per project")
    options = cli.parse_args()
    results = [measure(spec, options.cases) for spec in options.specs]
    show("mean, at the name/at line start", map(statistics.mean, zip(*results, strict=True)))
