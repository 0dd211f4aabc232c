"""Does a real model write what the author wrote: the name of a cross-file call, or a whole ordinary line?

CODE:COMPLETE and a BM25 baseline use the same GGUF model, 2,000 characters of other files and 900 of this one.
A case takes about 5 s a side with SmolLM2-360M on two cores; the baseline's answers are cached.

    python benchmarks/accuracy.py names|lines MODEL.gguf [--cases N] [SPEC ...]
"""

import argparse
import hashlib
import math
import re
import tempfile
from collections import Counter
from pathlib import Path

import completion_cases as cases_of
from completion_cases import BUDGET, CORPORA, bm25_baseline, other_files, prepare, request_at
from corpus import CACHE
from engine import Engine
from llama import Llama

FILE_BUDGET = 900


def baseline_complete(llama, case, before, snippets, whole_line):
    context = other_files(case, snippets).rsplit("\n", 1)[0]
    above = before[-FILE_BUDGET:].split("\n", 1)[-1].rstrip(" ")
    prompt = f"{context}\n\n// {case.path}\n{above}"
    key = f"{llama.model.name}\n{prompt}" + ("\nline" if whole_line else "")
    saved = CACHE / "answers" / hashlib.sha256(key.encode()).hexdigest()
    if not saved.exists():
        limits = {"n_predict": 64, "stop": ["\n"]} if whole_line else {"n_predict": 12, "stop": ["(", "\n"]}
        saved.parent.mkdir(exist_ok=True)
        saved.write_text(llama.complete(prompt, **limits)["content"], "utf-8")
    return saved.read_text("utf-8")


def is_right(case, written, whole_line):
    if whole_line:
        return written.partition("\n")[0].strip() == case.wanted
    return bool(re.match(rf"\s*{case.wanted}\b", written))


def measure(spec, options, llama):
    """For each case, whether the baseline and Stoker were right."""
    whole_line = options.measure == "lines"
    choose = cases_of.ordinary_lines if whole_line else cases_of.cross_file_calls
    data = {"maxChars": BUDGET, "maxFileChars": FILE_BUDGET, "mode": "line"}
    with tempfile.TemporaryDirectory() as folder:
        root = Path(folder, "project")
        sources, cases = prepare(spec, root, choose, options.cases)
        retrieve = bm25_baseline(sources)
        # With no pause to refresh the context in, the engine never competes with the baseline for the cores.
        with Engine(root, STOKER_MODEL=str(llama.model), STOKER_COMPLETION_PAUSE_SECONDS="1000") as engine:
            engine.call("RAG:INDEX")
            for case in cases:
                before, after = case.cut(sources)
                theirs = baseline_complete(llama, case, before, retrieve(before), whole_line)
                ours = engine.call("CODE:COMPLETE", **request_at(case.path, before, after), data=data)["text"]
                if options.verbose:
                    print(f"  {before.rpartition(chr(10))[2].strip()}«{case.wanted}»  bm25 {theirs!r}  stoker {ours!r}")
                yield is_right(case, theirs, whole_line), is_right(case, ours, whole_line)


def main():
    cli = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    cli.add_argument("measure", choices=["names", "lines"])
    cli.add_argument("model", type=lambda text: Path(text).resolve())
    cli.add_argument("specs", nargs="*", default=CORPORA)
    cli.add_argument("--cases", type=int, default=25, help="per project")
    cli.add_argument("--verbose", action="store_true", help="show every answer")
    options = cli.parse_intermixed_args()
    llama, pairs = Llama(options.model), []
    for spec in options.specs:
        found = list(measure(spec, options, llama))
        pairs += found
        print(
            "{:60} of {}: bm25 {}, stoker {}".format(spec, len(found), *map(sum, zip(*found, strict=True))), flush=True
        )
    for side, results in zip(("bm25", "stoker"), zip(*pairs, strict=True), strict=True):
        share = sum(results) / len(pairs)
        print(f"{side} {share:.3f} ±{1.96 * math.sqrt(share * (1 - share) / len(pairs)):.3f}")
    tally = Counter(pairs)
    print(f"right only with bm25: {tally[True, False]}; only with stoker: {tally[False, True]}")


if __name__ == "__main__":
    main()
