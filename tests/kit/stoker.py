"""The real program, run as a user or an editor would run it."""

import itertools
import json
import queue
import subprocess
import sys
import threading
from collections import defaultdict
from dataclasses import dataclass

from kit.model_server import PATIENCE

PROGRAM = [sys.executable, "-P", "-m", "stoker"]


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def complaint(self):
        """The one line that a failure prints."""
        assert self.status != 0, self.out
        assert len(self.err.splitlines()) == 1, self.err
        return self.err.strip()


def run(arguments, folder, env, stdin=b""):
    given = {"stdin": subprocess.DEVNULL} if stdin is None else {"input": stdin}
    done = subprocess.run([*PROGRAM, *map(str, arguments)], cwd=folder, env=env, capture_output=True, **given)
    return Ran(done.returncode, done.stdout.decode(), done.stderr.decode())


class Rpc:
    """A client of `stoker rpc` that shares no code with the product."""

    def __init__(self, folder, env, within=()):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*within, *PROGRAM, "rpc"], cwd=folder, env=env, stdin=pipe, stdout=pipe)
        self.frames = []
        self._ids = itertools.count(1)
        self._by_id = defaultdict(queue.Queue)
        self._lock = threading.Lock()
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def send(self, command, data=None, **fields):
        request = {"id": str(next(self._ids)), "command": command, "data": data, **fields}
        self.write(json.dumps(request, ensure_ascii=False).encode() + b"\n")
        return request["id"]

    def next_frame(self, request_id, patience=PATIENCE):
        return self._inbox(request_id).get(timeout=patience)

    def finish(self, request_id, patience=PATIENCE):
        """The final frame's code, message and data as one dict, with the streamed text joined."""
        joined = {"text": "", "reasonText": ""}
        while True:
            frame = self.next_frame(request_id, patience)
            data = frame.get("data", {})
            if data.get("discardText"):
                joined["text"] = ""
            joined = {key: text + data.get(key, "") for key, text in joined.items()}
            if frame["code"] != 200 or data["ended"]:
                return {"code": frame["code"], "msg": frame.get("msg"), **data, **joined}

    def attempt(self, command, data=None, **fields):
        return self.finish(self.send(command, data, **fields))

    def call(self, command, data=None, **fields):
        result = self.attempt(command, data, **fields)
        assert result["code"] == 200, result["msg"]
        return result

    def close(self):
        try:
            self.process.stdin.close()
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()

    def _inbox(self, request_id):
        with self._lock:
            return self._by_id[request_id]

    def _read(self):
        for line in self.process.stdout:
            frame = json.loads(line.decode("utf-8"))
            self.frames.append(frame)
            self._inbox(frame["id"]).put(frame)
