"""An editor for `stoker lsp` that shares no code with the product, or with pygls."""

import itertools
import json
import queue
import re
import subprocess
import threading
from collections import defaultdict

from kit.model_server import PATIENCE
from kit.project import CURSOR
from kit.stoker import PROGRAM

CAPABLE = {
    "textDocument": {
        "inlineCompletion": {},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": []}}},
    },
    "workspace": {"applyEdit": True, "workspaceEdit": {"documentChanges": True}},
    "window": {"workDoneProgress": True, "showDocument": {"support": True}},
}
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class LspClient:
    def __init__(self, folder, env):
        pipe = subprocess.PIPE
        self.process = subprocess.Popen([*PROGRAM, "lsp"], cwd=folder, env=env, stdin=pipe, stdout=pipe)
        self.folder, self.encoding = folder, "utf-16"
        self.texts, self.versions = {}, {}
        self.heard = defaultdict(list)
        """The parameters of all that the server has sent, by method."""
        self.answers = {"workspace/applyEdit": self._apply, "window/showDocument": lambda params: {"success": True}}
        self._ids, self._lock = itertools.count(1), threading.RLock()
        self._responses = defaultdict(queue.Queue)
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def initialize(self, capabilities=CAPABLE, encoding=None, **more):
        capabilities = capabilities | ({"general": {"positionEncodings": [encoding]}} if encoding else {})
        params = {"processId": None, "rootUri": self.folder.as_uri(), "capabilities": capabilities} | more
        self.capabilities = self.call("initialize", params)["capabilities"]
        self.encoding = self.capabilities["positionEncoding"]
        self.notify("initialized", {})
        return self

    def write(self, body):
        with self._lock:
            self.process.stdin.write(b"Content-Length: %d\r\n\r\n%b" % (len(body), body))
            self.process.stdin.flush()

    def notify(self, method, params, **more):
        self.write(json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **more}).encode())

    def send(self, method, params):
        self.notify(method, params, id=(request_id := next(self._ids)))
        return request_id

    def response(self, request_id):
        return self._inbox(request_id).get(timeout=PATIENCE)

    def call(self, method, params):
        response = self.response(self.send(method, params))
        assert "error" not in response, response["error"]
        return response["result"]

    def open(self, name, marked, language="python"):
        """Gives the document's address, and the range that is marked in it."""
        uri = name if ":" in name else (self.folder / name).as_uri()
        text = self.texts[uri] = marked.replace(CURSOR, "")
        self.versions[uri] = 1
        item = {"uri": uri, "languageId": language, "version": 1, "text": text}
        self.notify("textDocument/didOpen", {"textDocument": item})
        marks = [found.start() - number for number, found in enumerate(re.finditer(CURSOR, marked))] or [0]
        return uri, {"start": self.position(uri, marks[0]), "end": self.position(uri, marks[-1])}

    def change(self, uri, span, text):
        old = self.texts[uri]
        self.texts[uri] = old[: self.offset(uri, span["start"])] + text + old[self.offset(uri, span["end"]) :]
        self.versions[uri] += 1
        document = {"uri": uri, "version": self.versions[uri]}
        changes = [{"range": span, "text": text}]
        self.notify("textDocument/didChange", {"textDocument": document, "contentChanges": changes})

    def replace(self, uri, old, new):
        """Gives the position after the new text."""
        start = self.texts[uri].index(old)
        self.change(uri, {"start": self.position(uri, start), "end": self.position(uri, start + len(old))}, new)
        return self.position(uri, start + len(new))

    def position(self, uri, offset):
        *above, line = re.split(r"\r\n|\n", self.texts[uri][:offset])
        codec, size = _CODECS[self.encoding]
        return {"line": len(above), "character": len(line.encode(codec)) // size}

    def offset(self, uri, position):
        return next(at for at in range(len(self.texts[uri]) + 1) if self.position(uri, at) == position)

    def text_in(self, uri, span):
        return self.texts[uri][self.offset(uri, span["start"]) : self.offset(uri, span["end"])]

    def suggest(self, uri, position, **context):
        params = {"textDocument": {"uri": uri}, "position": position, "context": {"triggerKind": 2, **context}}
        return self.call("textDocument/inlineCompletion", params)["items"]

    def actions(self, uri, span, diagnostics=(), **context):
        """Each code action's command, by its title."""
        params = {"textDocument": {"uri": uri}, "range": span, "context": {"diagnostics": diagnostics, **context}}
        return {action["title"]: action["command"] for action in self.call("textDocument/codeAction", params)}

    def start(self, command):
        return self.send("workspace/executeCommand", {key: command[key] for key in ("command", "arguments")})

    def run(self, command):
        response = self.response(self.start(command))
        assert "error" not in response, response["error"]
        return response["result"]

    @property
    def messages(self):
        return [params["message"] for params in self.heard["window/showMessage"]]

    def diagnostics(self, uri):
        published = [one["diagnostics"] for one in self.heard["textDocument/publishDiagnostics"] if one["uri"] == uri]
        return published[-1] if published else []

    def close(self):
        try:
            self.process.stdin.close()
            return self.process.wait(PATIENCE)
        finally:
            self.process.kill()
            self._reader.join()
            self.process.stdout.close()

    def _apply(self, params):
        edit = params["edit"]
        unversioned = [{"textDocument": {"uri": uri}, "edits": edits} for uri, edits in edit.get("changes", {}).items()]
        for change in edit.get("documentChanges", unversioned):
            uri = change["textDocument"]["uri"]
            if change["textDocument"].get("version", self.versions[uri]) != self.versions[uri]:
                return {"applied": False}
            for one in reversed(change["edits"]):
                self.change(uri, one["range"], one["newText"])
        return {"applied": True}

    def _inbox(self, request_id):
        with self._lock:
            return self._responses[request_id]

    def _read(self):
        length = 0
        for header in self.process.stdout:
            if header.startswith(b"Content-Length:"):
                length = int(header.split()[1])
            elif header == b"\r\n":
                self._receive(json.loads(self.process.stdout.read(length)))

    def _receive(self, message):
        if "method" not in message:
            self._inbox(message["id"]).put(message)
            return
        self.heard[message["method"]].append(message["params"])
        if "id" in message:
            result = self.answers.get(message["method"], lambda params: None)(message["params"])
            self.write(json.dumps({"jsonrpc": "2.0", "id": message["id"], "result": result}).encode())
