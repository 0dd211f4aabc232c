"""An HTTP proxy that keeps all that passes. It leads to the test's own servers and nowhere else."""

import http.client
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit


class RecordingProxy(ThreadingHTTPServer):
    def __init__(self, routes):
        """`routes` gives a loopback address for each host name."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.routes, self.url = routes, f"http://127.0.0.1:{self.server_port}"
        self.passed = []
        """The host and the whole text of each request."""
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def close(self):
        self.shutdown()
        self.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_CONNECT(self):
        self.server.passed.append((self.path, ""))
        self.send_error(403)

    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        self.server.passed.append((url.hostname, f"{self.path}\n{self.headers}{body.decode(errors='replace')}"))
        if url.hostname not in self.server.routes:
            self.send_error(403)
            return
        onward = http.client.HTTPConnection(urlsplit(self.server.routes[url.hostname]).netloc)
        onward.request(self.command, url.path, body, dict(self.headers))
        response = onward.getresponse()
        self.send_response(response.status)
        self.end_headers()
        self.wfile.write(response.read())
        onward.close()

    def do_POST(self):
        self.do_GET()

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *_):
        pass
