"""`stoker --version` against a bare start of the same interpreter: medians of 40 alternating runs."""

import statistics
import subprocess
import sys
import time

from engine import STOKER


def seconds(command):
    started = time.perf_counter()
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return time.perf_counter() - started


if __name__ == "__main__":
    pairs = [(seconds([sys.executable, "-c", "pass"]), seconds([STOKER, "--version"])) for _ in range(40)]
    bare, ours = map(statistics.median, zip(*pairs, strict=True))
    print(f"bare {bare * 1000:.1f} ms, stoker --version {ours * 1000:.1f} ms: {ours / bare:.2f}x")
