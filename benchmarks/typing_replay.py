"""Types a real function of Django key by key, and measures how much of each prompt the model has to read again.

Three replays: through the engine and the embedded model, for the tokens that the server reports reading; the same
prompts on llama.cpp with its cache on and off, for the time to the first token; and Qwen's layout, in characters.

    python benchmarks/typing_replay.py MODEL.gguf
"""

import os
import sys
import time
from itertools import pairwise
from pathlib import Path
from statistics import median, quantiles

from completion_cases import request_at
from corpus import fetch
from engine import Engine
from llama import Llama

FILE, FUNCTION = "django/core/paginator.py", "    def get_page(self, number):"
UNCACHED_EVERY = 12  # reading a whole prompt takes seconds, so only some keystrokes are timed that way


def keystrokes(root):
    """A request for each key of the function's code. An editor types the indentation."""
    text = (root / FILE).read_text("utf-8")
    docstring = text.index('"""', text.index(FUNCTION))
    start, end = text.index("\n", text.index('"""', docstring + 3)), text.index("\n\n", docstring)
    stops = [at for at in range(start + 1, end) if text[at] != " " or text[text.rfind("\n", 0, at) : at].strip()]
    return [request_at(FILE, text[:at], text[end:]) for at in stops]


def replay(root, requests, data, **env):
    with Engine(root, STOKER_COMPLETION_PAUSE_SECONDS="1000", **env) as engine:
        engine.call("RAG:INDEX")
        return [engine.call("CODE:COMPLETE", **request, data=data) for request in requests]


def first_token(llama, prompt, cache):
    started = time.perf_counter()
    llama.complete(prompt, n_predict=1, cache_prompt=cache)
    return time.perf_counter() - started


def show(label, shares):
    print(f"{label}: median {median(shares):.1%}, p90 {quantiles(shares, n=10)[-1]:.1%}", flush=True)


def main(model):
    root = fetch("pypi:django==5.1.4")
    requests, env = keystrokes(root), {"STOKER_MODEL": str(model)}

    usages = [reply["usage"] for reply in replay(root, requests, {}, **env)[1:] if not reply["cached"]]
    print(f"{len(requests)} keystrokes, of which {len(usages)} called the model; {usages[-1]['promptTokens']} tokens")
    show("read again, of those", [1 - usage["cachedTokens"] / usage["promptTokens"] for usage in usages])

    prompts, llama = [reply["prompt"] for reply in replay(root, requests, {"dryRun": True}, **env)], Llama(model)
    warm = median([first_token(llama, prompt, True) for prompt in prompts][1:])
    cold = median(first_token(llama, prompt, False) for prompt in prompts[::UNCACHED_EVERY])
    print(f"first token: {warm * 1000:.0f} ms, with the cache off {cold * 1000:.0f} ms, {cold / warm:.1f}x")

    prompts = [reply["prompt"] for reply in replay(root, requests, {"dryRun": True}, STOKER_FIM_FORMAT="qwen", **env)]
    changed = [new[len(os.path.commonprefix([old, new])) :] for old, new in pairwise(prompts)]
    pairs = list(zip(changed, prompts[1:], strict=True))
    show("Qwen's layout", [len(part) / len(prompt) for part, prompt in pairs])
    suffixes = [len(prompt) - prompt.index("<|fim_suffix|>") for prompt in prompts[1:]]
    beside = [max(0, len(part) - size) / len(prompt) for (part, prompt), size in zip(pairs, suffixes, strict=True)]
    show("Qwen's layout, beside the suffix", beside)


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
