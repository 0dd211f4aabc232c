"""What the engine adds to the time to the first token, against calling the embedded server directly.

Both sides run the same model with the same options and get the same messages, in alternating order: a question
about 30 lines that neither has seen. The direct side uses a bare http.client connection.

    python benchmarks/first_token.py MODEL.gguf
"""

import asyncio
import http.client
import json
import os
import statistics
import sys
import tempfile
import time
from pathlib import Path

from engine import Engine

from stoker.base.settings import load_configuration
from stoker.models.embedded.backend import launch_for
from stoker.models.embedded.library import ModelChoice
from stoker.models.embedded.supervisor import Supervisor

ROUNDS = 20
SOURCE = Path(statistics.__file__).read_text("utf-8").splitlines(keepends=True)


def through_engine(engine, request):
    started = time.perf_counter()
    times = [time.perf_counter() for frame in engine.stream("TALK:ASK", **request) if frame.get("text")]
    return times[0] - started


def directly(running, messages):
    started = time.perf_counter()
    connection = http.client.HTTPConnection(running.address.removeprefix("http://"))
    body = json.dumps({"messages": messages, "stream": True, "max_tokens": 2, "temperature": 0.2})
    connection.request("POST", "/v1/chat/completions", body, {"Authorization": f"Bearer {running.key}"})
    times = [time.perf_counter() for line in connection.getresponse() if b'"content":"' in line]
    connection.close()
    return times[0] - started


def measure(engine, running):
    pairs = []
    for number in range(ROUNDS + 1):
        request = {"path": f"part{number}.py", "content": "".join(SOURCE[200 + 30 * number :][:30])}
        question = {"inputText": "What does this do?"}
        messages = engine.call("TALK:ASK", **request, data=question | {"dryRun": True})["messages"]
        direct = directly(running, messages) if number % 2 else None
        ours = through_engine(engine, request | {"data": question})
        pairs.append((direct or directly(running, messages), ours))
    direct, ours = map(statistics.median, zip(*pairs[1:], strict=True))  # the first round warms up
    added = statistics.median(ours / direct - 1 for direct, ours in pairs[1:])
    print(f"direct {direct * 1000:.0f} ms, through the engine {ours * 1000:.0f} ms; median of pairs {added:+.1%}")


async def main(model, folder):
    configuration = load_configuration(folder, {**os.environ, "STOKER_HOME": str(folder)}, folder)
    supervisor = Supervisor(
        launch_for(ModelChoice(model.name, model), "chat", configuration.endpoint("chat"), configuration)
    )
    async with supervisor.use(60) as running:
        with Engine(folder, STOKER_MODEL=str(model), STOKER_MAX_REPLY_TOKENS="2") as engine:
            measure(engine, running)
    await supervisor.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        asyncio.run(main(Path(sys.argv[1]).resolve(), Path(scratch)))
