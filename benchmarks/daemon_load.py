"""The daemon under load and under SIGKILL, with a scripted model, and a warm search against a bare interpreter start.

python benchmarks/daemon_load.py [search] [memory] [kills]
"""

import itertools
import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from engine import STOKER
from index_speed import copy_django, seconds

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from kit.daemon import Daemon, exchange
from kit.model_server import ModelServer


@contextmanager
def fresh_daemon(**settings):
    with tempfile.TemporaryDirectory() as scratch:
        root, home, model = Path(scratch, "project"), Path(scratch, "home"), ModelServer()
        root.mkdir()
        (root / "shop.py").write_text("def refund(order):\n    return order.total\n")
        env = os.environ | {"STOKER_HOME": str(home), "STOKER_BASE_URL": model.url, "STOKER_FIM_FORMAT": "qwen"}
        env |= settings

        def run(*arguments):
            subprocess.run(
                [STOKER, *arguments],
                cwd=root,
                env=env,
                check=True,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

        def dial():
            lines = daemon.dial()
            exchange(lines, "ACTION:INIT", {"projectPath": str(root), "env": env})
            return lines

        daemon = Daemon(home)
        try:
            yield root, daemon, run, dial
        finally:
            daemon.kill()


def search():
    """Medians of 40 alternating runs, on Django's Python files."""
    with fresh_daemon() as (root, _, run, _):
        copy_django(root)
        run("index")
        time.sleep(1)
        bare = lambda: subprocess.run([sys.executable, "-c", "pass"], check=True)  # noqa: E731
        pairs = [(seconds(bare), seconds(lambda: run("search", "password hashing"))) for _ in range(40)]
    start, ours = map(statistics.median, zip(*pairs, strict=True))
    print(f"search {ours * 1000:.0f} ms, bare start {start * 1000:.1f} ms: {ours / start:.1f}x")


def memory():
    """Questions, completions, searches, outlines and failures in turn, on a new connection every 50."""
    with fresh_daemon() as (_, daemon, run, dial):
        run("index")
        sizes = []
        for batch in range(200):
            with dial() as lines:
                for number in range(batch * 10, batch * 10 + 10):
                    typed = {"path": "a.py", "content": f"x{number} = ", "range": [{"line": 0, "character": 20}] * 2}
                    replies = [
                        exchange(lines, "TALK:ASK", {"inputText": f"refund {number}?"}),
                        exchange(lines, "CODE:COMPLETE", **typed),
                        exchange(lines, "RAG:SEARCH", {"query": f"refund {number}"}),
                        exchange(lines, "CODE:OUTLINE", path="shop.py"),
                        exchange(lines, "CODE:OUTLINE", path=f"{number}.py"),
                    ]
                    assert [frames[-1]["code"] for frames in replies] == [200, 200, 200, 200, 404]
            if batch % 20 == 19:
                sizes.append(f"{daemon.process.memory_info().rss / 2**20:.1f}")
    print("resident MB after each 1,000 requests:", *sizes)


def kills():
    """Four clients ask without pause. The daemon is killed 0 to 0.5 s after its first answer, 100 times."""
    acknowledged, numbers, chance = {}, itertools.count(), random.Random(0)

    def keep_asking():
        with suppress(OSError, ValueError), dial() as lines:
            for number in numbers:
                frames = exchange(lines, "TALK:ASK", {"inputText": f"question {number}", "search": False})
                if record_id := frames[-1].get("data", {}).get("recordId"):
                    acknowledged[record_id] = (f"question {number}", "OK", False)

    with fresh_daemon(STOKER_HISTORY_MAX_RECORDS="0") as (_, daemon, run, dial):
        for _ in range(100):
            run("config")
            clients, before = [threading.Thread(target=keep_asking) for _ in range(4)], len(acknowledged)
            for client in clients:
                client.start()
            while len(acknowledged) == before:
                time.sleep(0.01)
            time.sleep(chance.uniform(0, 0.5))
            with suppress(psutil.Error):
                daemon.kill()
            for client in clients:
                client.join()
        run("config")
        with dial() as lines:
            records = exchange(lines, "TALK:HISTORY")[-1]["data"]["records"]
    saved = {
        one["id"]: (one["user"]["content"], one["assistant"]["content"], one["data"]["interrupted"]) for one in records
    }
    lost = sum(saved.get(record_id) != turn for record_id, turn in acknowledged.items())
    marked = sum(turn[2] for turn in saved.values())
    print(f"100 kills: {len(acknowledged):,} turns acknowledged, {lost} lost; {marked} more kept as interrupted")


if __name__ == "__main__":
    for measure in (search, memory, kills):
        if measure.__name__ in sys.argv or len(sys.argv) == 1:
            measure()
