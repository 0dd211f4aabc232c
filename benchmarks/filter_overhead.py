"""What the secret filter and usage reporting add to a completion, when the model itself takes no time.

Three engines get the same requests in rotating order: one with neither, one as installed, and one that exports to a
collector too. CPU time is the whole process's, so it includes writing and exporting in the background.

    python benchmarks/filter_overhead.py
"""

import random
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

import engine
import psutil
from completion_cases import request_at
from corpus import fetch

from kit.collector import Collector

PLACES, KEYS = 40, 6
FOLDERS = {"ordinary code": "django/db/models", "code about passwords": "django/contrib/auth"}

# Local recording has no switch, so the baseline takes it out.
WITHOUT_RECORDING = f"""#!{sys.executable}
from stoker.usage import recording
from stoker.frontends.cli.main import main
recording.UsageRecorder.record = lambda self, entry: None
if __name__ == "__main__":
    main()
"""


def keystrokes(root, folder):
    """A few keys at the start of each of some lines."""
    chance = random.Random(1)
    files = [path for path in sorted((root / folder).glob("*.py")) if 8000 < path.stat().st_size < 60_000]
    for path in chance.choices(files, k=PLACES):
        text = path.read_text("utf-8")
        start = text.index("\n        ", chance.randrange(len(text) * 3 // 4)) + 9
        for typed in range(KEYS):
            yield request_at(path.relative_to(root).as_posix(), text[: start + typed], text[text.index("\n", start) :])


def cpu_seconds(running):
    return sum(psutil.Process(running.process.pid).cpu_times()[:2])


def measure(engines, requests):
    names, times = list(engines), {name: [] for name in engines}
    before = {name: cpu_seconds(running) for name, running in engines.items()}
    for number, request in enumerate(requests):
        for name in names[number % 3 :] + names[: number % 3]:
            started = time.perf_counter()
            engines[name].call("CODE:COMPLETE", **request)
            times[name].append(time.perf_counter() - started)
    time.sleep(6)  # for the last batch
    cpu = {name: cpu_seconds(running) - before[name] for name, running in engines.items()}
    for name in names:
        added = median(ours / bare - 1 for ours, bare in zip(times[name], times[names[0]], strict=True))
        wall = f"{median(times[name]) * 1000:.1f} ms, median of pairs {added:+.1%}"
        print(f"  {name}: {wall}; CPU {cpu[name] / len(requests) * 1000:.1f} ms, {cpu[name] / cpu[names[0]] - 1:+.1%}")


def main(scratch):
    root, server, installed = fetch("pypi:django==5.1.4"), engine.ModelServer(), engine.STOKER
    bare = scratch / "stoker"
    bare.write_text(WITHOUT_RECORDING)
    bare.chmod(0o700)
    env = {"STOKER_BASE_URL": server.url, "STOKER_MODEL": "qwen-coder", "STOKER_COMPLETION_PAUSE_SECONDS": "1000"}
    variants = {
        "neither": (str(bare), {"STOKER_NETWORK_MASK_SECRETS": "false"}),
        "filter and recording": (installed, {}),
        "and a collector": (installed, {"STOKER_USAGE_COLLECTOR_URL": Collector().url}),
    }
    with ExitStack() as stack:
        engines = {}
        for name, (program, more) in variants.items():
            engine.STOKER = program
            engines[name] = stack.enter_context(engine.Engine(root, **env, **more))
            engines[name].call("RAG:INDEX")
            for request in list(keystrokes(root, "django/forms"))[:30]:  # warms it up
                engines[name].call("CODE:COMPLETE", **request)
        for label, folder in FOLDERS.items():
            print(label, flush=True)
            measure(engines, list(keystrokes(root, folder)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Path(folder))
