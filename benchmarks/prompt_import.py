"""Importing `stoker.prompts` and building a preset, against a bare interpreter start. The target is under 4 times.

    python benchmarks/prompt_import.py [--runs 40]

The library is copied to a scratch folder and measured twice: with its bytecode cached, as an installed package has
it, and compiled from source at every start. Runs alternate, so that a busy machine slows each kind alike.
"""

import argparse
import compileall
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import stoker

TARGET = 4
BUILD = """
import sys
sys.path.insert(0, {folder!r})
from stoker.prompts import Builder, Environment
assert Builder().build("code-assistant", environment=Environment("/project", "Linux", "2026-01-01")).text
"""


def copy_library(folder: Path) -> str:
    """The program that builds a preset from a copy in `folder`."""
    package = Path(stoker.__file__).parent
    shutil.copytree(package / "prompts", folder / "stoker/prompts", ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(package / "__init__.py", folder / "stoker")
    return BUILD.format(folder=str(folder))


def seconds(program: str) -> float:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-B", "-c", program], check=True)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runs", type=int, default=40)
    runs = parser.parse_args().runs
    with tempfile.TemporaryDirectory() as scratch:
        programs = {"bare start": "pass"} | {kind: copy_library(Path(scratch, kind)) for kind in ("cached", "source")}
        compileall.compile_dir(Path(scratch, "cached"), quiet=1)
        rounds = [{kind: seconds(program) for kind, program in programs.items()} for _ in range(runs)]
    medians = {kind: statistics.median(times[kind] for times in rounds) for kind in programs}
    for kind, median in medians.items():
        print(f"{kind:<11}{median * 1000:6.1f} ms  {median / medians['bare start']:.2f}x")
    return int(medians["cached"] >= TARGET * medians["bare start"])


if __name__ == "__main__":
    sys.exit(main())
