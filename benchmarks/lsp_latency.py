"""A completion through `stoker lsp` beside the same one over `stoker rpc`, with a model that answers at once.

Usage: lsp_latency.py [--lines 50 2000] [--rounds 200] [--no-daemon]

Each round changes the line at the cursor, so that no answer comes from a cache, and is timed from the change being sent
until the suggestion is read. The two take turns, and so share the machine's noise. Both report the suggestion as shown,
with no wait for that, and both have the same kind of client: a thread that reads the pipe.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path

from engine import STOKER, ModelServer

from kit.lsp_client import LspClient
from kit.stoker import Rpc

WARM_UP = 10
PAUSE_SECONDS = 0.05


def source(lines):
    return "".join(
        f"def step_{number}(order):\n    return order.total + {number}\n\n\n" for number in range(lines // 4)
    )


def typed(number):
    return f"value_{number} = "


def over_rpc(rpc, text, number):
    cursor = {"line": text.count("\n"), "character": len(typed(number))}
    started = time.perf_counter()
    result = rpc.call("CODE:COMPLETE", path="typed.py", content=text + typed(number), range=[cursor, cursor])
    seconds = time.perf_counter() - started
    assert result["text"] and not result["cached"], result
    rpc.call("LOG:DISPLAY", {"suggestionId": result["suggestionId"]})
    return seconds


def over_lsp(editor, text, number):
    uri, line = (editor.folder / "typed.py").as_uri(), text.count("\n")
    start, end = ({"line": line, "character": column} for column in (0, len(typed(number - 1))))
    change = {"range": {"start": start, "end": end}, "text": typed(number)}
    document = {"uri": uri, "version": number + 2}
    started = time.perf_counter()
    editor.notify("textDocument/didChange", {"textDocument": document, "contentChanges": [change]})
    items = editor.suggest(uri, {"line": line, "character": len(typed(number))})
    seconds = time.perf_counter() - started
    assert items
    return seconds


def measure(lines, rounds, env, model):
    text = source(lines)
    with tempfile.TemporaryDirectory() as one, tempfile.TemporaryDirectory() as other:
        for folder in (one, other):
            Path(folder, "typed.py").write_text(text)
        with closing(Rpc(Path(one), env)) as rpc, closing(LspClient(Path(other), env)) as editor:
            rpc.call("RAG:INDEX")
            editor.initialize().open("typed.py", text + typed(-1))
            times = {"rpc": [], "lsp": []}
            for number in range(WARM_UP + rounds):
                for name, ask, client in (("rpc", over_rpc, rpc), ("lsp", over_lsp, editor)):
                    asked = len(model.requests)
                    times[name].append(ask(client, text, number) * 1000)
                    assert len(model.requests) > asked
                    time.sleep(PAUSE_SECONDS)
    return {name: taken[WARM_UP:] for name, taken in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--lines", type=int, nargs="+", default=[50, 2000])
    parser.add_argument("--rounds", type=int, default=200)
    parser.add_argument("--no-daemon", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as home, closing(ModelServer()) as model:
        model.otherwise = "step_1(None)"
        env = {name: value for name, value in os.environ.items() if not name.startswith("STOKER_")}
        env |= {"STOKER_HOME": home, "STOKER_BASE_URL": model.url, "STOKER_MODEL": "scripted"}
        env |= {"STOKER_FIM_FORMAT": "qwen", "STOKER_NO_DAEMON": str(int(options.no_daemon))}
        try:
            for lines in options.lines:
                times = measure(lines, options.rounds, env, model)
                for label, part in (("median", 9), ("p95", 18)):
                    rpc, lsp = (statistics.quantiles(times[name], n=20)[part] for name in ("rpc", "lsp"))
                    print(f"{lines:5} lines, {label:6}: rpc {rpc:5.1f} ms, lsp {lsp:5.1f} ms, {lsp / rpc:.2f}×")
        finally:
            subprocess.run([STOKER, "stop"], env=env, capture_output=True)


if __name__ == "__main__":
    main()
