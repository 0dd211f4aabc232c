import hashlib
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

NAME = "qwen2.5-coder-1.5b"
WEIGHTS = b"GGUF" + bytes(range(256)) * 400


class Hub(BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        start = int(self.headers.get("Range", "bytes=0-")[6:-1]) if hub.takes_ranges else 0
        hub.asked.append((self.path, start))
        self.send_response(hub.status or (206 if start else 200))
        self.send_header("Content-Length", len(WEIGHTS) - start)
        self.send_header("ETag", f'"{hub.digest}"')
        self.end_headers()
        self.wfile.write(WEIGHTS[start : hub.cut_at])

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(env):
    server = ThreadingHTTPServer(("127.0.0.1", 0), Hub)
    vars(server).update(asked=[], status=None, cut_at=None, takes_ranges=True)
    server.digest = hashlib.sha256(WEIGHTS).hexdigest()
    threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
    env["HF_ENDPOINT"] = f"http://127.0.0.1:{server.server_port}/mirror/"
    yield server
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize("takes_ranges", [True, False])
def test_an_interrupted_download_goes_on_where_it_stopped(stoker, hub, takes_ranges):
    hub.cut_at, hub.takes_ranges = 5000, takes_ranges
    assert "Run it again to go on from there" in stoker("models", "pull", NAME).complaint
    hub.cut_at = None
    assert Path(stoker("models", "pull", NAME).out.strip()).read_bytes() == WEIGHTS
    path = "/mirror/ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF/resolve/main/qwen2.5-coder-1.5b-q8_0.gguf"
    assert hub.asked == [(path, 0), (path, 5000 * takes_ranges)]
    assert [row["name"] for row in stoker("models", "list", "--json").json["models"] if row["ready"]] == [NAME]


def test_a_damaged_download_is_not_kept(stoker, hub, env):
    hub.digest = "0" * 64
    assert "does not match its checksum" in stoker("models", "pull", NAME).complaint
    assert not list(Path(env["STOKER_CACHE"]).rglob("*.gguf*"))


def test_a_hub_that_refuses_everything_names_the_ways_out(stoker, hub):
    hub.status = 403
    complaint = stoker("ask", "hi").complaint
    assert "answered 403" in complaint
    assert "HF_ENDPOINT" in complaint
    assert ["Qwen2.5" in path for path, _ in hub.asked] == [True, False]


def test_a_model_chosen_by_name_has_no_fallback(stoker, hub):
    hub.status = 403
    assert "Qwen2.5-Coder-1.5B-Q8_0" in stoker("ask", "hi", "--model", NAME).complaint
    assert len(hub.asked) == 1


def test_a_dry_run_downloads_nothing(stoker, hub):
    ran = stoker("ask", "hi", "--dry-run")
    assert (ran.out.endswith("[user]\nhi\n"), "not downloaded yet" in ran.err, hub.asked) == (True, True, [])


def test_a_wrong_model_is_named(stoker, project):
    project.save("notes.gguf", "text")
    project.save("cut.gguf", "GGUF\3\0\0\0")
    for name, words in {
        "qwen2.5-coder": "Did you mean qwen2.5-coder-1.5b?",
        "gone.gguf": "no model file gone.gguf",
        "~no-such-user/a.gguf": "no model file ~no-such-user",
        "notes.gguf": "is not a GGUF file",
        "cut.gguf": "could not be loaded",
    }.items():
        assert words in stoker("ask", "hi", "--model", name).complaint
