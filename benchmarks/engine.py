"""A black-box client of `stoker rpc`, with a throwaway home folder."""

import itertools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from kit.model_server import ModelServer as ModelServer

STOKER = str(Path(sys.executable).with_name("stoker"))


class EngineError(Exception):
    """The engine refused a request, or stopped answering."""


class Engine:
    def __init__(self, project, home=None, **env):
        self._scratch = tempfile.TemporaryDirectory()
        self._ids = itertools.count()
        self._project = project
        self.process = subprocess.Popen(
            [STOKER, "rpc", "--no-daemon"],
            cwd=project,
            env={**os.environ, "STOKER_HOME": str(home or self._scratch.name), **env},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __enter__(self):
        self.call("ACTION:INIT", data={"projectPath": str(self._project), "clientName": "benchmark"})
        return self

    def __exit__(self, *_):
        try:
            self.process.communicate(timeout=10)  # closing stdin ends the engine
        finally:
            self.process.kill()
            self._scratch.cleanup()

    def stream(self, command, **fields):
        """Send one request, and yield the data of each of its frames."""
        request_id = str(next(self._ids))
        print(json.dumps({"id": request_id, "command": command, **fields}), file=self.process.stdin, flush=True)
        for line in self.process.stdout:
            frame = json.loads(line)
            if frame["id"] != request_id:
                continue
            if frame["code"] != 200:
                raise EngineError(f"{command}: {frame['code']} {frame.get('msg')}")
            yield frame["data"]
            if frame["data"]["ended"]:
                return
        raise EngineError(f"{command}: the engine exited without answering")

    def call(self, command, **fields):
        """The final frame's data, with the streamed text joined."""
        frames = list(self.stream(command, **fields))
        return {**frames[-1], "text": "".join(frame.get("text", "") for frame in frames)}
